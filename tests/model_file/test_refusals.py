import hashlib
import io
import json
import pickle
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ambilearn import load_model, save_model
from ambilearn.miml import MIMLKNN, BagScaler
from ambilearn.partial import PLSRD
from tests.model_file.examples import data_for, fitted
from tests.model_file.make_fixtures import FIXTURES

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(["", "0", "3", "PLSRD", "Scaler"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["array", "dict", "state", "sparse", "estimator", "pipeline"]),
            inner,
            max_size=1,
        )
    ),
    max_leaves=5,
)


class Saved:
    """A saved model whose parts can be changed, and sealed again as the docs describe."""

    def __init__(self, path, model=None):
        save_model(model or fitted(PLSRD), path)
        self.path, self.bytes = path, path.read_bytes()

    def load(self, data):
        self.path.write_bytes(data)
        return load_model(self.path)

    def parts(self):
        with zipfile.ZipFile(io.BytesIO(self.bytes)) as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
        return json.loads(members.pop("model.json")), members

    def load_parts(self, content, members, compression=zipfile.ZIP_STORED):
        with zipfile.ZipFile(file := io.BytesIO(), "w", compression) as archive:
            text = content if isinstance(content, str) else json.dumps(content)
            for name, data in {"model.json": text, **members}.items():
                archive.writestr(name, data)
            archive.comment = bytes(64)
        body = file.getvalue()[:-64]
        return self.load(body + hashlib.sha256(body).hexdigest().encode())


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    return Saved(tmp_path_factory.mktemp("refusals") / "model")


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


@given(st.binary(max_size=300), st.sampled_from([b"", b"PK\x03\x04", b"PK\x05\x06"]))
def test_any_bytes_are_refused(saved, data, start):
    with pytest.raises(ValueError, match="not an ambilearn model file"):
        saved.load(start + data)


@settings(max_examples=150)
@given(st.data())
def test_any_truncation_or_changed_byte_is_refused(saved, data):
    size = len(saved.bytes)
    place = data.draw(st.integers(0, size - 1) | st.integers(size - 900, size - 1))
    changed = bytearray(saved.bytes)
    changed[place] ^= data.draw(st.integers(1, 255))
    for damaged in (saved.bytes[:place], changed, saved.bytes + changed[place:]):
        with pytest.raises(ValueError, match="damaged"):
            saved.load(damaged)


@settings(max_examples=150)
@given(st.data(), JSON)
def test_any_sealed_content_gives_a_model_or_a_value_error(saved, data, value):
    def slots(tree):
        if isinstance(tree, dict | list):
            for key in tree if isinstance(tree, dict) else range(len(tree)):
                yield tree, key
                yield from slots(tree[key])

    content, members = saved.parts()
    owner, key = data.draw(st.sampled_from(list(slots(content))))
    owner[key] = value
    with suppress(ValueError):
        assert hasattr(saved.load_parts(content, members), "get_params")


def test_a_parameter_added_since_takes_its_default(saved, tmp_path):
    bags, Y = data_for("miml")
    model = MIMLKNN(n_neighbors=1).fit(bags, Y)  # prediction reads this parameter
    other = Saved(tmp_path / "model", model)
    content, members = other.parts()
    del content["model"]["estimator"][1]["n_neighbors"]
    found = other.load_parts(content, members).decision_function(bags)
    assert not np.array_equal(found, model.decision_function(bags))
    np.testing.assert_array_equal(found, model.set_params(n_neighbors=10).decision_function(bags))


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("model_", ..., "PLSRD.model_ is absent, but must be KernelModel"),
        ("classes_", "cat", "PLSRD.classes_ is text, but must be array"),
        ("depth_", 3, "'depth_' is not a fitted attribute of PLSRD"),
        ("n_features_in_", 10**9, "features or its classes do not fit"),
    ],
)
def test_attributes_must_be_as_declared(saved, name, value, message):
    content, members = saved.parts()
    attributes = content["model"]["estimator"][2]
    attributes[name] = value
    if value is ...:
        del attributes[name]
    with pytest.raises(ValueError, match=message):
        saved.load_parts(content, members)


def test_parts_that_do_not_fit_each_other_are_refused_on_loading(saved):
    content, members = saved.parts()
    name = content["model"]["estimator"][2]["classes_"]["array"]
    with pytest.raises(ValueError, match="does not hold a valid model"):
        saved.load_parts(content, members | {f"{name}.npy": npy(np.array(["a", "b"]))})


def test_attributes_that_a_user_added_to_a_format_1_model_are_kept(saved):
    with zipfile.ZipFile(FIXTURES / "v1" / "plsrd.model") as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    content = json.loads(members.pop("model.json"))
    content["model"]["estimator"][2]["trained_by_"] = "nightly job"
    assert saved.load_parts(content, members).trained_by_ == "nightly job"


def test_a_newer_file_asks_for_an_upgrade(saved):
    content, members = saved.parts()
    with pytest.raises(ValueError, match=r"version 99, newer .* Upgrade"):
        saved.load_parts(content | {"version": 99}, members)
    content["model"]["estimator"][1]["depth"] = 3
    with pytest.raises(ValueError, match=r"'depth'.*9\.0\.0.*upgrade"):
        saved.load_parts(content | {"release": "9.0.0"}, members)


def test_only_ambilearns_classes_and_fitted_attributes_can_be_named(saved):
    content, members = saved.parts()
    with pytest.raises(ValueError, match="no class 'SVC'"):
        saved.load_parts(content | {"model": {"estimator": ["SVC", {}, {}, {}]}}, members)
    for name in ("predict", "__class__", "_decide"):
        with pytest.raises(ValueError, match="not a fitted attribute"):
            saved.load_parts(
                content | {"model": {"estimator": ["PLSRD", {}, {}, {name: 1}]}}, members
            )


def test_pickles_are_not_opened(saved):
    content, members = saved.parts()
    with pytest.raises(ValueError, match="type object"):
        saved.load_parts(content, members | {"0.npy": npy(np.array([{}]))})
    with pytest.raises(ValueError, match="not an ambilearn model file"):
        saved.load(pickle.dumps(fitted(PLSRD)))


@pytest.mark.parametrize("shape", [(10**15,), (0, 10**15), (-1, -1)])
def test_an_absurd_size_is_refused_before_it_is_allocated(saved, shape):
    content, members = saved.parts()
    header = {"descr": "<f8", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file := io.BytesIO(), header)
    with pytest.raises(ValueError, match="claims the shape"):
        saved.load_parts(content, members | {"0.npy": file.getvalue()})


def test_compression_and_endless_nesting_are_refused(saved):
    with pytest.raises(ValueError, match="compressed"):
        saved.load_parts(*saved.parts(), zipfile.ZIP_DEFLATED)
    with pytest.raises(ValueError, match="damaged"):
        saved.load_parts("[" * 200_000, {})


def test_indices_and_shapes_are_checked(saved):
    content, members = saved.parts()
    attributes = content["model"]["estimator"][2]
    _, indices, offsets = (f"{name}.npy" for name in attributes["graph_"]["sparse"][2])
    beyond = np.load(io.BytesIO(members[indices])) + 36
    backwards = np.zeros_like(np.load(io.BytesIO(members[offsets])))
    backwards[1] = 10**6
    scaler = next(v for v in attributes["scaler_"]["state"][1].values() if isinstance(v, dict))
    for name, array, message in [
        (indices, beyond, "must be <"),
        (offsets, backwards, "invalid indices"),
        (f"{scaler['array']}.npy", np.ones(99), "does not fit"),
    ]:
        with pytest.raises(ValueError, match=message):
            saved.load_parts(content, members | {name: npy(array)})


def test_a_damaged_bag_scaler_is_refused_on_loading(tmp_path):
    saved = Saved(tmp_path / "model", BagScaler().fit(data_for("miml")[0]))
    content, members = saved.parts()
    name = content["model"]["estimator"][2]["scaler_"]["state"][1]["offset"]["array"]
    with pytest.raises(ValueError, match="does not hold a valid model"):
        saved.load_parts(content, members | {f"{name}.npy": npy(np.array(["a", "b", "c"]))})
