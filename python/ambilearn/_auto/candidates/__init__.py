"""The automatic learner for candidate sets, on rows or on bags. docs/automatic.md describes it.

- `rounds`: disambiguation by held-out scores, under a `Rule` that may correct the classes' mass.
- `evidence`: how well held-out scores explain the candidate sets. It stands in for true labels.
- `ladder`: the choice of the rule.
- `search`: the width and the ridge of each space.
- `doubts`: the chance that a row's label is none of its candidates.
- `blend`: one distribution from the members' scores.
- `learner`: the whole fit. `report` tells what it tried. `model` is the estimators' base.
"""

from .model import AutoCandidateModel

__all__ = ["AutoCandidateModel"]
