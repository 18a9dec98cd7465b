"""What the sheet and the report share: the document, and a row's content."""

import base64
import hashlib
import html
from importlib.resources import files
from typing import Any

import pandas as pd

from ...datasets._media.images import thumbnail
from .._rows import Rows


def text(value: Any) -> str:
    """Any value as HTML text, which is safe in a quoted attribute too."""
    return html.escape(f"{value:.4g}" if isinstance(value, float) else str(value))


def asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def document(title: str, body: str, *, head: str = "", script: str = "") -> str:
    """The page's policy lets it fetch nothing, and run no script but ours."""
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; "
    policy += f"script-src 'sha256-{digest}'"
    return (
        f'<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">{head}\n'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{text(title)}</title><style>{asset('style.css')}</style></head>\n"
        f"<body>{body}{script and f'<script>{script}</script>'}</body></html>\n"
    )


def content(shown: Rows, row: "pd.Series[Any]", *, brief: bool = False) -> str:
    """A row's image, text and features. If `brief`, small and short."""
    parts = []
    if shown.data.image:
        jpeg = base64.b64encode(thumbnail(row[shown.data.image], 112 if brief else 320)).decode()
        parts.append(f'<img alt="The row\'s image" src="data:image/jpeg;base64,{jpeg}">')
    for name in shown.data.text:
        words = "" if pd.isna(row[name]) else str(row[name])
        words = words[:280] + "…" if brief and len(words) > 281 else words
        named = f"<b>{text(name)}</b> " if len(shown.data.text) > 1 else ""
        parts.append(f'<p class="words" dir="auto">{named}{text(words) or "<i>no text</i>"}</p>')
    features = row.iloc[len(shown.media) :][: 6 if brief else None]
    pairs = (
        f"<span><i>{text(n)}</i> {'' if pd.isna(v) else text(v)}</span>"
        for n, v in features.items()
    )
    return "".join(parts) + (f'<p class="features">{" ".join(pairs)}</p>' if len(features) else "")
