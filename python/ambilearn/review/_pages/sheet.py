"""The review sheet as a page. `sheet.js` keeps its answers and saves them."""

import hashlib
import json
import uuid
from typing import Any

import pandas as pd

from ..._utils.spreadsheet import to_csv
from ..._utils.types import Indices
from .._reading import PAGE_MARK
from .._rows import Rows
from .frame import asset, content, document, text

_KEYS = 9


def sheet_page(name: str, table: pd.DataFrame, shown: Rows, rows: Indices, random: bool) -> str:
    """`table` is the CSV that the page saves."""
    labels, gap = list(map(str, shown.classes)), uuid.uuid4().hex
    pieces = to_csv(table.assign(verified=gap)).split(gap)
    cells = [to_csv(pd.DataFrame({"x": [label]})).partition("\n")[2][:-1] for label in labels]
    fingerprint = hashlib.sha256(json.dumps([pieces, labels]).encode()).hexdigest()
    state = {"name": name, "key": fingerprint, "classes": labels, "pieces": pieces, "cells": cells}
    contents = shown.content(rows).astype(object)
    cards = (_card(shown, row, table.iloc[n], contents.iloc[n]) for n, row in enumerate(rows))
    advice = (
        "A random sample, for an audit. Answer from the top, and skip none."
        if random
        else "The least sure rows. Skip any that you cannot tell."
    )
    body = f"""
<header><div><h1>{text(name)}</h1><span id="progress" role="status"></span>
<button id="save">Save CSV</button></div>
<p>{advice} <kbd>1</kbd> to <kbd>9</kbd> answer, <kbd>/</kbd> another label,
<kbd>↑</kbd> <kbd>↓</kbd> move,
<kbd>Delete</kbd> clear, <kbd>S</kbd> save.</p><p id="notice" role="alert"></p></header>
<main data-state="{text(json.dumps(state))}">{"".join(cards)}</main>
<datalist id="classes">{"".join(f'<option value="{text(label)}">' for label in labels)}</datalist>
"""
    return document(f"Review: {name}", body, head=PAGE_MARK, script=asset("sheet.js"))


def _card(shown: Rows, row: int, entry: "pd.Series[Any]", features: "pd.Series[Any]") -> str:
    """With few classes, each has the same key in every row."""
    offered = list(range(len(shown.classes)))
    if len(offered) > _KEYS:
        likely = [str(entry[name]) for name in ("label", "suggestion") if name in entry]
        more = [place for place in offered if str(shown.classes[place]) in likely]
        offered = list(dict.fromkeys([*shown.offered(row)[: _KEYS - 2].tolist(), *more]))
    buttons = (
        f'<button data-class="{place}" class="{"given" if shown.given[row, place] else ""}" '
        f'tabindex="-1"><kbd>{key}</kbd> {text(shown.classes[place])}</button>'
        for key, place in enumerate(offered, 1)
    )
    facts = f"{shown.heading.capitalize()}: <b>{text(entry[shown.heading]) or 'none'}</b>"
    if "label" in entry:
        facts += f" · Model: {text(entry['label'])} ({entry['confidence']:.2f})"
        if entry.get("suggestion", entry["label"]) != entry["label"]:
            facts += f", but it suggests {text(entry['suggestion'])}"
    return f"""
<section class="card" tabindex="0"><h2>{text(str(entry["id"]))}</h2>{content(shown, features)}
<p>{facts}</p><p class="choices">{" ".join(buttons)}
<input list="classes" tabindex="-1" aria-label="Verified label" placeholder="another label"></p>
</section>"""
