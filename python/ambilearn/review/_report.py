"""The report of a disambiguation: what changed, who said what, and why rows are in doubt."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.decomposition import TruncatedSVD
from sklearn.manifold import TSNE

from .._blocks.graphs import sum_to_one
from .._blocks.rows import as_csr, dense_rows, draw
from .._blocks.scaling import fit_scaler
from .._labels.reading import label_positions
from .._utils.threads import one_openmp_thread
from .._utils.types import Floats, Indices, is_sparse
from ..datasets import Dataset
from ..ops import nearest_neighbors
from ._answers import answers as answer_table
from ._answers import as_the_method_sees
from ._files import write
from ._pages import charts
from ._pages.frame import content, document, text
from ._rows import Rows, fitted_method, least_sure

_LEAST_EXPLAINED, _MOST_EXPLAINED = 20, 200
_NEIGHBORS = 5
_MAPPED_ROWS = 1000
_MAPPED_COMPONENTS = 30


def write_report(
    path: str | os.PathLike[str], model: Any, data: Dataset, answers: pd.DataFrame | None = None
) -> None:
    """Write the page of ``ambilearn disambiguate --report``: one file, which needs no network.

    It shows the classes before and after, the confusions, the sources, a map of the rows, and the
    nearest neighbours of each doubtful row.

    Parameters
    ----------
    path : path-like
    model : partial-label or votes estimator, or a pipeline around one, fitted to all of `data`
    data : Dataset
    answers : DataFrame, optional
        The table of `answers`, if you have corrected it.
    """
    shown = Rows(data, fitted_method(model))
    table = answer_table(model) if answers is None else answers.reset_index(drop=True)
    labels = label_positions(table["label"].to_numpy(), shown.method.classes_)
    if len(labels) != len(shown.ids) or (labels < 0).any():
        raise ValueError("answers must give one of the model's classes for every row of data.")
    doubts = table["doubt"].to_numpy() if "doubt" in table else np.zeros(len(table))
    doubtful = _doubtful(shown, table["confidence"].to_numpy(), doubts)
    shares, chosen = sum_to_one(shown.given), labels[:, None] == np.arange(len(shown.classes))

    sections = [
        ("Classes before and after", f"Before, a row is shared out among its {shown.heading}.",
         charts.class_counts(shown.classes, shares.sum(axis=0), chosen.sum(axis=0))),
        ("Confusions", "For each given label, where its rows went.",
         charts.confusions(shown.classes, shares.T @ chosen)),
    ]  # fmt: skip
    if hasattr(shown.method, "sources_"):
        note = "Estimated from agreement, so a mistake that most sources share cannot be seen."
        sections.append(("Sources", note, charts.sources(shown.method.sources_)))
    points = _points(model, data)
    if points is not None:
        note = "Rows with like features lie close. A ring marks a doubtful row, and leads to it."
        sections.append(("Map of the rows", note, _map(shown, points, labels, doubtful)))
    n_wrong = int((doubts > 0.5).sum())
    note = f"The {len(doubtful)} least sure rows, each with the rows whose features are nearest."
    sections.append(("Doubtful rows", note, _explanations(shown, points, table, labels, doubtful)))

    title = f"{type(shown.method).__name__} on {len(labels):,} rows"
    summary = f"Rows that look wrongly labelled: {n_wrong:,}. " if "doubt" in table else ""
    body = (
        f'<header style="position:static"><h1>{text(title)}</h1><p>{summary}Confidences rank the '
        "rows. They are not rates of being right: only an audit gives those.</p></header><main>"
    ) + "".join(
        f'<section class="card"><h2>{heading}</h2><p class="note">{note}</p>{part}</section>'
        for heading, note, part in sections
    )
    write(Path(path), document(title, body + "</main>").encode())


def _doubtful(shown: Rows, confidences: Floats, doubts: Floats) -> Indices:
    """Those that look wrongly labelled, then some of the least sure."""
    wrong, order = (
        np.argsort(-doubts, kind="stable")[: np.sum(doubts > 0.5)],
        least_sure(shown.method),
    )
    unsure = order[(confidences[order] < 1) & (doubts[order] <= 0.5)][:_LEAST_EXPLAINED]
    return np.concatenate([wrong[: _MOST_EXPLAINED - len(unsure)], unsure])


def _points(model: Any, data: Dataset) -> Any:
    """One scaled row for each sample; None if there is nothing to compare."""
    if not data.feature_names or np.shape(data.Y)[0] < 3:
        return None
    X = as_the_method_sees(model, data.X)
    if data.task.bags:
        X = np.vstack([np.asarray(bag.mean(axis=0)).ravel() for bag in X])
    X = as_csr(X) if is_sparse(X) else np.asarray(X, np.float64)
    points = fit_scaler(X, "auto", auto="sphere", keep_sparse=is_sparse(X)).transform(X)
    return points if np.any((points != points[np.zeros(X.shape[0], int)]).sum()) else None


def _map(shown: Rows, points: Any, labels: Indices, doubtful: Indices) -> str:
    rows = np.union1d(draw(len(labels), _MAPPED_ROWS, np.random.default_rng(0)), doubtful)
    part = points[rows]
    if min(part.shape) > _MAPPED_COMPONENTS:
        part = TruncatedSVD(_MAPPED_COMPONENTS, random_state=0).fit_transform(part)
    with one_openmp_thread():  # its sums depend on the threads, and its pool hangs after a fork
        perplexity = min(20, (len(rows) - 1) / 3)
        layout = TSNE(perplexity=perplexity, init="random", max_iter=400, angle=0.7, random_state=0)
        places = layout.fit_transform(dense_rows(part))
    tips = [f"{shown.ids[row]}: {shown.classes[labels[row]]}" for row in rows]
    links = [f"row-{row}" if row in doubtful else None for row in rows]
    sampled = f'<p class="note">A sample of {len(rows):,} rows.</p>' * (len(rows) < len(labels))
    return charts.scatter(places, labels[rows], shown.classes, tips, links) + sampled


def _explanations(
    shown: Rows, points: Any, table: pd.DataFrame, labels: Indices, doubtful: Indices
) -> str:
    near: Indices = np.empty((len(doubtful), 0), np.intp)
    if points is not None and len(doubtful):
        near = nearest_neighbors(points[doubtful], points, n_neighbors=_NEIGHBORS + 1).indices
    parts = []
    for place, (row, found) in enumerate(zip(doubtful, near, strict=True)):
        rows = np.append(row, found[found != row][:_NEIGHBORS])
        contents, entry = shown.content(rows).astype(object), table.iloc[row]
        lines = (
            [
                f"{text(str(shown.ids[other]))}{' <b>(this row)</b>' * bool(other == row)}",
                content(shown, contents.iloc[n], brief=True),
                text(shown.given_text(other)),
                text(shown.classes[labels[other]]),
            ]
            for n, other in enumerate(rows)
        )
        facts = f"{text(shown.classes[labels[row]])}, confidence {entry['confidence']:.2f}"
        if entry.get("doubt", 0) > 0.5:
            suggested = shown.named(np.array([entry["suggestion"]]))[0]
            facts += f"; doubt {entry['doubt']:.2f}, likeliest label {text(suggested)}"
        summary = f"<summary><b>{text(str(shown.ids[row]))}</b>: {facts}</summary>"
        listing = charts.table(["row", "content", shown.heading, "answer"], lines, "wide")
        opening = "<details open>" if place < 3 else "<details>"
        parts.append(f'{opening}{summary}<div id="row-{row}">{listing}</div></details>')
    return "".join(parts)
