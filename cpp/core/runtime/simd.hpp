// Vector instructions, chosen at run time.
//
//   vectorised([&](auto width) { ...hot loop... });
//
// compiles the lambda, and everything it can inline, once for each instruction set, and runs the
// best one. What is not inlined stays baseline code, so unlike compiling one file with several
// flags this cannot leak AVX into a shared symbol. Inside, write plain or `omp simd` loops over raw
// pointers, or use `Lanes` for arithmetic. Compare and select in plain loops only: GCC fixes the
// form of a `Lanes` comparison before it knows the instruction set. Eigen's own loops stay
// baseline.
#pragma once

#include <cmath>
#include <cstring>
#include <string>
#include <type_traits>
#include <utility>

#include "core/runtime/matrix.hpp"

// For a large function or lambda that is called inside `vectorised`. GCC's `flatten` inlines at
// every depth, but Clang's only the outer lambda, and Clang would leave such a function as baseline
// code.
#if defined(__clang__)
#define AMBILEARN_INLINE __attribute__((always_inline))
#else
#define AMBILEARN_INLINE
#endif

namespace ambilearn {

enum class InstructionSet { kBaseline, kAvx2, kAvx512 };

// The best set that the processor has, capped by the environment variable AMBILEARN_SIMD.
InstructionSet instruction_set();
std::string instruction_set_name();

template <int Bytes>
struct Width {
  static constexpr int bytes = Bytes;
};

// One register of T, and unaligned access to it.
template <class T, class Width>
struct Lanes {
  typedef T Type __attribute__((vector_size(Width::bytes)));
  static constexpr int count = Width::bytes / sizeof(T);

  static Type load(const T* source) {
    Type value;
    std::memcpy(&value, source, sizeof value);
    return value;
  }
  static void store(T* target, const Type& value) { std::memcpy(target, &value, sizeof value); }
  static T sum(const Type& value) {
    if constexpr (count == 2) {
      return value[0] + value[1];
    } else {
      using Half = Lanes<T, ambilearn::Width<Width::bytes / 2>>;
      typename Half::Type halves[2];
      std::memcpy(halves, &value, sizeof value);
      return Half::sum(halves[0] + halves[1]);
    }
  }
  // Lane i of the result is the sum of values[i]. Far cheaper than `count` calls of `sum`.
  template <int Registers = count>
  AMBILEARN_INLINE static Type sum_each(const Type* values) {
    if constexpr (Registers == 1) {
      return values[0];
    } else {
      constexpr int half = Registers / 2;
      return fold<half>(sum_each<half>(values), sum_each<half>(values + half),
                        std::make_integer_sequence<int, count>{});
    }
  }

 private:
  // Adds lanes that are `Bit` apart: those of b where the lane's number has that bit, else of a.
  template <int Bit, int... Lane>
  AMBILEARN_INLINE static Type fold(const Type& a, const Type& b,
                                    std::integer_sequence<int, Lane...>) {
    const Type others = shuffle<(Lane & Bit ? Lane : Lane + count)...>(a, b);
    return shuffle<(Lane & Bit ? Lane + count : Lane)...>(a, b) +
           shuffle<(Lane ^ Bit)...>(others, others);
  }
  // The lanes of b are numbered after those of a.
  template <int... Lane>
  AMBILEARN_INLINE static Type shuffle(const Type& a, const Type& b) {
#if defined(__clang__) || __GNUC__ >= 12
    return __builtin_shufflevector(a, b, Lane...);
#else
    return Type{(Lane < count ? a : b)[Lane % count]...};
#endif
  }
};

// Each copies the closure for itself, so that its values can live in registers. A copy made by the
// caller would read in wide pieces what it has just written in narrow ones, which stalls.
namespace detail {
template <class Body>
[[gnu::flatten, gnu::noinline]] auto run_baseline(const Body& shared) {
  Body body = shared;
  return body(Width<16>{});
}
#if defined(__x86_64__)
template <class Body>
[[gnu::flatten, gnu::target("avx2,fma")]] auto run_avx2(const Body& shared) {
  Body body = shared;
  return body(Width<32>{});
}
template <class Body>
[[gnu::flatten, gnu::target("avx2,fma,avx512f,avx512dq,avx512vl,avx512bw")]] auto run_avx512(
    const Body& shared) {
  Body body = shared;
  return body(Width<64>{});
}
#endif
}  // namespace detail

template <class Body>
auto vectorised(const Body& body) {
#if defined(AMBILEARN_SANITIZE)
  // Only the widest form, which reads farthest, in baseline code: three would take minutes to
  // build.
  return body(Width<64>{});
#elif defined(__x86_64__)
  static const InstructionSet chosen = instruction_set();
  if (chosen == InstructionSet::kAvx512) return detail::run_avx512(body);
  if (chosen == InstructionSet::kAvx2) return detail::run_avx2(body);
#endif
  return detail::run_baseline(body);
}

// Clang does not vectorise a `min` or `max` reduction of floats. It gets their bits, which are in
// the same order if at most one of the numbers is negative.
#if defined(__clang__)
template <class T>
using Ordered = std::conditional_t<sizeof(T) == 8, std::int64_t, std::int32_t>;
#else
template <class T>
using Ordered = T;
#endif
template <class T>
Ordered<T> ordered(T value) {
  Ordered<T> result;
  std::memcpy(&result, &value, sizeof value);
  return result;
}
template <class T>
T from_ordered(Ordered<T> value) {
  T result;
  std::memcpy(&result, &value, sizeof value);
  return result;
}

// The sum of a[i] * b[i], for use inside `vectorised`.
template <class T, class Width>
T dot(Width, const T* a, const T* b, Index size) {
  using L = Lanes<T, Width>;
  typename L::Type even{}, odd{};
  Index i = 0;
  for (; i + 2 * L::count <= size; i += 2 * L::count) {
    even += L::load(a + i) * L::load(b + i);
    odd += L::load(a + i + L::count) * L::load(b + i + L::count);
  }
  if (i + L::count <= size) {
    even += L::load(a + i) * L::load(b + i);
    i += L::count;
  }
  T total = L::sum(even + odd);
  for (; i < size; ++i) total += a[i] * b[i];
  return total;
}

// out += sign * sum_i weights[i] * (row indices[i] of `rows`), for use inside `vectorised`.
template <class T>
void add_rows(T sign, const T* weights, const std::int32_t* indices, Index count, const T* rows,
              Index length, T* out) {
  Index i = 0;
  for (; i + 4 <= count; i += 4) {
    const T *a = rows + indices[i] * length, *b = rows + indices[i + 1] * length;
    const T *c = rows + indices[i + 2] * length, *d = rows + indices[i + 3] * length;
    const T wa = weights[i], wb = weights[i + 1], wc = weights[i + 2], wd = weights[i + 3];
#pragma omp simd
    for (Index j = 0; j < length; ++j) {
      out[j] += sign * (wa * a[j] + wb * b[j] + wc * c[j] + wd * d[j]);
    }
  }
  for (; i < count; ++i) {
    const T *row = rows + indices[i] * length, weight = sign * weights[i];
#pragma omp simd
    for (Index j = 0; j < length; ++j) out[j] += weight * row[j];
  }
}

// exp(x) for x <= 0, within three units in the last place, in a form that vectorises. Results that
// would be subnormal are zero.
template <class T>
T exp_nonpositive(T x) {
  constexpr bool wide = std::is_same_v<T, double>;
  using Bits = std::conditional_t<wide, std::uint64_t, std::uint32_t>;
  constexpr T lowest = wide ? -708 : -87;
  constexpr int mantissa_bits = wide ? 52 : 23;
  // Adding this rounds to a whole number and leaves it in the low bits.
  constexpr T shifter = T(1.5) * T(Bits{1} << mantissa_bits);
  constexpr T ln2_high = wide ? 0.693147180369123816490 : 0.693359375;
  constexpr T ln2_low = wide ? 1.90821492927058770002e-10 : -2.12194440e-4;

  const T shifted = x * T(1.4426950408889634) + shifter;
  const T power = shifted - shifter;
  const T r = x - power * ln2_high - power * ln2_low;
  // The Taylor series in Estrin's order, whose chains of dependent operations are short.
  const T r2 = r * r, r4 = r2 * r2;
  T tail = (T(1. / 24) + T(1. / 120) * r) + (T(1. / 720) + T(1. / 5040) * r) * r2;
  if constexpr (wide) {
    tail += ((1. / 40320 + 1. / 362880 * r) + (1. / 3628800 + 1. / 39916800 * r) * r2 +
             1. / 479001600 * r4) *
            r4;
  }
  T series = 1 + (r + (T(0.5) + T(1. / 6) * r) * r2 + tail * r4);

  Bits exponent, result;
  std::memcpy(&exponent, &shifted, sizeof x);
  std::memcpy(&result, &series, sizeof x);
  result += exponent << mantissa_bits;
  std::memcpy(&series, &result, sizeof x);
  return x < lowest ? T(0) : series;
}

}  // namespace ambilearn
