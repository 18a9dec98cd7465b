"""Texts and images through the commands `fit` and `predict`. It needs the extra `embeddings`.

Each set uses its own split. `AutoVote`'s defaults were chosen with SemEval, TREC and LabelMe in
view, so those figures promise nothing for new data. The targets for TREC and LabelMe need the
assumption that the classes are about equally common, which `AutoVote` does not make: TREC's rules
give half of the rows to a class that has a fifth.
"""

import contextlib
import io
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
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
VOTES = {
    "semeval": ("TF-IDF", "--text text", 0.79),
    "trec": ("MiniLM", "--text text --embedding sentence-transformers/all-MiniLM-L6-v2", 0.71),
    "labelme": ("DINOv2", "--image image", 0.885),
}
TIMED_TEXTS = 100


def run() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:
        for name, (features, _, least) in VOTES.items():
            yield Result(f"{name}, {features}", "accuracy", vote_accuracy(name, folder), least)
        loads, _ = isolated(_network_calls, "labelme", folder)
        yield Result("labelme, a second run", "batches embedded", loads, at_most=0)
        yield from reuters(folder)


def vote_accuracy(name: str, folder: str) -> float:
    items, votes, test = (data_path(f"votes/{name}/{n}.csv") for n in ("items", "votes", "test"))
    answers = _fit_and_predict(folder, items, test, "--votes", str(votes), *VOTES[name][1].split())
    return float((answers["label"] == _read(test)["truth"]).mean())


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
