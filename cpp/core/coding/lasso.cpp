#include "core/coding/lasso.hpp"

#include <limits>
#include <utility>

namespace ambilearn {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
// Squared distances from the active span, as shares of the atom's squared length. Below the first,
// an atom counts as lying in the span; a guess must be clearly outside it to be worth a place.
constexpr double kDependent = 1e-13, kDoubtfulGuess = 1e-6;

}  // namespace

void Lasso::reset(const Dictionary& dictionary, const double* target, double sparsity,
                  double slack) {
  dictionary_ = dictionary;
  target_ = target;
  sparsity_ = sparsity;
  slack_ = slack;
  refinements_ = 0;
  code_.atoms.clear();
  code_.weights.clear();
  signs_.clear();
  factor_.clear();
  update_residual();
}

void Lasso::start_from(Code<double> guess, Scratch& scratch) {
  reset(dictionary_, target_, sparsity_, slack_);
  const Index total = guess.atoms.size();
  for (Index first = 0; first < total && size() < dictionary_.depth; first += kNominees) {
    const std::int32_t* nominees = &guess.atoms[first];
    const Index count = std::min(kNominees, total - first);
    load_nominees(nominees, count, scratch);
    for (Index slot = 0; slot < count; ++slot) {
      const double pivot = project(slot, scratch);
      const double weight = guess.weights[first + slot];
      if (pivot <= kDoubtfulGuess * scratch.square(slot)) continue;
      append(nominees[slot], slot, weight, std::copysign(1.0, weight), pivot, scratch);
    }
  }
  update_residual();
  measure_errors(scratch);
  remove_errors(scratch);
}

bool Lasso::admit(const std::int32_t* nominees, Index count, Scratch& scratch) {
  alignas(64) double correlations[kNominees] = {};
  bool refused[kNominees] = {};
  correlate(nominees, count, correlations);
  bool moved = false;
  // The bound only matters if rounding makes two atoms take turns.
  for (Index turn = 0; turn < 8 * kNominees; ++turn) {
    Index worst = -1;
    double largest = sparsity_;
    for (Index slot = 0; slot < count; ++slot) {
      if (std::abs(correlations[slot]) > largest && !refused[slot]) {
        largest = std::abs(correlations[slot]);
        worst = slot;
      }
    }
    violation_ = std::max(violation_, largest - sparsity_);
    if (largest <= sparsity_ + slack_) break;
    if (turn == 0) load_nominees(nominees, count, scratch);
    const auto& atoms = code_.atoms;
    const bool active = std::find(atoms.begin(), atoms.end(), nominees[worst]) != atoms.end();
    if (!active && enter(nominees[worst], worst, correlations, scratch)) {
      moved = true;
    } else {
      refused[worst] = true;
    }
  }
  if (moved) update_residual();
  return moved;
}

bool Lasso::admit_all(const std::vector<std::int32_t>& nominees, Scratch& scratch) {
  bool moved = false;
  const Index total = nominees.size();
  for (Index first = 0; first < total; first += kNominees) {
    moved |= admit(&nominees[first], std::min(kNominees, total - first), scratch);
  }
  return moved;
}

bool Lasso::refine(Scratch& scratch) {
  const double error = measure_errors(scratch);
  violation_ = std::max(violation_, error);
  const Index attempts = ++refinements_;
  if (error <= slack_ || attempts > 12) return false;
  // An error that survives correction means that the factor itself has worn.
  if (attempts % 3 == 0) {
    start_from(code_, scratch);
    last_violation_ = error;
    refinements_ = attempts;
  } else {
    remove_errors(scratch);
  }
  return true;
}

void Lasso::update_residual() {
  last_violation_ = std::exchange(violation_, 0.0);
  residual_.assign(target_, target_ + dictionary_.stride);
  vectorised([&](auto) {
    add_rows(-1.0, code_.weights.data(), code_.atoms.data(), size(), dictionary_.atoms,
             dictionary_.stride, residual_.data());
  });
}

void Lasso::correlate(const std::int32_t* atoms, Index count, double* out) const {
  vectorised([&](auto width) {
    for (Index i = 0; i < count; ++i) {
      out[i] = dot(width, dictionary_.atom(atoms[i]), residual_.data(), dictionary_.stride);
    }
  });
}

// Sets `cross` and `among`.
void Lasso::load_nominees(const std::int32_t* nominees, Index count, Scratch& scratch) const {
  // Columns past `count` keep old values, which reach only correlations that nobody reads.
  scratch.cross.resize(size() * kNominees);
  scratch.among.resize(kNominees * kNominees);
  const std::int32_t* atoms = code_.atoms.data();
  double *cross = scratch.cross.data(), *among = scratch.among.data();
  if (dictionary_.gram) {
    // Eight rows of the table at a time, so that many reads are in flight and each line of the
    // output is written at once.
    for (Index first = 0; first < count; first += 8) {
      const double* rows[8];
      for (Index i = 0; i < 8; ++i) {
        rows[i] = dictionary_.gram + nominees[std::min(first + i, count - 1)] * dictionary_.size;
      }
      const auto look_up = [&](const std::int32_t* chosen, Index size, double* out) {
        for (Index row = 0; row < size; ++row, out += kNominees) {
          for (Index i = 0; i < 8; ++i) out[i] = rows[i][chosen[row]];
        }
      };
      look_up(atoms, size(), cross + first);
      look_up(nominees, count, among + first);
    }
    return;
  }
  const Index stride = dictionary_.stride;
  const auto multiply_by_nominees = [&](const std::int32_t* chosen, Index rows, double* out) {
    scratch.gathered.resize(std::max<std::size_t>(scratch.gathered.size(), rows * stride));
    for (Index i = 0; i < rows; ++i) {
      std::copy_n(dictionary_.atom(chosen[i]), stride, &scratch.gathered[i * stride]);
    }
    multiply({scratch.gathered.data(), rows, stride}, scratch.packed, out, kNominees);
  };
  scratch.packed.reset(dictionary_.depth, count);
  for (Index slot = 0; slot < count; ++slot) {
    scratch.packed.set_column(slot, dictionary_.atom(nominees[slot]));
  }
  multiply_by_nominees(atoms, size(), cross);
  multiply_by_nominees(nominees, count, among);
}

// Sets `direction` to the nominee's least-squares code in the active atoms, and returns its squared
// distance from their span.
double Lasso::project(Index slot, Scratch& scratch) const {
  scratch.products.assign(factor_.padded_size(), 0.0);
  scratch.direction.resize(factor_.padded_size());
  for (Index i = 0; i < size(); ++i) scratch.products[i] = scratch.cross[i * kNominees + slot];
  const double within = factor_.solve(scratch.products.data(), scratch.direction.data());
  return size() < dictionary_.depth ? std::max(scratch.square(slot) - within, 0.0) : 0.0;
}

// Raises the nominee's weight, keeping the active correlations fixed, until its own falls to the
// sparsity. Active atoms whose weights reach zero on the way leave. For a nominee inside the active
// span this is a swap along the null direction, so dependent atoms need no special case.
bool Lasso::enter(std::int32_t atom, Index slot, double* correlations, Scratch& scratch) {
  const double sign = std::copysign(1.0, correlations[slot]);
  const double smallest_pivot = kDependent * scratch.square(slot);
  double pivot = project(slot, scratch), weight = 0;
  const double* own = &scratch.among[slot * kNominees];
  for (;;) {
    const double excess = std::max(sign * correlations[slot] - sparsity_, 0.0);
    const double limit = pivot > smallest_pivot ? excess / pivot : kInfinity;
    const auto [blocker, step] = advance(scratch.direction.data(), -sign, limit);
    if (step == kInfinity) return false;
    weight += sign * step;
    vectorised([&, scale = sign * step](auto width) {
      using L = Lanes<double, decltype(width)>;
      constexpr Index registers = kNominees / L::count;
      typename L::Type sums[registers] = {};
      const double* direction = scratch.direction.data();
      const double* cross = scratch.cross.data();
      for (Index i = 0, end = size(); i < end; ++i, cross += kNominees) {
        for (Index j = 0; j < registers; ++j)
          sums[j] += direction[i] * L::load(cross + j * L::count);
      }
      for (Index j = 0; j < registers; ++j) {
        double* part = correlations + j * L::count;
        L::store(part, L::load(part) + scale * (sums[j] - L::load(own + j * L::count)));
      }
    });
    if (blocker < 0) break;
    pivot += remove(blocker, scratch);
    const auto row = scratch.cross.begin() + blocker * kNominees;
    scratch.cross.erase(row, row + kNominees);
  }
  append(atom, slot, weight, sign, pivot, scratch);
  return true;
}

// Sets `products` to each active correlation less its optimal value, and returns the largest.
double Lasso::measure_errors(Scratch& scratch) const {
  scratch.products.assign(factor_.padded_size(), 0.0);
  correlate(code_.atoms.data(), size(), scratch.products.data());
  double largest = 0;
  for (Index i = 0; i < size(); ++i) {
    scratch.products[i] -= sparsity_ * signs_[i];
    largest = std::max(largest, std::abs(scratch.products[i]));
  }
  return largest;
}

// A Newton step on the measured errors, dropping the atoms that would change sign.
void Lasso::remove_errors(Scratch& scratch) {
  scratch.direction.resize(factor_.padded_size());
  factor_.solve(scratch.products.data(), scratch.direction.data());
  for (double remaining = 1;;) {
    const auto [blocker, step] = advance(scratch.direction.data(), 1, remaining);
    if (blocker < 0) break;
    remaining -= step;
    remove(blocker, scratch);
  }
  update_residual();
}

// Moves the weights along sign * direction, by `limit` or until one reaches zero. Returns that
// one's position, or -1, and the step; an infinite step is not taken.
std::pair<Index, double> Lasso::advance(const double* direction, double sign, double limit) {
  double* weights = code_.weights.data();
  const double* signs = signs_.data();
  const Index count = size();
  return vectorised([=](auto) {
    const auto room = [=](Index i) {
      const double speed = -sign * direction[i] * signs[i];
      return speed > 0 ? std::abs(weights[i]) / speed : kInfinity;
    };
    auto least = ordered(limit);
#pragma omp simd reduction(min : least)
    for (Index i = 0; i < count; ++i) {
      const auto offer = ordered(room(i));
      least = least < offer ? least : offer;
    }
    const double step = from_ordered<double>(least);
    Index blocker = -1;
    if (step < limit) {
      for (blocker = count - 1; blocker > 0 && room(blocker) > step;) --blocker;
    }
    if (step < kInfinity) {
#pragma omp simd
      for (Index i = 0; i < count; ++i) weights[i] += sign * step * direction[i];
    }
    return std::pair{blocker, step};
  });
}

void Lasso::append(std::int32_t atom, Index slot, double weight, double sign, double pivot,
                   Scratch& scratch) {
  const auto products = scratch.among.begin() + slot * kNominees;
  scratch.cross.insert(scratch.cross.end(), products, products + kNominees);
  factor_.append(scratch.direction.data(), pivot);
  code_.atoms.push_back(atom);
  code_.weights.push_back(weight);
  signs_.push_back(sign);
}

double Lasso::remove(Index position, Scratch& scratch) {
  code_.atoms.erase(code_.atoms.begin() + position);
  code_.weights.erase(code_.weights.begin() + position);
  signs_.erase(signs_.begin() + position);
  return factor_.remove(position, scratch.direction.data());
}

}  // namespace ambilearn
