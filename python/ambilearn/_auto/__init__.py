"""The engine of the automatic learners: kernel ridge regression that scores its own rows fairly.

With a free bias, ridge regression is a linear map of its targets. One factorisation therefore
gives, for any targets, what each row would have scored had it (or its group) been left out.
Everything that these learners choose, they choose on those held-out scores.

    samples --view--> points --metric--> dissimilarities --width--> kernel --ridge--> scores

- `views`, `bag_views`: each view turns samples (dense rows, CSR rows or `Bags`) into points.
- `spaces`: a `Space` is a named view with a metric. `table_spaces` and `bag_spaces` offer the
  spaces that suit some training samples.
- `member`: a `Member` is one space on the training samples. It searches for a `Setting` (width and
  ridge) on a sample of the rows, by any criterion, and then factors all rows. A `Plan` holds what
  the members of one fit share: exact or landmarks, the groups, and the random order.
- `ridge`, `landmark_ridge`: the factored `Ridge`. `held_out(targets)` is cheap and may be called
  many times; `model(targets)` gives an `Expansion`, the `State` that scores new samples.
- `rows`, `observations`: a fit's `Rows`, in memory or over Dask, and what annotations say of them.
- `groups`, `twins`, `unknown`: rows that are left out together, the keys that recognise training
  samples and their copies, and targets that have unknown entries.

A learner is a loop over spaces, then a blend of the members' held-out scores:

    plan = Plan.make(len(X), seed=0)
    for space in table_spaces(X):
        member = Member(space, X, plan)
        ridge = member.factor(member.search(squared_error(targets))[0].setting)
        scores, model = ridge.held_out(targets), ridge.model(targets)

For sets of labels that loop is `tag_members`, which adds the members of `selection`. `tagger` joins
them by `blend` and turns scores into `chances`; `tag_model` is the estimators' base.
"""
