"""`python docs/pictures/make_start.py`: draw the README's picture from a real fit."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.datasets import load_digits

from ambilearn.datasets import make_candidates
from ambilearn.partial import AutoPL

BLUE, ORANGE = "#1565c0", "#b45309"


def main() -> None:
    X, truth = load_digits(return_X_y=True)
    candidates = make_candidates(truth, p=1, r=2, random_state=0).to_numpy()
    model = AutoPL().fit(X, candidates)
    confidence = model.label_distributions_.max(axis=1)
    groups = [
        ("Sure answers", np.flatnonzero(confidence > 0.9)[:5], BLUE),
        ("Least sure: ask a person", confidence.argsort()[:3], ORANGE),
    ]

    figure = Figure(figsize=(8, 2.5))
    right = np.mean(model.transduction_ == truth)
    title = f"{len(X):,} digits have three candidate labels each. AutoPL gets {right:.1%} right."
    figure.text(0.5, 0.92, title, ha="center", size=12.5)
    for height, name in [(0.27, "given"), (0.14, "found"), (0.04, "confidence")]:
        figure.text(0.125, height, name, ha="right", size=11, color="0.35")
    left = 0.145
    for heading, rows, colour in groups:
        figure.text(left, 0.74, heading, size=11.5, color=colour, weight="bold")
        for row in rows:
            axes = figure.add_axes((left, 0.39, 0.09, 0.3), xticks=[], yticks=[])
            axes.imshow(X[row].reshape(8, 8), cmap="gray_r")
            given = "|".join(map(str, np.flatnonzero(candidates[row])))
            label, middle = str(model.transduction_[row]), left + 0.045
            figure.text(middle, 0.27, given, ha="center", size=12)
            figure.text(middle, 0.14, label, ha="center", size=14, color=colour, weight="bold")
            figure.text(middle, 0.04, f"{confidence[row]:.2f}", ha="center", size=11)
            left += 0.1
        left += 0.04
    figure.savefig(Path(__file__).with_name("start.png"), dpi=110)


if __name__ == "__main__":
    main()
