#include "core/coding/mixed_lasso.hpp"

#include <limits>

#include "core/coding/selection.hpp"

namespace ambilearn {
namespace {

// Each correction gains the digits that the factor has. One is usual.
constexpr int kCorrections = 4;

template <class T>
Code<T> largest_first(const Code<float>& code) {
  const auto count = static_cast<std::int32_t>(code.atoms.size());
  // A weight's last bits give way to its place, to break ties.
  const std::int32_t place_bits = low_bits_for(count);
  std::vector<std::int32_t> keys(count);
  for (std::int32_t i = 0; i < count; ++i)
    keys[i] = (~magnitude_bits(code.weights[i]) & ~place_bits) | i;
  const auto ranks = ranks_of(keys);
  Code<T> sorted{std::vector<std::int32_t>(count), std::vector<T>(count)};
  for (std::int32_t i = 0; i < count; ++i) {
    sorted.atoms[ranks[i]] = code.atoms[i];
    sorted.weights[ranks[i]] = code.weights[i];
  }
  return sorted;
}

}  // namespace

void MixedLasso::reset(const Dictionary<double>& dictionary, const Dictionary<float>& rounded,
                       Index target, double sparsity, double tolerance) {
  const double length =
      Eigen::Map<const Vector<double>>(dictionary.atom(target), dictionary.depth).norm();
  stage_ = Stage::kSingle;
  dictionary_ = dictionary;
  target_ = target;
  sparsity_ = sparsity;
  // Violations to ignore: well inside the tolerance, but above the rounding of a correlation.
  slack_ =
      std::max(0.01 * tolerance * sparsity, 2 * std::numeric_limits<double>::epsilon() * length);
  const double rough_slack = std::max(slack_, 2 * std::numeric_limits<float>::epsilon() * length);
  rough_.reset(rounded, target, float(sparsity), float(rough_slack));
  // Far more than a code needs, unless rounding makes atoms take turns.
  steps_left_ = 32 + dictionary.depth / 4;
  copy_residual();
}

void MixedLasso::start_from(const Code<float>& guess, Scratch& scratch) {
  rough_.start_from(largest_first<float>(guess), scratch.rough);
  copy_residual();
}

void MixedLasso::use_double(Scratch& scratch) {
  if (std::exchange(stage_, Stage::kDouble) == Stage::kDouble) return;
  exact_.reset(dictionary_, target_, sparsity_, slack_);
  exact_.start_from(largest_first<double>(rough_.code()), scratch.exact);
}

bool MixedLasso::admit(const std::vector<std::int32_t>& nominees, Scratch& scratch) {
  if (stage_ == Stage::kDouble) {
    if (!exact_.admit(nominees, scratch.exact)) return false;
    exact_.renew_if_worn(scratch.exact);
    return true;
  }
  if (stage_ == Stage::kSingle) {
    if (!rough_.admit(nominees, scratch.rough)) return false;
    copy_residual();
    // The residual is never longer than the target, unless single precision has broken down.
    const double square =
        Eigen::Map<Vector<double>>(residual_.data(), dictionary_.depth).squaredNorm();
    if (--steps_left_ == 0 || !(square < 2)) use_double(scratch);
    return true;
  }
  const auto& inactive = rough_.inactive_among(nominees, scratch.rough);
  const Index count = inactive.size();
  scratch.correlations.resize(round_up(count, kGroup));
  dictionary_.correlate(residual_.data(), inactive.data(), count, scratch.correlations.data());
  for (Index i = 0; i < count; ++i) {
    violation_ = std::max(violation_, std::abs(scratch.correlations[i]) - sparsity_);
  }
  if (violation_ <= slack_) return false;
  use_double(scratch);
  return true;
}

bool MixedLasso::refine(Scratch& scratch) {
  if (stage_ == Stage::kDouble) return exact_.refine(scratch.exact);
  if (stage_ == Stage::kRefined) return false;
  stage_ = Stage::kRefined;
  if (!refine_in_double(scratch)) use_double(scratch);
  return true;
}

double MixedLasso::violation(bool moved) const {
  if (stage_ != Stage::kDouble) return violation_;
  return moved ? exact_.last_violation() : exact_.violation();
}

void MixedLasso::copy_residual() {
  residual_.assign(rough_.residual(), rough_.residual() + dictionary_.stride);
}

// True if the weights reach the optimum for the active atoms, with the signs that they had.
bool MixedLasso::refine_in_double(Scratch& scratch) {
  const Index size = rough_.atoms().size(), padded = rough_.factor().padded_size();
  const float* signs = rough_.signs();
  code_.atoms = rough_.atoms();
  code_.weights.assign(rough_.weights(), rough_.weights() + size);
  scratch.correlations.resize(padded);
  scratch.errors.assign(padded, 0);
  scratch.step.resize(padded);
  for (int corrections = 0; corrections <= kCorrections; ++corrections) {
    dictionary_.subtract(target_, code_.atoms.data(), code_.weights.data(), size, residual_.data());
    dictionary_.correlate(residual_.data(), code_.atoms.data(), size, scratch.correlations.data());
    bool signs_hold = true;
    violation_ = 0;
    for (Index i = 0; i < size; ++i) {
      const double error = scratch.correlations[i] - sparsity_ * signs[i];
      violation_ = std::max(violation_, std::abs(error));
      signs_hold &= code_.weights[i] * signs[i] > 0 && std::isfinite(error);
      scratch.errors[i] = float(error);
    }
    if (!signs_hold) return false;
    // Weights of single precision may pass by luck, and one correction doubles their digits.
    if (violation_ <= slack_ && corrections > 0) return true;
    rough_.factor().solve(scratch.errors.data(), scratch.step.data());
    for (Index i = 0; i < size; ++i) code_.weights[i] += scratch.step[i];
  }
  return false;
}

}  // namespace ambilearn
