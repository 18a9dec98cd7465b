"""Texts and images through the commands `fit` and `predict`. It needs the extra `embeddings`.

Each set uses its own split. `AutoVote`'s defaults were chosen with SemEval, TREC and LabelMe in
view, so those figures promise nothing for new data. On embeddings, the rival is scikit-learn's
logistic regression, fitted to the same vectors and to the majority's labels.

TREC and LabelMe have no target for the accuracy itself. It depends on knowing that the classes are
about equally common, which the votes do not show: TREC's rules give over half of the rows to a
class that has a fifth. The rival with balanced class weights is told so, and beats `AutoVote` on
TREC.
"""

import contextlib
import io
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

from ambilearn import load_model
from ambilearn.cli import main
from ambilearn.datasets._media import embedding

from ..data import data_path
from ..isolated import isolated
from ..timing import Result, race, speedup

SLOW = True
TEXT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
VOTES = {
    "semeval": "--text text",
    "trec": f"--text text --embedding {TEXT_MODEL}",
    "labelme": "--image image",
}
TIMED_TEXTS = 100


def run() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:
        yield Result("semeval, TF-IDF", "accuracy", vote_accuracy("semeval", folder), 0.79)
        yield from embedded("trec", "MiniLM", "text", TEXT_MODEL, folder)
        yield from embedded("labelme", "DINOv2", "image", embedding.DEFAULT_IMAGE_MODEL, folder)
        loads, _ = isolated(_network_calls, "labelme", folder)
        yield Result("labelme, a second run", "batches embedded", loads, at_most=0)
        yield from reuters(folder)


def vote_accuracy(name: str, folder: str) -> float:
    items, votes, test = _vote_files(name)
    answers = _fit_and_predict(folder, items, test, "--votes", str(votes), *VOTES[name].split())
    return float((answers["label"] == _read(test)["truth"]).mean())


def embedded(name: str, features: str, kind: str, model: str, folder: str) -> Iterator[Result]:
    subject, ours = f"{name}, {features}", vote_accuracy(name, folder)
    yield Result(subject, "accuracy", ours)

    items, votes, test = map(_read, paths := _vote_files(name))
    counts = pd.crosstab(votes["id"], votes["label"])
    majority = (counts + np.random.default_rng(0).random(counts.shape)).idxmax(axis=1)
    start = f"{paths[0].parent}{os.sep}" if kind == "image" else ""
    cells = [
        (start + rows[kind]).tolist() for rows in (items.set_index("id").loc[counts.index], test)
    ]
    X, new = map(embedding.Embedding.fit(kind, model, cells[0]).transform, cells)
    for rival, weights, least in ("logistic", None, 0), ("balanced logistic", "balanced", None):
        fitted = LogisticRegression(class_weight=weights, max_iter=1000).fit(X, majority)
        theirs, measure = fitted.score(new, test["truth"]), f"points ahead of {rival} regression"
        yield Result(subject, measure, 100 * (ours - theirs), least, detail=f"{theirs:.3f}")


def reuters(folder: str) -> Iterator[Result]:
    paths = [data_path(f"multilabel/reuters/{part}.csv.gz") for part in ("train", "test")]
    options = ("--task", "multilabel", "--labels", "tags", "--text", "text")
    answers, peak = isolated(_fit_and_predict, folder, *paths, *options)
    train, test = map(_read, paths)
    binarizer = MultiLabelBinarizer()
    known = binarizer.fit_transform(train["tags"].str.split("|"))
    truth, found = (
        binarizer.transform([filter(None, cell.split("|")) for cell in cells])
        for cells in (test["tags"], answers["label"])
    )
    svc = OneVsRestClassifier(LinearSVC(class_weight="balanced"))
    rival = make_pipeline(TfidfVectorizer(sublinear_tf=True), svc).fit(train["text"], known)
    ours, theirs = (
        f1_score(truth, Y, average="micro") for Y in (found, rival.predict(test["text"]))
    )
    path = Path(folder, "fitted.model")
    yield Result("reuters, TF-IDF", "micro-F1", ours, 0.88, detail=f"LinearSVC {theirs:.3f}")
    yield Result("reuters, TF-IDF", "GB at the peak", peak, at_most=1.5)
    yield Result("reuters, TF-IDF", "MB of model", path.stat().st_size / 1e6, at_most=50)

    model, texts = load_model(path), test["text"][:TIMED_TEXTS].tolist()
    seconds = race(
        ours=lambda: [model.predict([text]) for text in texts],
        LinearSVC=lambda: [rival.predict([text]) for text in texts],
    )
    each = {side: total / TIMED_TEXTS for side, total in seconds.items()}
    yield speedup("reuters, one text", each, "LinearSVC", 1)


def _vote_files(name: str) -> list[Path]:
    return [data_path(f"votes/{name}/{part}.csv") for part in ("items", "votes", "test")]


def _network_calls(name: str, folder: str) -> int:
    with mock.patch.object(embedding, "load_network", wraps=embedding.load_network) as spy:
        vote_accuracy(name, folder)
    return spy.call_count


def _fit_and_predict(folder: str, train: Path, test: Path, *options: str) -> pd.DataFrame:
    model, answers = (os.path.join(folder, name) for name in ("fitted.model", "answers.csv"))
    with contextlib.redirect_stdout(io.StringIO()):
        main(["fit", str(train), *options, "-o", model], standalone_mode=False)
        main(["predict", model, str(test), "-o", answers], standalone_mode=False)
    return _read(answers)


def _read(path: str | Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype=str, keep_default_na=False)
