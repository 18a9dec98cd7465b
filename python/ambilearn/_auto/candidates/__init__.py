"""The automatic learner for candidate sets, on rows or on bags. docs/autopl.md describes it.

- `rounds`: disambiguation by held-out scores, under a `Rule` that may correct the classes' mass.
- `evidence`: how well held-out scores explain the candidate sets. It stands in for true labels.
- `ladder`: the choice of the rule.
- `blend`: one distribution from the members' scores.
- `learner`: the whole fit. `report` tells what it tried. `model` is the estimators' base.
"""

from .learner import fit_candidates
from .model import AutoCandidateModel

__all__ = ["AutoCandidateModel", "fit_candidates"]
