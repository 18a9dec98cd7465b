"""`python docs/make_api.py`: write docs/api.md from the public names and their docstrings."""

import inspect
from collections.abc import Iterator, Mapping
from enum import EnumType
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import ambilearn

PAGE = Path(__file__).with_name("api.md")
MODULES = [
    "partial",
    "multilabel",
    "miml",
    "votes",
    "datasets",
    "metrics",
    "experiment",
    "review",
    "base",
    "testing",
    "ops",
]
INTRODUCTION = """\
# API reference

These are all the public names. `help(name)` gives each one's parameters, shapes and an example.
`python docs/make_api.py` writes this page from the code.

Every estimator works with no arguments on unscaled data, and with scikit-learn's `clone`,
`Pipeline` and `GridSearchCV`. `X` is an array, a sparse matrix or a DataFrame; bags are a sequence
of (instances x features) arrays. Labels are a rows x labels matrix (0/1, boolean or -1/+1; a
DataFrame's columns become `classes_`) or a sequence of sets.
"""


def page() -> str:
    modules = [ambilearn, *(import_module(f"ambilearn.{name}") for name in MODULES)]
    return "\n".join([INTRODUCTION, *(line for module in modules for line in _section(module))])


def _section(module: ModuleType) -> Iterator[str]:
    members = {name: getattr(module, name) for name in module.__all__}
    yield from (f"## `{module.__name__}`", "", _summary(module), "")
    yield from ("| Name | Purpose |", "| --- | --- |")
    for name, member in members.items():
        if isinstance(member, frozenset):
            yield f"| `{name}` | The set of {', '.join(f'`{item}`' for item in sorted(member))}. |"
        elif isinstance(member, Mapping):
            yield f"| `{name}` | By name: {', '.join(f'`{key}`' for key in member)}. |"
        elif not isinstance(member, ModuleType):
            purpose = _summary(member) + _offers(member)
            yield f"| **`{name}`**`{_signature(member)}` | {purpose} |"
    yield ""


def _summary(member: Any) -> str:
    first = (inspect.getdoc(member) or "").partition("\n\n")[0]
    return " ".join(first.split()).replace("``", "`").replace("|", r"\|")


def _signature(member: Any) -> str:
    if isinstance(member, type) and issubclass(member, Warning):
        return "(message)"
    if isinstance(member, EnumType):  # its signature differs between Pythons
        return "(value)"
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(member).parameters.values()
        if not parameter.name.startswith("_")
    ]
    return str(inspect.Signature(parameters)).replace("<factory>", "...").replace("|", r"\|")


def _offers(member: Any) -> str:
    """The methods and properties that ambilearn itself gives a class."""
    if not isinstance(member, type):
        return ""
    holder = member() if hasattr(member, "get_params") else member  # some depend on the parameters
    names = {
        name
        for base in member.__mro__
        if base.__module__.startswith("ambilearn.")
        for name, value in vars(base).items()
        if hasattr(value, "__get__") and not name.startswith(("_", "set_"))
    }
    listed = ", ".join(f"`{name}`" for name in sorted(names) if hasattr(holder, name))
    return f" Has {listed}." if listed else ""


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
