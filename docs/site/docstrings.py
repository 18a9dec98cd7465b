"""Adapts the live objects' docstrings for mkdocstrings."""

import re
from typing import Any

import griffe


class AsMarkdown(griffe.Extension):
    """Markdown has no `::` before an indented formula."""

    def on_instance(self, *, obj: griffe.Object, **_: Any) -> None:
        if obj.docstring:
            obj.docstring.value = re.sub(r"(?m)::$", ":", obj.docstring.value)
