#include "core/coding/admm.hpp"

#include <limits>
#include <utility>

#include "core/linalg/blas.hpp"

namespace ambilearn {
namespace {

constexpr Index kSetupRows = 256;

// The lower triangle of X'X, from a fixed number of partial sums.
Matrix<double> second_moment(Context& context, MatrixIn<double> x) {
  const Index parts = x.cols() > 1024 ? 2 : 4, height = block_count(x.rows(), parts);
  std::vector<Matrix<double>> sums(parts, Matrix<double>::Zero(x.cols(), x.cols()));
  context.parallel_for(parts, [&](Index part, int) {
    const Index end = std::min(x.rows(), (part + 1) * height);
    for (Index first = part * height; first < end; first += kSetupRows) {
      const auto rows = x.middleRows(first, std::min(kSetupRows, end - first));
      blas::gram(1, rows, blas::Use::kTransposed, 1, sums[part]);
      context.checkpoint();
    }
  });
  for (Index part = 1; part < parts; ++part) sums[0] += sums[part];
  return sums[0];
}

}  // namespace

template <class T>
Admm<T>::Admm(Context& context, MatrixIn<double> x, double sparsity, const AdmmSettings& settings)
    : settings_(settings),
      depth_(x.cols()),
      stride_(round_up(depth_, kPanelWidth<T>)),
      whitened_(x.rows() * stride_),
      packed_(depth_, x.rows()),
      moment_(depth_, depth_) {
  Matrix<double> factor = second_moment(context, x);
  const double mean_square = factor.trace() / static_cast<double>(x.rows());
  const double rho = settings.penalty * (mean_square > 0 ? mean_square : 1);
  threshold_ = static_cast<T>(std::clamp(sparsity / rho, 1e-30, 1e30));
  factor.diagonal().array() += rho;
  require(blas::cholesky(factor), "X'X + rho I could not be factored.");
  blas::invert_lower(factor);

  context.parallel_for(block_count(x.rows(), kSetupRows), [&](Index block, int) {
    const Index first = block * kSetupRows, count = std::min(kSetupRows, x.rows() - first);
    Matrix<double> rows(count, depth_);
    blas::multiply(1, x.middleRows(first, count), blas::Use::kPlain, factor, blas::Use::kTransposed,
                   0, rows);
    for (Index row = 0; row < count; ++row) {
      std::copy_n(&rows(row, 0), depth_, &whitened_[(first + row) * stride_]);
      packed_.set_column(first + row, &rows(row, 0));
    }
  });

  // Z'Z = I - rho inverse(L) inverse(L)'.
  Matrix<double> lower = Matrix<double>::Identity(depth_, depth_);
  blas::gram(-rho, factor, blas::Use::kPlain, 1, lower);
  for (Index i = 0; i < depth_; ++i) {
    for (Index j = 0; j <= i; ++j) *moment_.at(i, j) = *moment_.at(j, i) = T(lower(i, j));
  }
}

template <class T>
Convergence Admm<T>::run(Context& context, Index first, Scratch& scratch,
                         std::vector<Code<T>>& codes) const {
  const Index count = codes.size(), columns = packed_.padded_columns();
  scratch.state.assign(count * columns, 0);
  scratch.products.resize(count * columns);
  scratch.found.atoms.resize(columns);
  scratch.found.weights.resize(columns);
  for (auto* buffer :
       {&scratch.state_images, &scratch.code_images, &scratch.errors, &scratch.error_images}) {
    buffer->assign(count * stride_, 0);
  }
  Convergence status{false, 0, 0};
  while (!status.converged && status.iterations < settings_.max_iterations) {
    form_errors(first, count, scratch);
    const LeftOperand<T> errors{scratch.errors.data(), count, stride_};
    multiply(errors, packed_, scratch.products.data(), columns);
    multiply(errors, moment_, scratch.error_images.data(), stride_);
    T change = 0;
    for (Index slot = 0; slot < count; ++slot) {
      change = std::max(change, update_row(first + slot, slot, scratch, codes[slot]));
    }
    status.residual = change / threshold_;
    status.converged = status.residual < settings_.tolerance;
    ++status.iterations;
    context.checkpoint();
  }
  return status;
}

template <class T>
void Admm<T>::form_errors(Index first, Index count, Scratch& scratch) const {
  const Index length = stride_;
  vectorised([&](auto width) {
    for (Index slot = 0; slot < count; ++slot) {
      const T* own = &whitened_[(first + slot) * length];
      const T* state_image = &scratch.state_images[slot * length];
      const T* code_image = &scratch.code_images[slot * length];
      T* error = &scratch.errors[slot * length];
#pragma omp simd
      for (Index j = 0; j < length; ++j) error[j] = own[j] - 2 * code_image[j] + state_image[j];
      const T room = std::max(1 - dot(width, own, own, length), std::numeric_limits<T>::epsilon());
      const T correction = dot(width, own, error, length) / room;
#pragma omp simd
      for (Index j = 0; j < length; ++j) error[j] += correction * own[j];
    }
  });
}

// Moves t towards v + Z e, updates Z't to match, and reads off v and Z'v. Returns the largest move.
template <class T>
T Admm<T>::update_row(Index row, Index slot, Scratch& scratch, Code<T>& code) const {
  const Index length = stride_, columns = packed_.padded_columns();
  const T relaxation = static_cast<T>(settings_.relaxation), threshold = threshold_;
  T* state = &scratch.state[slot * columns];
  T* product = &scratch.products[slot * columns];
  T* state_image = &scratch.state_images[slot * length];
  T* code_image = &scratch.code_images[slot * length];
  const T* error_image = &scratch.error_images[slot * length];
  const T* own = &whitened_[row * length];
  // The row is not in its own dictionary.
  const T own_product = std::exchange(product[row], T(0));

  std::int32_t* atoms = scratch.found.atoms.data();
  T* weights = scratch.found.weights.data();

  const auto [count, largest] = vectorised([=](auto) {
    const auto clip = [=](T value) {
      const T below = value < threshold ? value : threshold;
      return below > -threshold ? below : -threshold;
    };
    Ordered<T> move = 0;
#pragma omp simd reduction(max : move)
    for (Index j = 0; j < columns; ++j) {
      const T step = product[j] - clip(state[j]);
      state[j] += relaxation * step;
      const auto size = ordered(std::abs(step));
      move = move > size ? move : size;
    }
#pragma omp simd
    for (Index j = 0; j < length; ++j) {
      const T plain = code_image[j] + error_image[j] - own_product * own[j];
      state_image[j] += relaxation * (plain - state_image[j]);
      code_image[j] = 0;
    }
    Index size = 0;
    for_each_above(state, columns, threshold, [&](Index atom) {
      atoms[size] = static_cast<std::int32_t>(atom);
      weights[size++] = state[atom] - std::copysign(threshold, state[atom]);
    });
    add_rows(T(1), weights, atoms, size, whitened_.data(), length, code_image);
    return std::pair{size, from_ordered<T>(move)};
  });
  code.atoms.assign(atoms, atoms + count);
  code.weights.assign(weights, weights + count);
  return largest;
}

template class Admm<float>;
template class Admm<double>;

}  // namespace ambilearn
