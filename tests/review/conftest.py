import shutil
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from ambilearn import datasets, partial

NAMES = ["=1+1", "<b>x</b>", 'a,"b"', "麻雀"]
TEXTS = [
    "</script><script>window.ran = 1</script>",
    '<img src=x onerror="window.ran = 1">',
    "=SUM(A1)\nline two",
]


@pytest.fixture(scope="session")
def birds():
    """Four clear classes with awkward names, ids with zeros, and one wrong label."""
    random = np.random.default_rng(0)
    truth = np.arange(60) % 4
    X = pd.DataFrame(
        random.normal(size=(60, 4)) + 9 * np.eye(4)[truth], columns=["label", "<i>", "c", "d"]
    )
    Y = datasets.make_candidates(np.array(NAMES)[truth], p=0.5, r=1, random_state=0)
    Y.iloc[7] = Y.columns == NAMES[0]
    model = partial.AutoPL().fit(X, Y)
    notes = [TEXTS[row % 3] for row in range(60)]
    ids = np.array([f"{row:03}" for row in range(60)])
    data = datasets.Dataset(X.assign(note=notes), Y, ids=ids, text=["note"])
    return SimpleNamespace(
        model=model,
        data=data,
        numbers=datasets.Dataset(X, Y, ids=ids),
        truth=np.array(NAMES)[truth],
    )


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    with api.sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium)
        yield launched
        launched.close()


@pytest.fixture
def page(browser):
    """A tab with no network, which fails the test if a page asks for any, or reports an error."""
    context, faults = browser.new_context(offline=True), []
    tab = context.new_page()
    tab.on("pageerror", lambda error: faults.append(error))
    tab.on("console", lambda line: line.type == "error" and faults.append(line.text))
    tab.on(
        "request",
        lambda call: call.url.startswith(("file:", "data:", "blob:")) or faults.append(call.url),
    )
    yield tab
    context.close()
    assert not faults
