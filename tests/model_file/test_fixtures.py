"""Files from earlier releases. If one fails, mend the loader: never replace the file."""

import copy
import json
import zipfile

import numpy as np
import pytest

from ambilearn import load_model, save_model
from ambilearn._persistence import FORMAT_VERSION
from ambilearn._persistence.schema import describe
from ambilearn._persistence.upgrades import upgrade
from tests.model_file.make_fixtures import FIXTURES, answers, examples, other_outputs, vote_outputs


@pytest.mark.parametrize(
    "path", sorted(FIXTURES.glob("*/*.model")), ids=lambda path: f"{path.parent.name}-{path.stem}"
)
def test_an_older_file_predicts_as_it_did(path):
    with np.load(path.with_suffix(".npz")) as expected:
        scores, labels = answers(path.stem, load_model(path), expected["rows"])
        np.testing.assert_allclose(scores, expected["scores"], rtol=1e-4, atol=1e-5)
        np.testing.assert_array_equal(labels, expected["labels"])


@pytest.mark.parametrize(
    "path", sorted(FIXTURES.glob("*/*.*.npz")), ids=lambda path: f"{path.parent.name}-{path.name}"
)
def test_an_older_file_gives_its_other_outputs_as_it_did(path):
    name, kind, _ = path.name.split(".")
    outputs = {"more": other_outputs, "votes": vote_outputs}[kind]
    with np.load(path) as expected, np.load(path.with_name(f"{name}.npz")) as inputs:
        found = outputs(name, load_model(path.with_name(f"{name}.model")), inputs["rows"])
        for output, values in expected.items():
            if values.dtype.kind == "f":
                np.testing.assert_allclose(found[output], values, rtol=1e-4, atol=1e-5)
            else:
                np.testing.assert_array_equal(found[output], values)


def test_every_method_has_a_fixture_of_the_current_format():
    present = {path.stem for path in (FIXTURES / f"v{FORMAT_VERSION}").glob("*.model")}
    assert {name for name, _ in examples()} <= present, "run tests.model_file.make_fixtures"


def test_the_schema_changes_only_with_the_format_version():
    snapshot = json.loads((FIXTURES / f"v{FORMAT_VERSION}" / "schema.json").read_text())
    assert describe() == snapshot, "raise FORMAT_VERSION, add an upgrade, and make new fixtures"


@pytest.mark.parametrize(
    "path",
    sorted(FIXTURES.glob("v[12]/*.model")),
    ids=lambda path: f"{path.parent.name}-{path.stem}",
)
def test_an_upgrade_is_pure_and_its_model_can_be_saved_again(path, tmp_path):
    with zipfile.ZipFile(path) as archive:
        content = json.loads(archive.read("model.json"))
    before = copy.deepcopy(content)
    assert upgrade(content)["version"] == FORMAT_VERSION
    assert content == before
    save_model(load_model(path), tmp_path / "again")
    with np.load(path.with_suffix(".npz")) as expected:
        _, labels = answers(path.stem, load_model(tmp_path / "again"), expected["rows"])
        np.testing.assert_array_equal(labels, expected["labels"])
