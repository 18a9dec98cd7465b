// Distances that are a sum of one term for each feature.
//
// `term` takes a number, and a number or a register. Sparse rows use the identity
//
//   term(a, b) = term(a, 0) + term(0, b) - kOverlap * overlap(a, b),
//
// where the overlap is zero if a or b is. It holds for distances above kLeast. Both functions give
// the same bits with a and b swapped.
#pragma once

#include <cmath>
#include <type_traits>

namespace ambilearn {

template <class Register>
Register magnitude(const Register& value) {
  if constexpr (std::is_floating_point_v<Register>) {
    return std::abs(value);
  } else {
    using Bits = decltype(value < value);
    return Register(Bits(value) & ~Bits(-Register{}));
  }
}

struct Squared {
  static constexpr double kOverlap = 2, kLeast = 0;

  template <class T, class Register>
  static Register term(T a, const Register& b) {
    return (a - b) * (a - b);
  }
  template <class T, class Register>
  static Register overlap(T a, const Register& b) {
    return a * b;
  }
};

struct Manhattan {
  static constexpr double kOverlap = 1, kLeast = 0;

  template <class T, class Register>
  static Register term(T a, const Register& b) {
    return magnitude(a - b);
  }
  template <class T, class Register>
  static Register overlap(T a, const Register& b) {
    return (magnitude(a) + magnitude(b)) - magnitude(a - b);
  }
};

// For values that are not negative. The identity is off by up to kGuard for each shared feature.
struct ChiSquare {
  static constexpr double kOverlap = 4, kLeast = 1e-4, kGuard = 1e-12;

  template <class T, class Register>
  static Register term(T a, const Register& b) {
    return (a - b) * (a - b) / (a + b + T(kGuard));
  }
  template <class T, class Register>
  static Register overlap(T a, const Register& b) {
    return a * b / (a + b + T(kGuard));
  }
};

}  // namespace ambilearn
