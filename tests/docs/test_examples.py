"""The code in the README and the docs runs, page by page, in an empty folder.

A `python` block is executed. In an `sh` block, each `ambilearn ...` line is run. A `console` block
holds commands that need the reader's own files or hosts; only their options are checked.
Python that needs the reader's own files goes in a `py` block, which is only compiled.
"""

import re
import runpy
import shlex
import sys
from functools import partial
from pathlib import Path
from types import ModuleType

import pytest
from markdown_it import MarkdownIt

from ambilearn.cli import main
from tests.cli.running import run

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/**/*.md")])
EMBEDDING_PAGES = [ROOT / "docs/tutorials/images.md"]


def each_page(test, marked=()):
    cases = [pytest.param(p, marks=[pytest.mark.embeddings] * (p in marked)) for p in PAGES]
    return pytest.mark.parametrize("page", cases, ids=lambda p: str(p.relative_to(ROOT)))(test)


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def commands(block):
    for line in block.content.replace("\\\n", " ").splitlines():
        if line.startswith("ambilearn "):
            yield shlex.split(line, comments=True)[1:]


@partial(each_page, marked=EMBEDDING_PAGES)
def test_the_code_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "example", ModuleType("example"))  # so that its classes pickle
    names = vars(sys.modules["example"])
    for block in tokens(page):
        if block.info == "python":
            source = "\n" * (block.map[0] + 1) + block.content  # errors show the page's line
            exec(compile(source, str(page), "exec"), names)
        elif block.info == "py":
            compile(block.content, str(page), "exec")
        elif block.info == "sh":
            for words in commands(block):
                run(shlex.join(words))
        elif block.info == "console":
            for command, *words in commands(block):
                known = {flag for option in main.commands[command].params for flag in option.opts}
                assert {word for word in words if word.startswith("--")} <= known | {"--help"}


def anchors(page):
    parsed = tokens(page)
    titles = [parsed[n + 1].content for n, t in enumerate(parsed) if t.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


@each_page
def test_links_lead_somewhere(page):
    inline = [child for token in tokens(page) for child in token.children or []]
    for link in filter(None, (child.attrGet("href") or child.attrGet("src") for child in inline)):
        if "://" not in link:
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            assert target.exists(), link
            assert not anchor or anchor in anchors(target), link


def test_the_api_reference_is_current():
    script = runpy.run_path(str(ROOT / "docs" / "make_api.py"))
    current = script["page"]() == script["PAGE"].read_text(encoding="utf-8")
    assert current, "run: python docs/make_api.py"
