// The array types of the core. Matrices are row-major, as NumPy's are; offsets are 64-bit.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cstdint>
#include <new>
#include <stdexcept>
#include <vector>

namespace ambilearn {

// Eigen's own type. On macOS std::int64_t is another one, and std::min would refuse the pair.
using Index = Eigen::Index;
static_assert(sizeof(Index) == 8, "ambilearn needs a 64-bit platform.");

template <class T>
using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
template <class T>
using Vector = Eigen::Matrix<T, Eigen::Dynamic, 1>;

// Views of memory that somebody else owns. Each row is contiguous.
template <class T>
using MatrixIn = const Eigen::Ref<const Matrix<T>>&;
template <class T>
using MatrixOut = Eigen::Ref<Matrix<T>>;
template <class T>
using VectorIn = const Eigen::Ref<const Vector<T>>&;
template <class T>
using VectorOut = Eigen::Ref<Vector<T>>;

// Starts every buffer on a cache line, so that no vector load straddles two.
template <class T>
struct CacheAligned {
  using value_type = T;
  CacheAligned() = default;
  template <class U>
  CacheAligned(const CacheAligned<U>&) {}
  T* allocate(std::size_t count) {
    return static_cast<T*>(::operator new(count * sizeof(T), std::align_val_t{64}));
  }
  void deallocate(T* data, std::size_t) { ::operator delete(data, std::align_val_t{64}); }
  bool operator==(const CacheAligned&) const { return true; }
  bool operator!=(const CacheAligned&) const { return false; }
};
template <class T>
using Buffer = std::vector<T, CacheAligned<T>>;

// How an iterative solver ended. Python turns a miss into a warning.
struct Convergence {
  bool converged = true;
  Index iterations = 0;
  double residual = 0;

  // Keeps the worse of two independent problems.
  void merge(const Convergence& other) {
    converged = converged && other.converged;
    iterations = std::max(iterations, other.iterations);
    residual = std::max(residual, other.residual);
  }
};

inline Convergence worst_of(const std::vector<Convergence>& outcomes) {
  Convergence worst;
  for (const Convergence& outcome : outcomes) worst.merge(outcome);
  return worst;
}

constexpr Index block_count(Index size, Index block) { return (size + block - 1) / block; }
constexpr Index round_up(Index size, Index block) { return block_count(size, block) * block; }

// The last line of defence: `ambilearn.ops` gives the helpful messages. Raises ValueError.
inline void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

}  // namespace ambilearn
