"""The automatic learners on rows that lie in parts, perhaps on several machines.

The parts may not fit in the workers' memory together, so each pass reads them again and keeps
nothing: a row's confidences are a function of its features, its labels and a small model.

1. `sample`: one pass counts the rows and their labels, and a second one draws a bounded sample.
2. `fitting`: the ordinary learner chooses everything on that sample, and gives the first model.
3. `regression`: further passes fit its kernels' weights to all rows, from sums. The rows are in
   three `folds`, and each row is scored by the weights from the other two.

A `Family` says what the targets of those passes are. `lazy` makes an estimator answer by parts.
"""
