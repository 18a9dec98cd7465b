"""`--image`, with the default pretrained model."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.cli.running import read_answers, run

pytestmark = pytest.mark.embeddings
DATA = "shots/items.csv --vote-columns ann,bob --image photo"


@pytest.fixture
def kinds():
    """Plain and noisy pictures, in a folder that is not the current one. Two have no vote."""
    from PIL import Image

    random, kinds = np.random.default_rng(0), np.array(["plain", "noisy"] * 6)
    Path("shots").mkdir()
    for number, kind in enumerate(kinds):
        pixels = 200 + number + np.zeros((32, 32, 3))
        pixels = random.integers(256, size=pixels.shape) if kind == "noisy" else pixels
        Image.fromarray(pixels.astype(np.uint8)).save(f"shots/p{number}.png")
    items = pd.DataFrame({"photo": [f"p{number}.png" for number in range(len(kinds))]})
    items.assign(ann=pd.Series(kinds[:10]), bob=pd.Series(kinds[:6])).to_csv(
        "shots/items.csv", index=False
    )
    return kinds.tolist()


def test_images_go_through_the_commands_and_are_embedded_once(kinds, monkeypatch):
    run(f"disambiguate {DATA} -o out.csv --report report.html")
    monkeypatch.setattr(
        "ambilearn.datasets._media.embedding.load_network",
        lambda *_: pytest.fail("every vector is in the cache"),
    )
    run(f"review {DATA} --rows 3 -o sheet.html")
    run(f"fit {DATA} -o m")
    run("predict m shots/items.csv -o new.csv")
    for path in "out.csv", "new.csv":
        assert read_answers(path)["label"].tolist() == kinds
    assert Path("sheet.html").read_text(encoding="utf-8").count('src="data:image/') == 3
    assert 'src="data:image/' in Path("report.html").read_text(encoding="utf-8")
    [embedding] = json.loads(run("info m --json").stdout)["embeddings"]
    assert embedding["column"] == "photo"


@pytest.mark.parametrize("content", [None, b"no picture"])
def test_a_missing_or_damaged_image_is_named(kinds, content):
    path = Path("shots/p4.png")
    path.unlink() if content is None else path.write_bytes(content)
    [message] = run(f"fit {DATA} -o m", status=2).stderr.splitlines()
    assert "4.png" in message
    assert "row" in message.lower()
    assert not Path("m").exists()


def test_an_unmarked_column_of_paths_names_the_flag(kinds):
    assert "--image" in run(f"info {DATA.removesuffix('--image photo')}", status=2).stderr
