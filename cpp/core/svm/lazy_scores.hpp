// The scores of all objects under the dual solver's functions.
//
// A step changes every score, but the next steps read only a few. So a step only notes what it
// owes: a multiple of some kernel rows. Many steps are then paid in one parallel pass, which reads
// each row once.
#pragma once

#include "core/svm/bag_kernel.hpp"

namespace ambilearn {

// A combination of four kernel rows. An unused term borrows a row, so one loop serves every case.
struct Change {
  double factors[4];
  const float* rows[4];

  double operator()(Index object) const {
    return (factors[0] * rows[0][object] + factors[1] * rows[1][object]) +
           (factors[2] * rows[2][object] + factors[3] * rows[3][object]);
  }
};

class LazyScores {
 public:
  LazyScores(Context& context, BagKernel& kernel, MatrixOut<double>& scores, double coupling,
             int thread)
      : context_(context), kernel_(kernel), scores_(scores), coupling_(coupling), thread_(thread) {
    if (coupling != 0) shared_ = coupling * scores.colwise().sum();
  }

  // Chooses the label in hand. Nothing may be owed.
  void turn_to(Index label) { own_ = scores_.row(label).data(); }
  // An object's coupled score, without what is owed.
  double settled(Index object) const {
    return coupling_ != 0 ? own_[object] - shared_[object] : own_[object];
  }

  // Lets four more rows be owed.
  void make_room() {
    if (owed() + 4 > BagKernel::kLeastRows) settle();
  }
  void owe(Index object, double amount) {
    if (amount == 0) return;
    for (Debt& debt : debts_) {
      if (debt.object == object) return void(debt.amount += amount);
    }
    debts_.push_back({object, amount});
  }
  Index owed() const { return static_cast<Index>(debts_.size()); }
  // Four of the debts, from the `first` on.
  Change owed(Index first) {
    Change change{};
    for (Index i = 0; i < 4; ++i) {
      const bool real = first + i < owed();
      change.factors[i] = real ? debts_[first + i].amount : 0;
      change.rows[i] =
          real ? kernel_.row(context_, debts_[first + i].object, thread_) : change.rows[0];
    }
    return change;
  }

  void settle() {
    if (debts_.empty()) return;
    std::vector<Change> changes;
    for (Index first = 0; first < owed(); first += 4) changes.push_back(owed(first));
    debts_.clear();
    context_.parallel_for(block_count(kernel_.size(), kTaskObjects), [&](Index task, int) {
      const Index first = task * kTaskObjects;
      const Index count = std::min(kTaskObjects, kernel_.size() - first);
      vectorised([&, first, count, own = own_, shared = shared_.data(), share = coupling_](auto) {
        alignas(64) double rises[kTaskObjects] = {};
        for (std::size_t group = 0; group < changes.size(); ++group) {
          const Change change = changes[group];
#pragma omp simd
          for (Index i = 0; i < count; ++i) rises[i] += change(first + i);
        }
        for (Index i = 0; i < count; ++i) own[first + i] += rises[i];
        if (share == 0) return;
        for (Index i = 0; i < count; ++i) shared[first + i] += share * rises[i];
      });
    });
  }

 private:
  static constexpr Index kTaskObjects = 2560;
  struct Debt {
    Index object;
    double amount;
  };

  Context& context_;
  BagKernel& kernel_;
  MatrixOut<double>& scores_;
  double coupling_;
  int thread_;
  double* own_ = nullptr;  // the scores of the label in hand
  Vector<double> shared_;  // coupling times the sum of all labels' scores
  std::vector<Debt> debts_;
};

}  // namespace ambilearn
