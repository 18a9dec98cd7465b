"""The stub against the built extension.

mypy's stubtest cannot read pybind11's signatures, which exist only in the docstrings.
"""

import ast
import re
from pathlib import Path

import pytest

from ambilearn.ops._runtime import core

STUB = ast.parse(Path(core.__file__).with_name("_core.pyi").read_text())
CLASSES = [node for node in STUB.body if isinstance(node, ast.ClassDef)]
SCOPES = [(core, STUB), *((getattr(core, node.name), node) for node in CLASSES)]
FUNCTIONS = [
    pytest.param(getattr(owner, node.name), node, id=f"{owner.__name__}.{node.name}")
    for owner, scope in SCOPES
    for node in scope.body
    if isinstance(node, ast.FunctionDef)
]


def kind(annotation):
    """What the two spellings of a type have in common."""
    if re.search("numpy|Floats|Indices|Mask|Array", annotation):
        return "array"
    if re.search("object", annotation):
        return "object"
    name = re.split(r"[ |]", annotation.removeprefix("Optional["))[0].rstrip("]")
    return name.rpartition(".")[2].removeprefix("Supports").lower()


def test_the_same_names():
    for owner, scope in SCOPES:
        declared = {node.target.id for node in scope.body if isinstance(node, ast.AnnAssign)}
        declared |= {node.name for node in scope.body if hasattr(node, "name")}
        built = {name for name in vars(owner) if not name.startswith("_")}
        assert declared - {"__init__"} == built
        assert owner.__doc__


@pytest.mark.parametrize(("function", "stub"), FUNCTIONS)
def test_the_same_arguments_and_results(function, stub):
    pattern = rf"^(?:\d+\. )?{stub.name}\((?!\*args)(.*)\) -> (.*)$"
    overloads = re.findall(pattern, function.__doc__, re.MULTILINE)
    assert overloads
    for arguments, result in overloads:
        _, *parts = re.split(r"(?:^|, )(\w+): ", arguments)
        assert parts[::2] == [argument.arg for argument in stub.args.args]
        for built, argument in zip(parts[1::2], stub.args.args, strict=True):
            if argument.arg != "self":
                assert kind(built) in map(kind, ast.unparse(argument.annotation).split(" | "))
        assert kind(result) == kind(ast.unparse(stub.returns))
    assert stub.name == "__init__" or function.__doc__.strip().endswith(".")
