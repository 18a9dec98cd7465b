"""The automatic learner for candidate sets, on rows or on bags. docs/autopl.md describes it.

- `rounds`: disambiguation by held-out scores, under a `Rule` that may correct the classes' mass.
- `evidence`: how well held-out scores explain the candidate sets. It stands in for true labels.
- `blend`: one distribution from the members' scores.
- `learner`: the whole fit. `report` tells what it tried.
"""

from .learner import fit_candidates

__all__ = ["fit_candidates"]
