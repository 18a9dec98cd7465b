#include "core/coding/exact_coder.hpp"

#ifdef __linux__
#include <sys/mman.h>
#endif

#include <limits>
#include <memory>
#include <numeric>

#include "core/coding/selection.hpp"

namespace ambilearn {
namespace {

// A few over-relaxed ADMM iterations find most of a long code at once; a short one is cheaper to
// grow from nothing. So is a long one among many atoms, since each iteration reads them all twice.
constexpr AdmmSettings kWarmStart{1, 3, 1.8, 8, 0};
constexpr double kLongCode = 40, kFewAtoms = 2000, kAtomsPerCoded = 15;
// Rows that share a product of correlations. Fewer if the table of inner products wants the cache.
constexpr Index kFinishRows = 24, kFinishRowsWithGram = 12;
// Looking inner products up beats computing them when atoms are long and the table is in cache.
constexpr Index kLargestGram = 4000, kShortestForGram = 64;
// A product nominates at most this many atoms. They may be a little short of the bound, by this
// factor, since admitting the others can push them over.
constexpr Index kMostNominated = 128;
constexpr double kNearBound = 0.85;
// As shares of the sparsity. After a longer move than kReach, a new product is cheaper than
// measuring the atoms that may have reached the bound. Atoms within kSpare of it are nominated too,
// so that the nominees stay complete while the residual moves by less than that.
constexpr double kReach = 0.4, kSpare = 0.03;
// Ends a round in which rounding makes atoms take turns.
constexpr int kStepsInRound = 16;

// Scattered reads of a large table would otherwise miss the TLB nearly every time.
void prefer_huge_pages([[maybe_unused]] void* data, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  if (std::align(4096, 4096, data, bytes)) madvise(data, bytes / 4096 * 4096, MADV_HUGEPAGE);
#endif
}

// In place of a correlation: it is above no threshold, not even a negative one.
constexpr float kHidden = std::numeric_limits<float>::quiet_NaN();

// Hides the active atoms from `scan`. Afterwards they are above any threshold, in case they leave.
template <class Scan>
void without_active(const MixedLasso& solver, float* correlations, Scan scan) {
  for (const std::int32_t atom : solver.atoms()) correlations[atom] = kHidden;
  scan();
  for (const std::int32_t atom : solver.atoms()) correlations[atom] = 2;
}

// Writes the residual at unit length, where none is too small for single precision, and returns
// the length that it had.
double round_residual(const double* residual, Index count, float* out) {
  return vectorised([=](auto width) {
    const double length = std::max(std::sqrt(dot(width, residual, residual, count)), 1e-150);
    const double scale = 1 / length;
#pragma omp simd
    for (Index i = 0; i < count; ++i) out[i] = static_cast<float>(scale * residual[i]);
    return length;
  });
}

// How far the residual is from one that `round_residual` wrote.
double distance(const double* residual, const float* rounded, double length, Index count) {
  return vectorised([=](auto) {
    double total = 0;
#pragma omp simd reduction(+ : total)
    for (Index i = 0; i < count; ++i) {
      const double difference = residual[i] - length * rounded[i];
      total += difference * difference;
    }
    return std::sqrt(total);
  });
}

}  // namespace

double dictionary_scale(double largest_square) {
  int exponent = 0;
  std::frexp(std::sqrt(largest_square), &exponent);
  return std::ldexp(1.0, -std::max(exponent, -500));
}

ExactCoder::ExactCoder(Context& context, MatrixIn<double> x, const GraphSettings& settings)
    : settings_(settings), packed_(x.cols(), x.rows()) {
  const Index size = x.rows(), depth = x.cols(), stride = round_up(depth, kGroup);
  const double scale = dictionary_scale(x.rowwise().squaredNorm().maxCoeff());
  settings_.sparsity = std::clamp(settings.sparsity * scale * scale, 1e-300, 2.0);
  atoms_.resize(size * stride);
  rounded_atoms_.resize(size * stride);
  dictionary_ = {atoms_.data(), size, depth, stride};
  rounded_ = {rounded_atoms_.data(), size, depth, stride};
  context.parallel_for(block_count(size, 256), [&](Index block, int) {
    for (Index row = block * 256; row < std::min(size, (block + 1) * 256); ++row) {
      Eigen::Map<Vector<double>>(&atoms_[row * stride], depth) = scale * x.row(row);
      std::copy_n(dictionary_.atom(row), depth, &rounded_atoms_[row * stride]);
      packed_.set_column(row, dictionary_.atom(row));
    }
  });
  if (size <= kLargestGram && depth >= kShortestForGram) fill_gram(context);
  const double support = survey(context);
  if (support >= kLongCode && size <= std::max(kFewAtoms, kAtomsPerCoded * support)) {
    admm_.emplace(context, atoms(), settings_.sparsity, kWarmStart);
  }
}

Eigen::Map<const Matrix<double>, 0, Eigen::OuterStride<>> ExactCoder::atoms() const {
  return {atoms_.data(), dictionary_.size, dictionary_.depth, {dictionary_.stride}};
}

void ExactCoder::fill_gram(Context& context) {
  const Index size = dictionary_.size, height = 96, blocks = block_count(size, height);
  gram_.resize(size, packed_.padded_columns());
  prefer_huge_pages(gram_.data(), gram_.size() * sizeof(float));
  context.parallel_for(blocks, [&](Index block, int) {
    const Index first = block * height, rows = std::min(height, size - first);
    multiply({rounded_.atom(first), rows, rounded_.stride}, packed_, &gram_(first, 0),
             gram_.cols());
  });
  rounded_.gram = gram_.data();
  rounded_.gram_stride = gram_.cols();
}

void ExactCoder::find_copies() {
  const auto before = [&](Index a, Index b) {
    const double *left = dictionary_.atom(a), *right = dictionary_.atom(b);
    return std::lexicographical_compare(left, left + dictionary_.depth, right,
                                        right + dictionary_.depth);
  };
  std::vector<std::int32_t> order(dictionary_.size);
  std::iota(order.begin(), order.end(), 0);
  first_copy_ = second_copy_ = order;
  std::stable_sort(order.begin(), order.end(), before);
  for (Index i = 1; i < dictionary_.size; ++i) {
    if (before(order[i - 1], order[i])) continue;
    const std::int32_t first = first_copy_[order[i]] = first_copy_[order[i - 1]];
    if (second_copy_[first] == first) second_copy_[first] = order[i];
  }
}

// Moves each weight to the first of the equal rows, other than `row` itself.
void ExactCoder::use_first_copies(Index row, Code<double>& code) const {
  auto& [atoms, weights] = code;
  for (Index i = atoms.size(); i-- > 0;) {
    const std::int32_t first =
        first_copy_[atoms[i]] == row ? second_copy_[row] : first_copy_[atoms[i]];
    if (first == atoms[i]) continue;
    // Single precision may have let two of them share the weight.
    const auto held = std::find(atoms.begin(), atoms.end(), first);
    if (held == atoms.end()) {
      atoms[i] = first;
    } else {
      weights[held - atoms.begin()] += weights[i];
      atoms.erase(atoms.begin() + i);
      weights.erase(weights.begin() + i);
    }
  }
}

// Finds the equal rows and, meanwhile, the mean length of a few codes, which it returns.
double ExactCoder::survey(Context& context) {
  constexpr Index kSamples = 4;
  std::vector<Scratch> scratch(context.threads());
  Code<double> codes[kSamples];
  context.parallel_for(1 + kSamples, [&](Index task, int thread) {
    if (task == 0) return find_copies();
    const Index sample = task - 1;
    const Index row = (2 * sample + 1) * dictionary_.size / (2 * kSamples);
    finish(context, row, nullptr, 1, scratch[thread], &codes[sample]);
  });
  double total = 0;
  for (const auto& code : codes) total += static_cast<double>(code.atoms.size());
  return total / kSamples;
}

Convergence ExactCoder::run(Context& context, Index first, Scratch& scratch,
                            std::vector<Code<double>>& codes) const {
  const Index count = codes.size();
  scratch.guesses.resize(count);
  if (admm_) admm_->run(context, first, scratch.admm, scratch.guesses);
  Convergence status;
  const Index group = rounded_.gram ? kFinishRowsWithGram : kFinishRows;
  for (Index done = 0; done < count; done += group) {
    status.merge(finish(context, first + done, admm_ ? &scratch.guesses[done] : nullptr,
                        std::min(group, count - done), scratch, &codes[done]));
  }
  for (Index slot = 0; slot < count; ++slot) use_first_copies(first + slot, codes[slot]);
  return status;
}

Convergence ExactCoder::finish(Context& context, Index first, const Code<float>* guesses,
                               Index count, Scratch& scratch, Code<double>* codes) const {
  const Index stride = dictionary_.stride, columns = packed_.padded_columns();
  scratch.solvers.resize(std::max<std::size_t>(scratch.solvers.size(), count));
  scratch.residuals.resize(count * stride);
  scratch.correlations.resize(count * columns);
  for (Index slot = 0; slot < count; ++slot) {
    MixedLasso& solver = scratch.solvers[slot];
    solver.reset(dictionary_, rounded_, first + slot, settings_.sparsity, settings_.tolerance);
    if (guesses) solver.start_from(guesses[slot], scratch.lasso);
    context.checkpoint();
  }

  std::vector<Index> open(count);
  std::iota(open.begin(), open.end(), 0);
  std::vector<double> lengths(count);
  Convergence status;
  for (; !open.empty(); ++status.iterations) {
    const Index rows = open.size();
    const bool last = status.iterations + 1 >= settings_.max_iterations;
    for (Index i = 0; i < rows; ++i) {
      MixedLasso& solver = scratch.solvers[open[i]];
      if (last) solver.use_double(scratch.lasso);
      lengths[i] = round_residual(solver.residual(), stride, &scratch.residuals[i * stride]);
    }
    multiply({scratch.residuals.data(), rows, stride}, packed_, scratch.correlations.data(),
             columns);
    Index kept = 0;
    for (Index i = 0; i < rows; ++i) {
      MixedLasso& solver = scratch.solvers[open[i]];
      const Snapshot snapshot{&scratch.residuals[i * stride], lengths[i],
                              &scratch.correlations[i * columns]};
      snapshot.correlations[first + open[i]] = kHidden;
      std::fill(snapshot.correlations + dictionary_.size, snapshot.correlations + columns, kHidden);
      const bool moved = improve(solver, snapshot, scratch);
      if (moved && !last) {
        open[kept++] = open[i];
        continue;
      }
      status.residual = std::max(status.residual, solver.violation(moved) / settings_.sparsity);
    }
    open.resize(kept);
    context.checkpoint();
  }
  status.converged = status.residual <= settings_.tolerance;

  for (Index slot = 0; slot < count; ++slot) codes[slot] = scratch.solvers[slot].code();
  return status;
}

// One round for one row. False once it is optimal.
bool ExactCoder::improve(MixedLasso& solver, const Snapshot& snapshot, Scratch& scratch) const {
  const Index stride = dictionary_.stride;
  const double sparsity = settings_.sparsity;
  const auto floor = static_cast<float>(std::min(kNearBound * sparsity / snapshot.length, 2.0));
  without_active(solver, snapshot.correlations, [&] {
    scratch.nominees.resize(kMostNominated);
    scratch.nominees.resize(bucket_leaders(snapshot.correlations, packed_.padded_columns(),
                                           kMostNominated, floor, scratch.nominees.data()));
  });
  bool moved = solver.admit(scratch.nominees, scratch.lasso);

  scratch.residual.resize(stride);
  for (int steps = 0; steps < kStepsInRound;) {
    const double drift = distance(solver.residual(), snapshot.residual, snapshot.length, stride);
    if (moved && drift > kReach * sparsity) break;
    const double length = round_residual(solver.residual(), stride, scratch.residual.data());
    screen(solver, snapshot, drift, length, scratch);
    do {
      moved = solver.admit(scratch.nominees, scratch.lasso) || solver.refine(scratch.lasso);
      if (!moved) return false;
    } while (++steps < kStepsInRound && distance(solver.residual(), scratch.residual.data(), length,
                                                 stride) < kSpare * sparsity);
  }
  return true;
}

// Nominates every atom that may be within kSpare of the bound. The residual has moved by `drift`
// since the snapshot, and is now `length` times scratch.residual.
void ExactCoder::screen(const MixedLasso& solver, const Snapshot& snapshot, double drift,
                        double length, Scratch& scratch) const {
  const double level = (1 - kSpare) * settings_.sparsity;
  const double error = double(dictionary_.depth + 4) * std::numeric_limits<float>::epsilon();
  const auto threshold =
      static_cast<float>(std::min((level - drift) / snapshot.length - error, 1.5));
  auto &suspects = scratch.suspects, &nominees = scratch.nominees;
  suspects.resize(packed_.padded_columns() + 4);
  Index count = 0;
  without_active(solver, snapshot.correlations, [&] {
    count =
        places_above(snapshot.correlations, packed_.padded_columns(), threshold, suspects.data());
  });
  scratch.measured.resize(round_up(count, kGroup));
  rounded_.correlate(scratch.residual.data(), suspects.data(), count, scratch.measured.data());
  const auto bound = static_cast<float>(std::min(level / length - error, 1.5));
  nominees.resize(count + 4);
  nominees.resize(places_above(scratch.measured.data(), count, bound, nominees.data()));
  for (std::int32_t& nominee : nominees) nominee = suspects[nominee];
  // An active atom may leave, and then want to come back.
  nominees.insert(nominees.end(), solver.atoms().begin(), solver.atoms().end());
}

}  // namespace ambilearn
