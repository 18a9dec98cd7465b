#include "core/coding/exact_coder.hpp"

#ifdef __linux__
#include <sys/mman.h>
#endif

#include <limits>
#include <memory>
#include <numeric>

#include "core/linalg/blas.hpp"

namespace ambilearn {
namespace {

// A few over-relaxed ADMM iterations find most of a long code at once; a short one is cheaper to
// grow from nothing. So is a long one among many atoms, since each iteration reads them all twice.
constexpr AdmmSettings kWarmStart{1, 1.8, 10, 0};
constexpr double kLongCode = 40, kFewAtoms = 2000, kAtomsPerCoded = 15;
// Rows that share a product of correlations; their factors must stay in cache together.
constexpr Index kFinishRows = 6;
// Looking inner products up beats computing them when atoms are long and the table is in cache.
constexpr Index kLargestGram = 3000, kShortestForGram = 64;

// Scattered reads of a large table would otherwise miss the TLB nearly every time.
void prefer_huge_pages([[maybe_unused]] void* data, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  if (std::align(4096, 4096, data, bytes)) madvise(data, bytes / 4096 * 4096, MADV_HUGEPAGE);
#endif
}

// A magnitude that about 30 of the values reach, without sorting: the 24th largest of 64 maxima.
float nomination_level(const float* values, Index count) {
  constexpr int kBuckets = 64, kRank = 24;
  return vectorised([=](auto) {
    float maxima[kBuckets] = {};
    for (Index first = 0; first < count; first += kBuckets / 2) {
      float* half = maxima + first % kBuckets;
#pragma omp simd
      for (int i = 0; i < kBuckets / 2; ++i) {
        half[i] = half[i] > std::abs(values[first + i]) ? half[i] : std::abs(values[first + i]);
      }
    }
    int larger[kBuckets] = {};
    for (const float other : maxima) {
#pragma omp simd
      for (int i = 0; i < kBuckets; ++i) larger[i] += other > maxima[i];
    }
    auto level = ordered(std::numeric_limits<float>::max());
#pragma omp simd reduction(min : level)
    for (int i = 0; i < kBuckets; ++i) {
      const auto offer = ordered(larger[i] < kRank ? maxima[i] : std::numeric_limits<float>::max());
      level = offer < level ? offer : level;
    }
    return from_ordered<float>(level);
  });
}

void collect_above(const float* values, Index count, double level, Index atoms,
                   std::vector<std::int32_t>& found) {
  found.clear();
  const auto threshold = static_cast<float>(std::min(level, 2.0));
  vectorised([=, &found](auto) {
    for_each_above(values, count, threshold, [&](Index atom) {
      if (atom < atoms) found.push_back(static_cast<std::int32_t>(atom));
    });
  });
}

Code<double> largest_first(const Code<float>& code) {
  std::vector<std::pair<float, Index>> order;
  for (std::size_t i = 0; i < code.weights.size(); ++i) {
    if (std::isfinite(code.weights[i])) order.emplace_back(-std::abs(code.weights[i]), i);
  }
  std::sort(order.begin(), order.end());
  Code<double> sorted;
  for (const auto& entry : order) {
    sorted.atoms.push_back(code.atoms[entry.second]);
    sorted.weights.push_back(code.weights[entry.second]);
  }
  return sorted;
}

}  // namespace

double dictionary_scale(double largest_square) {
  int exponent = 0;
  std::frexp(std::sqrt(largest_square), &exponent);
  return std::ldexp(1.0, -std::max(exponent, -500));
}

double lasso_slack(double sparsity, double tolerance, double target_length) {
  return std::max(0.01 * tolerance * sparsity,
                  2 * std::numeric_limits<double>::epsilon() * target_length);
}

ExactCoder::ExactCoder(Context& context, MatrixIn<double> x, const GraphSettings& settings)
    : settings_(settings), packed_(x.cols(), x.rows()) {
  const Index size = x.rows(), depth = x.cols(), stride = round_up(depth, 8);
  const double scale = dictionary_scale(x.rowwise().squaredNorm().maxCoeff());
  settings_.sparsity = std::clamp(settings.sparsity * scale * scale, 1e-300, 2.0);
  atoms_.resize(size * stride);
  dictionary_ = {atoms_.data(), size, depth, stride, nullptr};
  context.parallel_for(block_count(size, 256), [&](Index block, int) {
    for (Index row = block * 256; row < std::min(size, (block + 1) * 256); ++row) {
      Eigen::Map<Vector<double>>(&atoms_[row * stride], depth) = scale * x.row(row);
      packed_.set_column(row, dictionary_.atom(row));
    }
  });
  if (size <= kLargestGram && depth >= kShortestForGram) fill_gram(context);
  find_copies();
  const double support = typical_support(context);
  if (support >= kLongCode && size <= std::max(kFewAtoms, kAtomsPerCoded * support)) {
    admm_.emplace(context, atoms(), settings_.sparsity, kWarmStart);
  }
}

Eigen::Map<const Matrix<double>, 0, Eigen::OuterStride<>> ExactCoder::atoms() const {
  return {atoms_.data(), dictionary_.size, dictionary_.depth, {dictionary_.stride}};
}

void ExactCoder::fill_gram(Context& context) {
  const Index size = dictionary_.size, height = 128, blocks = block_count(size, height);
  gram_.resize(size, size);
  prefer_huge_pages(gram_.data(), gram_.size() * sizeof(double));
  context.parallel_for(blocks, [&](Index block, int) {
    const Index first = block * height, rows = std::min(height, size - first);
    blas::multiply(1, atoms().middleRows(first, rows), blas::Use::kPlain, atoms(),
                   blas::Use::kTransposed, 0, gram_.middleRows(first, rows));
  });
  dictionary_.gram = gram_.data();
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

double ExactCoder::typical_support(Context& context) const {
  constexpr Index kSamples = 4;
  std::vector<Scratch> scratch(context.threads());
  Code<double> codes[kSamples];
  context.parallel_for(kSamples, [&](Index sample, int thread) {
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
  const Index group = dictionary_.gram ? kFinishRows : 4 * kFinishRows;
  for (Index done = 0; done < count; done += group) {
    status.merge(finish(context, first + done, admm_ ? &scratch.guesses[done] : nullptr,
                        std::min(group, count - done), scratch, &codes[done]));
  }
  return status;
}

Convergence ExactCoder::finish(Context& context, Index first, const Code<float>* guesses,
                               Index count, Scratch& scratch, Code<double>* codes) const {
  const Index depth = dictionary_.depth, columns = packed_.padded_columns();
  const auto length = [&](const double* values) {
    return Eigen::Map<const Vector<double>>(values, depth).norm();
  };
  scratch.solvers.resize(std::max<std::size_t>(scratch.solvers.size(), count));
  scratch.residuals.resize(count * depth);
  scratch.correlations.resize(count * columns);
  for (Index slot = 0; slot < count; ++slot) {
    const double* target = dictionary_.atom(first + slot);
    const double slack = lasso_slack(settings_.sparsity, settings_.tolerance, length(target));
    scratch.solvers[slot].reset(dictionary_, target, settings_.sparsity, slack);
    if (guesses) scratch.solvers[slot].start_from(largest_first(guesses[slot]), scratch.lasso);
    context.checkpoint();
  }

  std::vector<Index> open(count);
  std::iota(open.begin(), open.end(), 0);
  std::vector<double> lengths(count);
  Convergence status;
  for (; !open.empty(); ++status.iterations) {
    const Index rows = open.size();
    for (Index i = 0; i < rows; ++i) {
      // At unit length, no residual is too small for single precision.
      const double* residual = scratch.solvers[open[i]].residual();
      lengths[i] = std::max(length(residual), 1e-150);
      const double scale = 1 / lengths[i];
      for (Index j = 0; j < depth; ++j)
        scratch.residuals[i * depth + j] = float(scale * residual[j]);
    }
    multiply({scratch.residuals.data(), rows, depth}, packed_, scratch.correlations.data(),
             columns);
    const bool last = status.iterations + 1 >= settings_.max_iterations;
    Index kept = 0;
    for (Index i = 0; i < rows; ++i) {
      Lasso& solver = scratch.solvers[open[i]];
      const bool moved =
          improve(solver, first + open[i], &scratch.correlations[i * columns], lengths[i], scratch);
      if (moved && !last) {
        open[kept++] = open[i];
        continue;
      }
      const double miss = moved ? solver.last_violation() : solver.violation();
      status.residual = std::max(status.residual, miss / settings_.sparsity);
    }
    open.resize(kept);
    context.checkpoint();
  }
  status.converged = status.residual <= settings_.tolerance;

  for (Index slot = 0; slot < count; ++slot) {
    codes[slot] = scratch.solvers[slot].code();
    for (std::int32_t& atom : codes[slot].atoms) {
      atom = first_copy_[atom] == first + slot ? second_copy_[first + slot] : first_copy_[atom];
    }
  }
  return status;
}

// One round for one row, given its rough correlations at unit residual. False once it is optimal.
bool ExactCoder::improve(Lasso& solver, Index row, float* correlations, double residual_length,
                         Scratch& scratch) const {
  const Index columns = packed_.padded_columns();
  correlations[row] = 0;
  for (const std::int32_t atom : solver.code().atoms) correlations[atom] = 0;
  const double bound = settings_.sparsity / residual_length;
  const double error = double(dictionary_.depth + 4) * std::numeric_limits<float>::epsilon();
  auto& nominees = scratch.nominees;

  // Atoms just short of the bound are nominated too: admitting the others may push them over.
  const double level = 0.999999 * nomination_level(correlations, columns);
  collect_above(correlations, columns, std::max(level, 0.9 * bound), dictionary_.size, nominees);
  const Index count = std::min<Index>(nominees.size(), Lasso::kNominees);
  std::nth_element(nominees.begin(), nominees.begin() + count, nominees.end(), [&](auto a, auto b) {
    return std::pair(-std::abs(correlations[a]), a) < std::pair(-std::abs(correlations[b]), b);
  });
  if (solver.admit(nominees.data(), count, scratch.lasso)) return true;

  collect_above(correlations, columns, bound - error, dictionary_.size, nominees);
  nominees.erase(std::remove(nominees.begin(), nominees.end(), row), nominees.end());
  return solver.admit_all(nominees, scratch.lasso) || solver.refine(scratch.lasso);
}

}  // namespace ambilearn
