"""Text as TF-IDF, alone and beside other columns."""

import subprocess
import sys
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline

from ambilearn import load_model, save_model
from ambilearn.datasets import TableEncoder, load, make_candidates
from ambilearn.datasets._media.words import terms
from ambilearn.partial import SURE, AutoPL
from tests.model_file.test_refusals import Saved

TEXTS = ["The cat sat on the mat.", "A dog, a DOG and a cat", "3 birds sat", "the dog sat"]


def topics(y, random, signal=0.25):
    """Texts of 12 words, of which the share `signal` belongs to the row's class."""
    words = random.zipf(1.2, (len(y), 12)) % 600
    own = 1000 + 10 * y[:, None] + random.integers(10, size=words.shape)
    words = np.where(random.random(words.shape) < signal, own, words)
    return [" ".join(f"w{word}" for word in row) for row in words]


@pytest.mark.parametrize(("n_texts", "min_df"), [(30, 1), (250, 2)])
def test_weights_are_scikit_learns(n_texts, min_df):
    texts = topics(np.arange(n_texts + 20) % 3, np.random.default_rng(0))
    oracle = TfidfVectorizer(ngram_range=(1, 2), min_df=min_df, sublinear_tf=True)
    oracle.fit(texts[:n_texts])
    encoder = TableEncoder(text="body").fit(texts[:n_texts])
    assert list(encoder.get_feature_names_out()) == [
        f"body:{term}" for term in oracle.get_feature_names_out()
    ]
    rows = encoder.transform(texts)
    assert (rows.format, rows.indices.dtype) == ("csr", np.int32)
    np.testing.assert_allclose(rows.toarray(), oracle.transform(texts).toarray())


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("我爱北京。", ["我", "爱", "北", "京"]),
        ("新しいiPhone15を", ["新", "し", "い", "iphone15", "を"]),
        ("น้ำดี", ["น้ํ", "า", "ดี"]),
        ("हिन्दी भाषा।", ["हिन्दी", "भाषा"]),
        ("Cafe\u0301 STRAßE_x 👍", ["café", "strasse", "x", "👍"]),
    ],
)
def test_words_in_any_script(text, words):
    found = terms(text)
    assert found[: len(words)] == words
    assert found[len(words) :] == [f"{a} {b}" for a, b in pairwise(words)]


@given(st.text(st.characters(max_codepoint=127)))
def test_plain_letters_are_cut_alike_beside_others(text):
    assert terms(text) == terms(text + "\u00a0")


@given(st.lists(st.text(st.characters()) | st.none(), min_size=1, max_size=5))
def test_any_texts_have_length_one_or_no_words(texts):
    rows = TableEncoder(text="t").fit_transform(texts).toarray()
    expected = [bool(terms(text or "")) for text in texts]
    np.testing.assert_allclose(np.linalg.norm(rows, axis=1), expected)


@pytest.mark.parametrize("form", [list, tuple, np.array, pd.Series, lambda t: [[x] for x in t]])
def test_texts_need_no_frame(form):
    frame = pd.DataFrame({"body": TEXTS})
    encoder = TableEncoder(text="body").fit(frame)
    assert (encoder.transform(form(TEXTS)) != encoder.transform(frame)).nnz == 0


def test_a_column_that_is_blank_throughout():
    encoder = TableEncoder(text="body").fit(pd.DataFrame({"body": [np.nan, np.nan]}))
    assert encoder.transform(["words", " ", None]).toarray().tolist() == [[0], [0], [0]]


def test_bags_of_texts():
    bags = [pd.DataFrame({"body": part}) for part in (TEXTS[:1], TEXTS[1:])]
    encoder = TableEncoder(text="body").fit(bags)
    assert (encoder.transform(bags)[1] != encoder.transform(TEXTS[1:])).nnz == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"text": "title"}, "'title', but there is no such column"),
        ({"text": "body", "image": "body"}, "in text and image"),
        ({"embedding": "a/b"}, "for text columns, but there are none"),
        ({"text": "body", "embedding": "image=a/b"}, "for image columns, but there are none"),
    ],
)
def test_wrong_options(options, message):
    with pytest.raises(ValueError, match=message):
        TableEncoder(**options).fit(pd.DataFrame({"body": TEXTS}))


def test_one_string_is_not_taken_for_its_letters():
    with pytest.raises(ValueError, match="Put it in a list"):
        TableEncoder(text="body").fit(TEXTS).transform("a cat")


@pytest.fixture
def mixed():
    return pd.DataFrame({"body": TEXTS, "size": [1, 2, None, 9], "site": list("abab")})


def test_a_saved_model_is_small_and_answers_alike(mixed, tmp_path):
    mixed.loc[0, "body"] += " 北京 " + "x" * 1_000_000
    model = make_pipeline(TableEncoder(text="body"), SURE()).fit(mixed, np.eye(2)[[0, 1, 0, 1]])
    save_model(model, path := tmp_path / "text.model")
    assert path.stat().st_size < 30_000
    scores = load_model(path).decision_function(mixed)
    np.testing.assert_array_equal(scores, model.decision_function(mixed))


def test_a_new_file_is_read_like_the_encoders(mixed, tmp_path):
    encoder = TableEncoder(text="b*").fit(mixed)
    assert (encoder.text_columns_, encoder.image_columns_) == (["body"], [])
    (path := tmp_path / "new.csv").write_text("site,size,body\na,2,3\nb,4,\n")
    same = pd.DataFrame({"body": ["3", ""], "size": [2, 4], "site": ["a", "b"]})
    rows = encoder.transform(load(path, like=encoder).X)
    assert (rows != encoder.transform(same)).nnz == 0


@pytest.mark.parametrize(
    ("attribute", "value"),
    [
        ("medians_", np.array(1.0)),
        ("medians_", np.array(list("abc"))),
        ("medians_", np.full(3, np.nan)),
        ("categorical_", np.array([0, 0, 1])),
        ("categorical_", np.array([True, False, False])),
        ("categories_", [np.array("a")]),
        ("categories_", [np.array(["a", "a"])]),
        ("categories_", [np.array(["a", "b", "c"])]),
        ("feature_names_in_", np.array("body")),
        ("n_features_in_", 3.0),
        ("media_", {}),
        ("media_", {0: "words"}),
    ],
)
def test_a_damaged_encoder_is_refused(mixed, tmp_path, attribute, value):
    encoder = TableEncoder(text="body").fit(mixed)
    setattr(encoder, attribute, value)
    save_model(encoder, path := tmp_path / "damaged.model")
    with pytest.raises(ValueError, match="do not fit each other"):
        load_model(path)


@pytest.mark.parametrize(("field", "other"), [("lines", "idf"), ("idf", "lines")])
def test_a_damaged_vocabulary_is_refused(tmp_path, field, other):
    saved = Saved(tmp_path / "text.model", TableEncoder(text="body").fit(TEXTS))
    content, members = saved.parts()
    fields = content["model"]["estimator"][2]["media_"]["dict"][0][1]["state"][1]
    fields[field] = fields[other]
    with pytest.raises(ValueError, match="Vocabulary"):
        saved.load_parts(content, members)


@pytest.mark.parametrize("method", [AutoPL(random_state=0), SURE()], ids=["AutoPL", "SURE"])
@pytest.mark.parametrize("useful", ["body", "numbers"])
def test_a_useless_part_does_not_drown_the_other(method, useful):
    random, y = np.random.default_rng(0), np.arange(450) % 3
    numbers = random.normal(size=(450, 3)) + (3 * np.eye(3)[y] if useful == "numbers" else 0)
    table = pd.DataFrame(numbers * [1e-3, 1, 1e4] + 5, columns=list("abc"))
    table["body"] = topics(y, random, 0.3 if useful == "body" else 0)
    Y = make_candidates(y[:300], p=0.5, r=1, random_state=0)
    model = make_pipeline(TableEncoder(text="body"), method).fit(table[:300], Y)
    assert np.mean(model.predict(table[300:]) == y[300:]) > 0.88


def test_text_and_opening_a_model_import_no_pytorch(tmp_path):
    script = f"""if True:
        import sys, ambilearn, ambilearn.cli
        from ambilearn.datasets import TableEncoder
        from ambilearn.datasets._media.embedding import Embedding
        encoder = TableEncoder(text="body").fit(["a cat"])
        encoder.transform(["a dog"])
        encoder.media_ = {{0: Embedding("text", "a/b", "0" * 40, 8)}}
        ambilearn.save_model(encoder, {str(tmp_path / "m")!r})
        assert len(ambilearn.load_model({str(tmp_path / "m")!r}).get_feature_names_out()) == 8
        assert not {{"torch", "transformers", "huggingface_hub"}} & set(sys.modules)
    """
    subprocess.run([sys.executable, "-c", script], check=True)
