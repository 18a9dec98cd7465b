#include "core/coding/lasso.hpp"

#include <limits>
#include <utility>

namespace ambilearn {
namespace {

template <class T>
constexpr T kInfinity = std::numeric_limits<T>::infinity();
// Squared distances from the active span, as shares of the atom's squared length. Below the first,
// an atom counts as lying in the span; a guess must be clearly outside it to be worth a place.
template <class T>
constexpr T kDependent = std::is_same_v<T, double> ? 1e-13 : 1e-6;
template <class T>
constexpr T kDoubtfulGuess = std::is_same_v<T, double> ? 1e-6 : 1e-3;

// The share of the sparsity by which the active correlations may be off before the factor is worn.
constexpr double kWorn = 1e-4;
// Batches in one call of `admit`. A list soon grows stale, and the caller can make a better one.
constexpr int kBatches = 2;

// The least of some values, padded to whole groups. NaN is passed over.
template <class T>
AMBILEARN_INLINE inline T least_of(const T* values, Index count) {
  T lanes[kGroup];
  std::fill_n(lanes, kGroup, kInfinity<T>);
  for (Index first = 0; first < count; first += kGroup) {
#pragma omp simd
    for (Index i = 0; i < kGroup; ++i)
      lanes[i] = values[first + i] < lanes[i] ? values[first + i] : lanes[i];
  }
  const auto pair = [&](int i) { return std::min(lanes[i], lanes[i + 1]); };
  return std::min(std::min(pair(0), pair(2)), std::min(pair(4), pair(6)));
}

// The place of a value that is known to be there, found without a branch for each entry.
template <class T>
AMBILEARN_INLINE inline Index place_of(T value, const T* values, Index count) {
  std::int32_t place = 0;
  for (std::int32_t i = 0; i < count; ++i)
    place = std::max(place, -std::int32_t{values[i] == value} & i);
  return place;
}

}  // namespace

template <class T>
void Lasso<T>::reset(const Dictionary<T>& dictionary, Index target, T sparsity, T slack) {
  dictionary_ = dictionary;
  target_ = target;
  sparsity_ = sparsity;
  slack_ = slack;
  refinements_ = 0;
  clear();
  update_residual();
}

template <class T>
void Lasso<T>::clear() {
  atoms_.clear();
  weights_.clear();
  signs_.clear();
  factor_.clear();
}

template <class T>
void Lasso<T>::start_from(const Code<T>& guess, Scratch& scratch) {
  clear();
  const Index total = guess.atoms.size();
  make_room(total, scratch);
  T* cross = scratch.cross.data();
  for (Index first = 0; first < total && size() < dictionary_.depth; first += kGroup) {
    const std::int32_t* group = &guess.atoms[first];
    const Index count = std::min(kGroup, total - first);
    dictionary_.multiply(atoms_.data(), size(), group, count, cross, kNominees);
    for (Index slot = 0; slot < count; ++slot) {
      T* own = cross + size() * kNominees;
      dictionary_.multiply(group + slot, 1, group, count, own, kNominees);
      const T pivot = project(slot, scratch), weight = guess.weights[first + slot];
      // At the optimum, no weight costs more than the empty code does.
      if (pivot > kDoubtfulGuess<T> * own[slot] && sparsity_ * std::abs(weight) < 1) {
        append(group[slot], weight, std::copysign(T(1), weight), pivot, scratch);
      }
    }
  }
  // Towards the optimum for these atoms and signs.
  dictionary_.correlate(dictionary_.atom(target_), atoms_.data(), size(), scratch.products.data());
  for (Index i = 0; i < size(); ++i) scratch.products[i] -= sparsity_ * signs_[i];
  factor_.solve(scratch.products.data(), scratch.direction.data());
  for (Index i = 0; i < size(); ++i) scratch.direction[i] -= weights_[i];
  follow_direction(scratch);
}

template <class T>
const std::vector<std::int32_t>& Lasso<T>::inactive_among(const std::vector<std::int32_t>& nominees,
                                                          Scratch& scratch) const {
  if (Index(scratch.active.size()) < dictionary_.size) scratch.active.resize(dictionary_.size);
  scratch.inactive.resize(nominees.size());
  char* active = scratch.active.data();
  std::int32_t* inactive = scratch.inactive.data();
  Index total = 0;
  for (const std::int32_t atom : atoms_) active[atom] = 1;
  for (const std::int32_t atom : nominees) {
    inactive[total] = atom;
    total += !active[atom];
  }
  for (const std::int32_t atom : atoms_) active[atom] = 0;
  scratch.inactive.resize(total);
  return scratch.inactive;
}

template <class T>
bool Lasso<T>::admit(const std::vector<std::int32_t>& nominees, Scratch& scratch) {
  bool moved = false;
  for (int pass = 0; pass < kBatches; ++pass) {
    Batch batch = choose_batch(nominees, scratch);
    if (!admit_batch(batch, scratch)) break;
    moved = true;
  }
  return moved;
}

// Spreads the violators among the nominees over the slots, and keeps the worst in each.
// That is nearly as good as sorting them.
template <class T>
typename Lasso<T>::Batch Lasso<T>::choose_batch(const std::vector<std::int32_t>& nominees,
                                                Scratch& scratch) {
  const auto& inactive = inactive_among(nominees, scratch);
  const Index total = inactive.size();
  if (Index(scratch.correlations.size()) < total + kGroup)
    scratch.correlations.resize(total + kGroup);
  T* correlations = scratch.correlations.data();
  std::int32_t* atoms = scratch.inactive.data();
  dictionary_.correlate(residual_.data(), atoms, total, correlations);
  Index violators = 0;
  for (Index i = 0; i < total; ++i) {
    atoms[violators] = atoms[i];
    correlations[violators] = correlations[i];
    violators += std::abs(correlations[i]) > sparsity_;
  }
  Batch batch;
  batch.count = std::min(violators, kNominees);
  for (Index slot = 0; slot < batch.count; ++slot) {
    Index best = slot;
    T largest = 0;
    for (Index i = slot; i < violators; i += batch.count) {
      const T size = std::abs(correlations[i]);
      best += (i - best) & -Index{size > largest};
      largest = std::max(largest, size);
    }
    batch.atoms[slot] = atoms[best];
    batch.correlations[slot] = correlations[best];
  }
  return batch;
}

template <class T>
bool Lasso<T>::admit_batch(Batch& batch, Scratch& scratch) {
  alignas(64) T open[kNominees] = {};
  std::fill_n(open, batch.count, T(1));
  bool moved = false;
  // The bound only matters if rounding makes two atoms take turns.
  for (Index turn = 0; turn < 2 * kNominees; ++turn) {
    const auto [worst, largest] = vectorised([&](auto) {
      alignas(64) T sizes[kNominees];
#pragma omp simd
      for (Index i = 0; i < kNominees; ++i) sizes[i] = -std::abs(batch.correlations[i]) * open[i];
      const T least = least_of(sizes, kNominees);
      return std::pair{place_of(least, sizes, kNominees), -least};
    });
    violation_ = std::max(violation_, largest - sparsity_);
    if (largest <= sparsity_ + slack_) break;
    make_room(size() + 1, scratch);
    if (turn == 0) {
      dictionary_.multiply(atoms_.data(), size(), batch.atoms, batch.count, scratch.cross.data(),
                           kNominees);
    }
    const bool active = std::count(atoms_.begin(), atoms_.end(), batch.atoms[worst]) > 0;
    if (!active && enter(worst, batch, scratch)) {
      moved = true;
    } else {
      open[worst] = 0;
    }
  }
  if (moved) update_residual();
  return moved;
}

template <class T>
void Lasso<T>::renew_if_worn(Scratch& scratch) {
  const T miss = last_violation_;
  if (measure_errors(scratch) > std::max(slack_, T(kWorn) * sparsity_)) start_from(code(), scratch);
  last_violation_ = miss;
}

template <class T>
bool Lasso<T>::refine(Scratch& scratch) {
  const T error = measure_errors(scratch);
  violation_ = std::max(violation_, error);
  const Index attempts = ++refinements_;
  if (error <= slack_ || attempts > 12) return false;
  // An error that survives correction means that the factor itself has worn.
  if (attempts % 3 == 0) {
    start_from(code(), scratch);
    last_violation_ = error;
  } else {
    factor_.solve(scratch.products.data(), scratch.direction.data());
    follow_direction(scratch);
  }
  return true;
}

// Lets the buffers hold `count` active atoms.
template <class T>
void Lasso<T>::make_room(Index count, Scratch& scratch) {
  const std::size_t padded = round_up(count + 1, kNominees);
  if (weights_.size() < padded) {
    weights_.resize(padded);
    signs_.resize(padded);
  }
  if (scratch.products.size() < padded) {
    for (auto* buffer : {&scratch.products, &scratch.direction, &scratch.room})
      buffer->resize(padded);
    scratch.cross.resize(padded * kNominees);
  }
}

template <class T>
void Lasso<T>::update_residual() {
  last_violation_ = std::exchange(violation_, T(0));
  residual_.resize(dictionary_.stride);
  dictionary_.subtract(target_, atoms_.data(), weights_.data(), size(), residual_.data());
}

// Sets `direction` to the nominee's least-squares code in the active atoms, and returns its squared
// distance from their span. In `cross`, the nominee's own row must follow theirs.
template <class T>
T Lasso<T>::project(Index slot, Scratch& scratch) const {
  const T* cross = scratch.cross.data() + slot;
  T* products = scratch.products.data();
  const Index count = size();
  std::fill_n(products + count - count % kGroup, kGroup, T(0));
  for (Index i = 0; i < count; ++i) products[i] = cross[i * kNominees];
  const T square = cross[count * kNominees];
  const T within = factor_.solve(scratch.products.data(), scratch.direction.data());
  return size() < dictionary_.depth ? std::max(square - within, T(0)) : 0;
}

// Raises the nominee's weight, keeping the active correlations fixed, until its own falls to the
// sparsity. Active atoms whose weights reach zero on the way leave. For a nominee inside the active
// span this is a swap along the null direction, so dependent atoms need no special case.
template <class T>
bool Lasso<T>::enter(Index slot, Batch& batch, Scratch& scratch) {
  T *correlations = batch.correlations, *cross = scratch.cross.data();
  dictionary_.multiply(batch.atoms + slot, 1, batch.atoms, batch.count, cross + size() * kNominees,
                       kNominees);
  const T sign = std::copysign(T(1), correlations[slot]), square = cross[size() * kNominees + slot];
  T pivot = project(slot, scratch), weight = 0;
  for (;;) {
    const T excess = std::max(sign * correlations[slot] - sparsity_, T(0));
    const T limit = pivot > kDependent<T> * square ? excess / pivot : kInfinity<T>;
    const auto [blocker, step] = advance(-sign, limit, scratch);
    if (step == kInfinity<T>) return false;
    weight += sign * step;
    vectorised(
        [=, scale = sign * step, end = size(), direction = scratch.direction.data()](auto width) {
          using L = Lanes<T, decltype(width)>;
          constexpr Index registers = kNominees / L::count;
          typename L::Type sums[registers] = {};
          for (Index i = 0; i < end; ++i) {
#pragma GCC unroll 16
            for (Index j = 0; j < registers; ++j) {
              sums[j] += direction[i] * L::load(cross + i * kNominees + j * L::count);
            }
          }
#pragma GCC unroll 16
          for (Index j = 0; j < registers; ++j) {
            T* part = correlations + j * L::count;
            const auto own = L::load(cross + end * kNominees + j * L::count);
            L::store(part, L::load(part) + scale * (sums[j] - own));
          }
        });
    if (blocker < 0) break;
    std::copy(cross + (blocker + 1) * kNominees, cross + (size() + 1) * kNominees,
              cross + blocker * kNominees);
    pivot += remove(blocker, scratch);
  }
  append(batch.atoms[slot], weight, sign, pivot, scratch);
  return true;
}

// Sets `products` to each active correlation less its optimal value, and returns the largest.
template <class T>
T Lasso<T>::measure_errors(Scratch& scratch) {
  make_room(size(), scratch);
  dictionary_.correlate(residual_.data(), atoms_.data(), size(), scratch.products.data());
  T largest = 0;
  for (Index i = 0; i < size(); ++i) {
    const T error = scratch.products[i] -= sparsity_ * signs_[i];
    largest = std::isnan(error) ? kInfinity<T> : std::max(largest, std::abs(error));
  }
  return largest;
}

// Takes a Newton step along `direction`, dropping the atoms that would change sign.
template <class T>
void Lasso<T>::follow_direction(Scratch& scratch) {
  for (T remaining = 1;;) {
    const auto [blocker, step] = advance(1, remaining, scratch);
    if (blocker < 0) break;
    remaining -= step;
    remove(blocker, scratch);
  }
  update_residual();
}

// Moves the weights along sign * direction, by `limit` or until one reaches zero. Returns that
// one's position, or -1, and the step; an infinite step is not taken.
template <class T>
std::pair<Index, T> Lasso<T>::advance(T sign, T limit, Scratch& scratch) {
  return vectorised([=, weights = weights_.data(), signs = signs_.data(),
                     room = scratch.room.data(), direction = scratch.direction.data(),
                     count = round_up(size(), kGroup)](auto width) {
    using L = GroupLanes<T, decltype(width)>;
    for (Index first = 0; first < count; first += kGroup) {
#pragma omp simd
      for (Index i = 0; i < kGroup; ++i) {
        const T speed = -sign * direction[first + i] * signs[first + i];
        const T distance = std::abs(weights[first + i]) / speed;
        room[first + i] = speed > 0 ? distance : kInfinity<T>;
      }
    }
    const T step = std::min(limit, least_of(room, count));
    for (Index i = 0; step < kInfinity<T> && i < count; i += L::count) {
      L::store(weights + i, L::load(weights + i) + sign * step * L::load(direction + i));
    }
    return std::pair{step < limit ? place_of(step, room, count) : -1, step};
  });
}

template <class T>
void Lasso<T>::append(std::int32_t atom, T weight, T sign, T pivot, Scratch& scratch) {
  weights_[size()] = weight;
  signs_[size()] = sign;
  atoms_.push_back(atom);
  factor_.append(scratch.direction.data(), pivot);
}

template <class T>
T Lasso<T>::remove(Index position, Scratch& scratch) {
  atoms_.erase(atoms_.begin() + position);
  for (T* values : {weights_.data(), signs_.data()}) {
    std::copy(values + position + 1, values + size(), values + position);
    values[size() - 1] = 0;
  }
  return factor_.remove(position, scratch.direction.data());
}

template class Lasso<float>;
template class Lasso<double>;

}  // namespace ambilearn
