"""The search, on a sample of the rows, for each space's kernel; and which of them to keep."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from ..._utils.memory import require_memory
from ..._utils.progress import Report, stage
from ..._utils.types import Array, Floats, Indices
from ...ops._jobs import side_by_side
from ...ops._runtime import thread_count
from ..members.member import EXACT_ROWS, Member, Plan, Setting
from .blend import select_members

# What a member must add to the mean log likelihood to be fitted to a table that was sampled, and
# to one of more than EXACT_ROWS rows, which gets at most two members.
_PRICE, _LARGE_PRICE = 0.005, 0.02

Found = TypeVar("Found")


class Search(NamedTuple):
    """A member's best setting, and its held-out scores of these `rows` of the member's sample."""

    member: Member
    setting: Setting
    scores: Floats
    rows: Indices


def search_members(
    members: Sequence[Member], search: Callable[[Member], Found], report: Report
) -> list[Found]:
    """Return `search` of each member.

    Whole searches share the threads better than their small factorisations do. Those that would
    leave a thread idle come last, each on all threads.
    """
    shared = len(members) // thread_count() * thread_count() or len(members)
    done, size = stage(report, 0, shared / len(members)), len(members[0].sample)
    searches = side_by_side(search, members[:shared], job_bytes=12 * size**2, report=done)
    for member in members[shared:]:
        searches.append(search(member))
        report(len(searches) / len(members))
    return searches


def keep_useful(
    searches: Sequence[Search], likelihoods: Array, plan: Plan, *, dear: bool = False
) -> tuple[list[Search], Floats]:
    """Return the members that are worth a fit to all rows, and their weights.

    `likelihoods` is rows x classes, for the members' sample. `dear` members have the price that
    they would have in a large table.
    """
    n_rows, large = len(plan.order), dear or len(plan.order) > EXACT_ROWS
    price = _LARGE_PRICE if large else _PRICE if len(likelihoods) < n_rows else 0.0
    scores = np.array([search.scores for search in searches])
    weights = select_members(
        scores, likelihoods[searches[0].rows], price, 2 if large else len(scores)
    )
    kept = [search for search, weight in zip(searches, weights, strict=True) if weight]
    if plan.n_landmarks is None:
        job = f"Holding {len(kept)} exact kernel matrices of {n_rows:,} rows"
        require_memory(4 * len(kept) * n_rows**2, job, 'Use mode="approximate".')
    return kept, weights[weights > 0]
