"""The learner for rows that have one true class: from candidate sets, noisy labels or votes.

1. `search` finds a kernel in each space, and keeps the `kernels` that are worth their time.
2. In the `rounds`, the members learn from the observations' posteriors, and the observations from
   the members' held-out scores.
3. The `blend` of the members is the `classifier` for new rows.

`candidates` and `votes` say what each kind of label needs at each step.
docs/how-it-works/automatic.md and docs/how-it-works/votes.md describe both.
"""
