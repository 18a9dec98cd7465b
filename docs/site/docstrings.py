"""Adapts the live objects' docstrings for mkdocstrings."""

import re
from typing import Any

import griffe


class AsMarkdown(griffe.Extension):
    def on_instance(self, *, obj: griffe.Object, **_: Any) -> None:
        if obj.is_attribute and "property" not in obj.labels:
            obj.docstring = None  # it is only the docstring of the value's type
        if obj.docstring:
            text = re.sub(r"(?m)::$", ":", obj.docstring.value)
            # The parser would take the first of several choices for the default.
            text = re.sub(r"(?m)^(\w+ : )\{", r"\1one of {", text)
            obj.docstring.value = re.sub(r"docs/([\w/-]+\.md)", r"[the guide](../\1)", text)
