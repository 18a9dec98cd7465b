"""A user's table, and the data set that follows from the roles of its columns.

Without options, these are found from the table:

- The labels: the one column that holds the separator, or is named `label`, `labels`, `candidates`,
  `class` or `target`. Failing that, the one column of lists.
- The ids: a column named `id`, an unnamed first column, or a DataFrame's own index.
- The layout: the header, a comma, semicolon or tab between cells, and a decimal comma. A thousands
  mark is never guessed. With `--header-row 0`, the columns are named 1, 2 and so on.
- The sheet: the visible one with the named columns, or else the fullest.
- Votes: if ids repeat, and a column such as `source`, `worker` or `annotator` says who voted.
- Bags: only in the layout of the Musk files, which have no header. That is a 0/1 label, then bag
  numbers that count up in runs of one label, then features. It needs at least four bags, averaging
  two rows or more.

Untidy tables are read as follows.

- A title above the header, blank rows, Excel's `sep=;` line, any line ending: passed over.
- A row of dashes below the header, a last row of totals, or a footnote: left out, with a warning.
- Blank, `NA`, `n/a`, `?`, `-`, `#DIV/0!` and the like among numbers: a blank feature cell.
- `Unknown`, `missing` and the like among numbers: a blank feature cell, with a warning that names
  the word.
- `12 kg`, `45%` or `1,234.5` among numbers: error naming the cell.
- Semicolons, and only numbers like `1.250` or `1,250`: read as decimals, with a warning.
- `007`, or 7 in the xlsx format `000`: text.
- Dates: text; turn them into numbers to use them as features.
- An xlsx formula: its stored result; an error if it has none.
- A CSV row with too many or too few cells: error naming the row.
- Quotes that do not enclose cells: in a TSV file they are ordinary characters, with a warning. In a
  CSV file they are an error, or a warning if they join whole rows.

Parquet, JSON Lines and DataFrames keep their types. Numbers and booleans are numbers. A `category`
column holds categories, and so does a text column of digits only, such as postal codes. Other text
is read as in a CSV file, with a warning if it turns out to hold numbers.

These signs of a leak are looked for.

- A text column with five or more values, and at least 90% as many values as rows: refused as a
  feature.
- A feature whose values are label names. Where labels are numbers, it must also have a header such
  as `truth`, or be a candidate in 95% of the labelled rows. Beside votes on three or more classes,
  clearly more often than by chance is enough: warning.
- A feature that numbers the rows: warning.
- Long runs of one ambiguous label set, without `--group`: warning.
"""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ..._labels.indicators import read_indicators
from ..._utils.types import Array
from ...base import Task
from .._dataset import Dataset, with_truth
from .._names import tidy
from .._notes import Notes, counted, quoted
from .._options import Options
from .._settling import for_samples, one_hot, settle_task
from .bags import gather_bags, unite_labels
from .feature_cells import read_features
from .grid import Grid
from .label_cells import read_label_names
from .leaks import check_columns_for_leaks, check_runs
from .long_votes import recognise_votes
from .media_cells import image_paths
from .roles import Roles, assign_roles
from .sources import read_grid
from .taxonomy import Taxonomy, read_taxonomy
from .truth_cells import add_truth, true_names
from .vote_cells import count_votes, find_ballots, names_voted_for

_LONGEST_FIXED_TEXT = 100


def read_table(source: Path | pd.DataFrame, options: Options, notes: Notes) -> Dataset:
    options.refuse("a table", "xml")
    grid = read_grid(source, options, notes)
    if _is_instance_list(grid, options):
        options = replace(options, labels="1", bag="2")
        notes.say("Each row is taken to be an instance: its bag's label, its bag, its features.")
    truth = options.truth
    if truth is not None and grid.header.find(str(truth)) is None and os.path.isfile(str(truth)):
        options = replace(options, truth=None, truth_table=truth)
    options = recognise_votes(grid, options, notes)
    roles = assign_roles(grid, options, notes)
    ballots = None
    if options.has_votes:
        options.refuse("votes", "bag", "label_columns")
        if roles.labels is not None or roles.vote_columns or options.votes is not None:
            ballots, grid = find_ballots(grid, roles, options, notes)
    bags = _keys(grid, roles.bag, "bag")
    if bags is None:
        options.refuse("a table without --bag", "bag_labels")
    task = _wanted_task(roles, options, bags=bags is not None)
    data = _features(grid, roles, source, options, notes)
    tree = Taxonomy()
    if ballots is not None:
        tree = _taxonomy(names_voted_for(ballots, options), options, notes)
        votes, data.Y, data.label_names = count_votes(ballots, len(data.Y), options, tree, notes)
        data.votes = votes if data.ids is None else votes.set_axis(pd.Index(data.ids))
    else:
        data.Y, data.label_names = _labels(grid, roles, bags, options, notes)
        if options.taxonomy is not None and data.label_names:
            tree = _taxonomy(data.label_names, options, notes)
            data.Y, data.label_names = tree.expand_columns(data.Y, data.label_names)
    if options.like is None:
        plain = sorted(set(roles.features) - {*roles.text, roles.image})
        check_columns_for_leaks(grid, plain, data.Y, data.label_names, options, notes)
        if roles.group is None and bags is None:
            check_runs(data.Y, notes)
    labelled = bool(data.label_names)
    if roles.truth is not None or options.truth_table is not None:
        true = true_names(grid, roles, bags, options, tree, notes)
        Y, names, y_true = add_truth(data.Y, data.label_names, true, options)
        data = replace(data, Y=Y if labelled else Y * np.nan, label_names=names)
        data = with_truth(data, y_true)
    if bags is not None:
        data = gather_bags(data, bags, grid)
    elif task is None and labelled:
        notes.say("The task is taken to be partial (one label is true); --task chooses another.")
    data = settle_task(data, task, notes if labelled else Notes(), stated=False)
    if data.y_true is not None and (unknown := int(np.isnan(data.y_true).sum())):
        notes.say(f"The truth is not known in {counted(unknown, 'row')}.")
    if data.task.label_sets and labelled and (unknown := int(np.isnan(data.Y).any(axis=1).sum())):
        notes.say(f"Labels are blank, and so unknown, in {counted(unknown, 'row')}.")
    return data


def _wanted_task(roles: Roles, options: Options, *, bags: bool) -> Task | None:
    """The task that the options ask for or imply."""
    needs_one = {
        "Votes are opinions about a row's one true label": options.has_votes,
        "--truth gives the one true label among candidates": (
            roles.truth is not None or options.truth_table is not None
        ),
        "--taxonomy makes candidates of a parent's leaves, which do not all apply": (
            options.taxonomy is not None
        ),
    }
    reason = next((reason for reason, applies in needs_one.items() if applies), None)
    if reason is None:
        return None if options.task is None else Task(options.task)
    like_votes = options.like is not None and options.like.task == Task.VOTES
    usual = Task.VOTES if options.has_votes or like_votes else Task.PARTIAL
    task = for_samples(Task(options.task or usual), bags=bags)
    if not task.ambiguous:
        raise ValueError(f"{reason}: use --task {usual}.")
    return task


def _features(
    grid: Grid, roles: Roles, source: Path | pd.DataFrame, options: Options, notes: Notes
) -> Dataset:
    """The data set without its labels."""
    like, media = options.like, dict(zip(roles.text, grid.texts(roles.text), strict=True))
    if roles.image is not None:
        folder = source.parent if isinstance(source, Path) else Path()
        media[roles.image] = image_paths(grid, roles.image, folder)
    if not media and not like:
        options.refuse("a table without --text or --image", "embedding")
    names = like.feature_names if like else [grid.header.names[c] for c in roles.features]
    name_of = dict(zip(roles.features, names, strict=True))
    return Dataset(
        read_features(grid, roles.features, media, options, notes),
        np.zeros((len(grid.numbers), 0), dtype=np.float32),
        feature_names=names,
        ids=None if roles.id is None else _compact(grid.text(roles.id)),
        groups=_keys(grid, roles.group, "group"),
        text=[name_of[column] for column in roles.text],
        image=None if roles.image is None else name_of[roles.image],
        embedding=like.embedding if like else options.embedding,
    )


def _taxonomy(names: list[str], options: Options, notes: Notes) -> Taxonomy:
    given = options.taxonomy
    return Taxonomy() if given is None else read_taxonomy(given, options, names, notes)


def _is_instance_list(grid: Grid, options: Options) -> bool:
    """The usual file of the Musk sets: no header, then a 0/1 label, a bag number and features."""
    named = (options.labels, options.label_columns, options.bag, options.id, options.group)
    width = len(grid.columns)
    if (
        grid.has_header
        or options.has_votes
        or width < 3
        or any(option is not None for option in named)
    ):
        return False
    if options.like and len(options.like.feature_names) != width - 2:
        return False
    labels, bags = grid.texts([0, 1])
    if set(labels) not in ({"0", "1"}, {"-1", "1"}) or not all(
        b.isdecimal() and len(b) < 19 for b in bags
    ):
        return False
    same_bag = bags[1:] == bags[:-1]
    numbers = [int(bag) for bag in [bags[0], *bags[1:][~same_bag]]]
    in_order = numbers[0] <= 1 and numbers == list(range(numbers[0], numbers[0] + len(numbers)))
    agree = (labels[1:] == labels[:-1])[same_bag].all()
    return bool(in_order and agree and 4 <= len(numbers) <= len(bags) / 2)


def _labels(
    grid: Grid, roles: Roles, bags: Array | None, options: Options, notes: Notes
) -> tuple[Array, list[str]]:
    task = None if options.task is None else Task(options.task)
    columns = roles.label_columns
    if (column := roles.labels) is not None:
        Y, names = read_label_names(
            grid.text(column), options, notes, lambda row: grid.place(row, column)
        )
    elif columns:
        cells = np.column_stack(grid.texts(columns))
        Y = read_indicators(
            cells, options.unlabelled, notes, lambda r, c: grid.place(r, columns[c])
        )
        names = [grid.header.names[column] for column in columns]
    else:
        return np.zeros((len(grid.numbers), 0), dtype=np.float32), []
    if bags is not None and options.bag_labels == "union":
        Y = unite_labels(Y, bags)
        if names in (["0", "1"], ["-1", "1"]) and task and task.one_label:
            Y[:, 0] = 1 - Y[:, 1]
        elif names in (["0", "1"], ["-1", "1"]) and not task:
            notes.warn(
                f"A bag with both kinds of instance has both labels, {quoted(names)}. If one "
                "positive instance makes its bag positive, pass --task multi-instance."
            )
    two_classes = (task and task.one_label) or (bags is not None and not (task and task.label_sets))
    if len(columns) == 1 and two_classes:
        return one_hot(np.nan_to_num(Y[:, 0], nan=-1).astype(np.intp), 2), ["0", "1"]
    return Y, names


def _compact(texts: Array) -> Array:
    """NumPy's own text type, unless one long text would make it pad all the others."""
    longest = max(map(len, texts.tolist()))
    return texts if longest > _LONGEST_FIXED_TEXT else texts.astype(f"U{max(longest, 1)}")


def _keys(grid: Grid, column: int | None, role: str) -> Array | None:
    if column is None:
        return None
    codes, texts = pd.factorize(grid.text(column))
    keys: Array = _compact(np.array([tidy(text) for text in texts], dtype=object))[codes]
    if (blank := keys == "").any():
        raise ValueError(
            f"{grid.place(int(blank.argmax()), column)} is blank, but every row needs its {role}. "
            "Unmerge any merged cells, and fill it in."
        )
    return keys
