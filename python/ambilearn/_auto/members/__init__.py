"""The regressions whose held-out scores a learner blends.

    samples --view--> points --metric--> dissimilarities --width--> kernel --ridge--> scores

- `views`, `bag_views`: each view turns samples (dense rows, CSR rows or `Bags`) into points.
- `spaces`: a `Space` is a named view with a metric.
- `member`: a `Member` is one space on the sample. It searches for a `Setting` (width and ridge),
  by any criterion. A `Plan` holds what the members of one fit share.
- `ridge`, `landmark_ridge`: the factored regression, exact or on `landmarks`.
- `fits`: a `Fit` to any `Rows`. In memory it leaves out one row, and over parts one fold.
- `unknown`: targets that have unknown entries. `selection`: members that choose among features.
"""
