"""Sources that ignore the rows, and sources that copy each other. No answer depends on this.

If sources err independently, the agreement of two beyond chance is the product of their skills.
So each test compares a source's agreement with the others to that of the others among themselves,
on the same rows. The fitted confusions are not used, since they follow whoever agrees most.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse, stats

from ..._labels.annotations import Annotations
from ..._utils.types import Csr, Floats, Indices, Mask
from ..rows.part import Rows
from .dependence import agreements, rows_to_check, said
from .vote_blocks import map_blocks, sum_blocks_of

FLAGS = np.array(["", "constant", "random", "copy"], object)
CONSTANT, RANDOM, COPY = 1, 2, 3
# The chance that a table gets a flag by accident is at most this, for each of the two tests.
_BY_CHANCE = 0.05
# A source is random if it seems to have less than the first share of the others' skill, and surely
# has less than the second. The limits of this file were chosen on bench/suites/sources.py.
_SEEMS, _SURELY = 0.25, 0.6
# It is constant if one label has this share of its votes. Then any sure lack of skill will do.
_ONE_LABEL = 0.9
# Copies differ at most this share as often as their skill suggests, and their kappa is this much
# higher. A larger share would catch careful people beside models that share their mistakes.
_DIFFERENCES, _EXCESS = 0.2, 0.1
# Duplicates differ on at most this share of their rows, and from all others so many times more.
_SLIPS, _APART = 0.01, 10
_LEAST_SHARED, _MOST_VOTES = 20, 200_000


class Company(NamedTuple):
    """Sums over groups of votes that have others on their rows.

    For a vote, a is the share of the others that agree with it, and b that of their pairs that
    agree. `own` and `others` are groups x classes. `partners` is groups x sources, and counts the
    rows on which a source is the only other one.
    """

    votes: Floats
    a: Floats
    b: Floats
    aa: Floats
    ab: Floats
    bb: Floats
    own: Csr
    others: Csr
    partners: Csr

    @classmethod
    def of(cls, votes: Annotations, groups: Csr, counted: Floats, less: Floats) -> Self:
        """`groups` is groups x votes. The others are the `counted` votes, `less` the own ones."""
        n_classes = len(votes.classes)
        tallies = votes.table(votes.choices, n_classes, counted)
        tallies.sum_duplicates()
        same = np.ravel(tallies[votes.rows, votes.choices]) if len(less) else less
        size = tallies.sum(axis=1)[votes.rows] - less
        squares = tallies.power(2).sum(axis=1)[votes.rows] - less * (2 * same - less)
        met = (size > 0) * 1.0
        share = met / size.clip(1)
        a, b = (same - less) * share, (squares - size) * share / (size - 1).clip(1)

        def by(columns: Indices, width: int, values: Floats) -> Csr:
            own = values[groups.indices], columns[groups.indices], groups.indptr
            return sparse.csr_array(own, (groups.shape[0], width), copy=True)

        others = by(votes.rows, votes.n_rows, share) @ tallies
        others -= by(votes.choices, n_classes, share * less)
        (own := by(votes.choices, n_classes, met)).sum_duplicates()
        alone = np.flatnonzero(size == 1)
        partner = (
            np.bincount(votes.rows, counted * votes.sources)[votes.rows] - less * votes.sources
        )
        marks = np.ones(len(alone)), (alone, partner[alone].astype(np.intp))
        partners = groups @ sparse.csr_array(marks, (len(size), len(votes.source_names) + 1))
        sums = [groups @ one for one in (met, a, b, a * a, a * b, b * b)]
        return cls._make([*sums, own, others, partners])

    def chance(self, first: Csr, second: Csr) -> Floats:
        """How often votes with these counts of the classes would agree by chance."""
        return np.asarray(first.multiply(second).sum(axis=1) / self.votes.clip(1) ** 2)


def find_flags(rows: Rows[Annotations], rules: Mask, weak: Mask) -> tuple[Indices, Indices]:
    """Each source's place in `FLAGS`, and the source that it is like, or -1.

    The `weak` sources would only add noise to the others' agreement, and rules give their label
    whatever the row, so neither are witnesses.
    """
    sample = rows.sample.of_typical(rows.sample.labels)
    witnesses, single = ~rules & ~weak, np.append(~sample.tallied, False)
    company = Company(*sum_blocks_of(rows, lambda votes: _company(votes, witnesses)))
    flags = single * _idle(company, witnesses)
    suspects, like = ~rules & single & (flags == 0), np.full(len(sample.source_names), -1)
    [counts] = map_blocks(lambda votes: [_plain(votes, suspects).counts], sample)
    # Beside the pair, one other source shows a duplicate, and it takes two to show any skill.
    for find, fewest in (_duplicates, 3), (_copies, 4):
        counts[counts < fewest] = 0
        drawn = rows_to_check(counts, np.random.default_rng(0), _MOST_VOTES)
        some = _plain(sample.take(drawn), suspects)
        first, second = find(some, *_pairs(some))
        like[second], like[first] = first, second
    return np.where(like >= 0, COPY, flags[:-1]), like


def _plain(votes: Annotations, sources: Mask) -> Annotations:
    """The votes of these sources for single classes."""
    return votes.only((votes.choices < len(votes.classes)) & sources[votes.sources])


def _company(votes: Annotations, witnesses: Mask) -> list[Floats | Csr]:
    votes = _plain(votes, np.ones(len(witnesses), bool))
    counted = witnesses[votes.sources] * 1.0
    own = np.ones(len(counted)), votes.sources, np.arange(len(counted) + 1)
    groups = sparse.csc_array(own, (len(witnesses), len(counted))).tocsr()
    return list(Company.of(votes, groups, counted, counted))


def _idle(found: Company, witnesses: Mask) -> Indices:
    size, total = found.votes.clip(1), float(found.votes[witnesses].sum().clip(1))
    constant = found.own.max(axis=1).toarray().ravel() >= _ONE_LABEL * size
    # A rule's skill lies in its choice of rows, so its chance is also counted on all rows.
    overall = found.own @ (found.own.T @ (witnesses * 1.0)) / size
    overall -= witnesses * size * found.chance(found.own, found.own)
    overall = np.where(constant, overall / (total - witnesses * size).clip(1), 1)
    chance, among = (found.chance(one, found.others) for one in (found.own, found.others))
    skill = found.a / size - np.minimum(chance, overall)
    # Where a row has only one other vote, the agreement of its source on all rows stands in. It
    # must be beyond chance both there and here.
    due = (found.b + found.partners @ (found.a / size)) / size - among
    due -= (found.partners @ chance - found.partners.sum(axis=1) * among).clip(0) / size
    usual = found.a[witnesses].sum() / total
    spread = np.sqrt((found.aa[witnesses].sum() / total - usual**2).clip(0.01) / size)
    margin = stats.norm.isf(_BY_CHANCE / (np.count_nonzero(found.votes) or 1)) * spread
    sure = np.maximum(skill + margin, margin * _SURELY) < np.where(constant, 1, _SURELY) * due
    return np.where(sure & (skill < _SEEMS * due), np.where(constant, CONSTANT, RANDOM), 0)


def _pairs(votes: Annotations) -> tuple[Indices, Indices, Floats, Floats]:
    """Each pair that has met often, both ways round, with its equal votes and its common rows."""
    shared, agreed = (agreements(votes, own) for own in (0 * votes.choices, votes.choices))
    first, second, same = sparse.find(agreed + agreed.T)
    met = np.ravel((shared + shared.T)[first, second]) if len(same) else same
    often = met >= _LEAST_SHARED
    return first[often], second[often], same[often], met[often]


def _duplicates(
    votes: Annotations, first: Indices, second: Indices, same: Floats, met: Floats
) -> tuple[Indices, Indices]:
    """The pairs that hardly ever differ, although each is far from every other source."""
    rates = 1 - same / met
    order = np.lexsort((rates, first))
    nearest, after = order[:-1], order[1:]
    leads = (np.diff(first[order], prepend=-1) != 0)[:-1] & (first[nearest] == first[after])
    apart = rates[after] >= _APART * (rates + 2 / met)[nearest]
    pairs = nearest[leads & apart & (rates[nearest] <= _SLIPS)]
    return first[pairs], second[pairs]


def _copies(
    votes: Annotations, first: Indices, second: Indices, same: Floats, met: Floats
) -> tuple[Indices, Indices]:
    """Test each source with the one that is most like it."""
    if not len(same):
        return first, second
    limit = stats.norm.isf(_BY_CHANCE / max(len(same) / 2, 1))
    pairs = np.argsort(-same / (met + _LEAST_SHARED), kind="stable")
    pairs = pairs[np.unique(first[pairs], return_index=True)[1]]
    first, second, size, met = first[pairs], second[pairs], same[pairs], met[pairs]
    marks, ones = said(votes, votes.choices), np.ones(len(votes.rows))
    found = Company.of(votes, marks[first].multiply(marks[second]), ones, 2 * ones)
    # Beyond chance, the pair agrees by `alike`. Were they independent, that would be a² / b.
    room = 1 - found.chance(found.own, found.own)
    alike, a = room - (1 - size / met), found.a / size - found.chance(found.own, found.others)
    b = (found.b / size - found.chance(found.others, found.others)).clip(1e-9)
    variance = alike**2 * found.bb - 4 * alike * a * found.ab + 4 * a**2 * found.aa
    variance = (variance / size - ((alike * found.b - 2 * a * found.a) / size) ** 2) / size
    due = (room - a**2 / b).clip(0)
    variance = variance.clip(0) + b**2 * due / met
    copies = alike * b - a**2 > np.maximum(limit * np.sqrt(variance), _EXCESS * room * b)
    copies &= 1 - size / met <= _DIFFERENCES * due
    return first[copies], second[copies]
