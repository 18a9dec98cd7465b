"""Votes: each row's posterior under the consensus, and what the features add to it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..._blocks.confidences import winners
from ..._labels.annotations import Annotations
from ..._utils.types import Floats, Indices, Mask
from ..members.fits import Fit
from ..rows.part import Part
from .consensus import Answers, Consensus
from .records import weigh_votes
from .vote_blocks import sum_blocks

# The rounds go on as long as one changes this share of the answers.
_MANY_CHANGES = 0.2


@dataclass(frozen=True)
class Votes:
    """The `Observations` of votes. The link is learnt on these `rows` of the sample.

    `best` marks the classes that led there in the last round.
    """

    consensus: Consensus
    rows: Indices
    best: Mask | None = None
    settled: bool = False
    step = 1.0

    def labels(self, part: Part[Annotations]) -> Floats:
        """The answers of the votes alone."""
        return part.labels.clamp(self.consensus.labels(part.labels))

    def targets(self, part: Part[Annotations]) -> Floats:
        return self.consensus.targets(self.labels(part))

    def answers(self, votes: Annotations, scores: list[Floats]) -> Answers:
        found = self.consensus.answers(votes, self._probabilities(scores))
        return Answers(*map(votes.clamp, found))

    def observe(self, part: Part[Annotations], scores: list[Floats]) -> tuple[Floats, list[Floats]]:
        """The sums are those of the sources' record, and each class's rows."""
        if scores:
            return self._observe(part.labels, part.useful, scores)
        # With no member, nobody learns from the targets.
        sums = sum_blocks(
            lambda own, kept: self._observe(own, kept, [])[1], part.labels, part.useful
        )
        return np.zeros((len(part.useful), 0)), sums

    def _observe(
        self, votes: Annotations, useful: Mask, scores: list[Floats]
    ) -> tuple[Floats, list[Floats]]:
        targets = blind = posterior = self.answers(votes, scores).posterior
        if self.consensus.correction:
            # The link expects targets that are nearly certain, which corrected answers are not.
            targets, plain = winners(posterior), replace(self.consensus, correction=None)
            blind = plain.answers(votes, self._probabilities(scores)).posterior
        sums = [weigh_votes(votes, blind), posterior[useful].sum(axis=0)]
        return self.consensus.targets(targets), sums

    def updated(self, sums: list[Floats], sample: Part[Annotations], fits: Sequence[Fit]) -> Self:
        """Learn what the members' scores are worth."""
        votes = sample.labels.take(self.rows)
        scores = [fit.held_out(sample)[self.rows] for fit in fits]
        link = self.consensus.fit_link(votes, scores)
        probabilities = link.probabilities(scores)
        consensus = replace(self.consensus, link=link, power=1.0).tempered(votes, probabilities)
        before = self.consensus.labels(votes) > 0 if self.best is None else self.best
        best = winners(consensus.weigh(votes, probabilities)) > 0
        settled = bool(np.mean(~(before & best).any(axis=1)) < _MANY_CHANGES)
        return replace(self, consensus=consensus, best=best, settled=settled)

    def corrected(self, votes: Annotations, scores: list[Floats]) -> Self:
        """Learn from the rows that were verified at random, if there are any."""
        if not len(rows := np.flatnonzero(votes.at_random & (votes.counts > 0))):
            return self
        probabilities = self._probabilities([own[rows] for own in scores])
        return replace(self, consensus=self.consensus.corrected(votes.take(rows), probabilities))

    def _probabilities(self, scores: list[Floats]) -> Floats | None:
        return self.consensus.link.probabilities(scores) if self.consensus.link else None
