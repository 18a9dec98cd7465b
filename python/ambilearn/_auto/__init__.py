"""The engine of the automatic learners: kernel ridge regression that scores its own rows fairly.

With a free intercept, ridge regression is a linear map of its targets. One factorisation therefore
gives, for any targets, what each row would have scored had it (or its group) been left out.
Everything that these learners choose, they choose on those held-out scores.

- `rows`: the rows of a fit, in memory or in parts. A learner sees only a sample, sums and maps, so
  it is written once for both.
- `members`: the regressions whose scores are blended.
- `observations`: what candidate sets, votes, noisy labels and verified rows say of a row's class.
- `single_label`: the loop in which members and observations inform each other.
- `tags`: the learner for sets of labels, on the same rows and members.
- `estimator`: the base of all automatic estimators.
"""
