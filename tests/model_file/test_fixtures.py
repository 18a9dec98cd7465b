"""Files from earlier releases. If one fails, mend the loader: never replace the file."""

import numpy as np
import pytest

from ambilearn import load_model
from ambilearn._persistence import FORMAT_VERSION
from tests.model_file.make_fixtures import FIXTURES, answers, examples


@pytest.mark.parametrize(
    "path", sorted(FIXTURES.glob("*/*.model")), ids=lambda path: f"{path.parent.name}-{path.stem}"
)
def test_an_older_file_predicts_as_it_did(path):
    with np.load(path.with_suffix(".npz")) as expected:
        scores, labels = answers(path.stem, load_model(path), expected["rows"])
        np.testing.assert_allclose(scores, expected["scores"], rtol=1e-4, atol=1e-5)
        np.testing.assert_array_equal(labels, expected["labels"])


def test_every_method_has_a_fixture_of_the_current_format():
    present = {path.stem for path in (FIXTURES / f"v{FORMAT_VERSION}").glob("*.model")}
    assert {name for name, _ in examples()} <= present, "run tests.model_file.make_fixtures"
