import numpy as np
import pytest
from click.testing import CliRunner
from scipy.io import savemat

from ambilearn import experiment, partial
from bench.papers.__main__ import main
from tests.experiment.learners import wine


def test_a_supplied_data_set_is_tabulated_beside_the_published_figures(tmp_path):
    data, path = wine(), tmp_path / "own.mat"
    savemat(path, {"data": data.X, "partial_target": data.Y.T, "target": np.eye(3)[data.y_true].T})
    options = ["--only", "plsrd,cap-jipal,Soccer Player", "--soccer-player", str(path)]
    options += ["--folds", "2", "--jobs", "1", "--output", str(tmp_path)]
    result = CliRunner().invoke(
        main, ["real", "clapll", "others", *options], catch_exceptions=False
    )

    accuracy = experiment.evaluate(partial.PLSRD(), data, cv=2)["accuracy"]
    recovered = np.mean(partial.CLAPLL().fit(data.X, data.Y).transduction_ == data.y_true)
    assert f"| PLSRD | {accuracy.mean():.3f} ± {accuracy.std():.3f} (0.539) |" in result.stdout
    assert f"| CAP-JIPAL | {recovered:.3f} (0.679) |" in result.stdout
    assert "left out: Mirflickr, Yahoo! News." in result.stdout


@pytest.mark.usefixtures("data_folder")
def test_the_quick_mode_draws_the_figures(tmp_path):
    options = ["--quick", "--only", "plsrd,plknn,vehicle,msrcv2", "--jobs", "1"]
    arguments = ["generated", "sensitivity", *options, "--output", str(tmp_path)]
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    [counts] = [line for line in result.stdout.splitlines() if line.endswith("100.0% |")]
    assert sum(map(int, counts.split("|")[2].split("/"))) == 8
    assert len(list(tmp_path.glob("figure*.png"))) == 3
