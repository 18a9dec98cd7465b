#include "core/coding/admm.hpp"

#include <limits>
#include <utility>

#include "core/coding/selection.hpp"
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
      stride_(round_up(depth_, 8)),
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
  scratch.found.resize(columns + 4);
  scratch.error_images.resize(count * moment_.padded_columns());
  for (auto* buffer : {&scratch.state_images, &scratch.code_images, &scratch.errors}) {
    buffer->assign(count * stride_, 0);
  }
  Convergence status{false, 0, 0};
  while (!status.converged && status.iterations < settings_.max_iterations) {
    form_errors(first, count, scratch);
    const LeftOperand<T> errors{scratch.errors.data(), count, stride_};
    multiply(errors, packed_, scratch.products.data(), columns);
    const T relaxation =
        static_cast<T>(status.iterations == 0 ? settings_.first_relaxation : settings_.relaxation);
    const bool last = status.iterations + 1 == settings_.max_iterations;
    if (!last) multiply(errors, moment_, scratch.error_images.data(), moment_.padded_columns());
    T change = 0;
    for (Index slot = 0; slot < count; ++slot) {
      // The row is not in its own dictionary.
      const T own_product = std::exchange(scratch.products[slot * columns + first + slot], T(0));
      change = std::max(change, update_state(slot, relaxation, scratch, codes[slot]));
      if (!last) update_images(first + slot, slot, relaxation, own_product, codes[slot], scratch);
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

// Moves t towards v + Z e, and reads off v. Returns the largest move.
template <class T>
T Admm<T>::update_state(Index slot, T relaxation, Scratch& scratch, Code<T>& code) const {
  const Index columns = packed_.padded_columns();
  const T threshold = threshold_;
  T* state = &scratch.state[slot * columns];
  const T* product = &scratch.products[slot * columns];
  const T largest = vectorised([=](auto) {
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
    return from_ordered<T>(move);
  });
  const Index count = places_above(state, columns, threshold, scratch.found.data());
  code.atoms.assign(scratch.found.begin(), scratch.found.begin() + count);
  code.weights.resize(count);
  for (Index i = 0; i < count; ++i) {
    code.weights[i] = state[code.atoms[i]] - std::copysign(threshold, state[code.atoms[i]]);
  }
  return largest;
}

// Updates Z't and Z'v to match.
template <class T>
void Admm<T>::update_images(Index row, Index slot, T relaxation, T own_product, const Code<T>& code,
                            Scratch& scratch) const {
  const Index length = stride_;
  T* state_image = &scratch.state_images[slot * length];
  T* code_image = &scratch.code_images[slot * length];
  const T* error_image = &scratch.error_images[slot * moment_.padded_columns()];
  const T* own = &whitened_[row * length];
  vectorised([=, &code](auto) {
#pragma omp simd
    for (Index j = 0; j < length; ++j) {
      const T plain = code_image[j] + error_image[j] - own_product * own[j];
      state_image[j] += relaxation * (plain - state_image[j]);
      code_image[j] = 0;
    }
    add_rows(T(1), code.weights.data(), code.atoms.data(), code.atoms.size(), whitened_.data(),
             length, code_image);
  });
}

template class Admm<float>;
template class Admm<double>;

}  // namespace ambilearn
