"""The package's shape, and the promise that released programs keep working."""

import ast
import json
from importlib import import_module
from importlib.util import resolve_name
from pathlib import Path

import ambilearn
from tests.public_api import surface

PACKAGE = Path(ambilearn.__file__).parent


def test_every_released_name_argument_and_flag_is_still_there():
    released = json.loads((Path(__file__).parent / "released_api.json").read_text())
    current, broken = surface(), []
    for name, old in released.items():
        new = current.get(name)
        by_place = [key for key, kind in old.items() if kind.startswith("POSITIONAL")]
        if (
            new is None
            or list(new)[: len(by_place)] != by_place
            # A required parameter may gain a default; nothing else about it may change.
            or any(
                kind not in (new.get(key), new.get(key, "").partition(" =")[0])
                for key, kind in old.items()
            )
            or any(
                kind in ("POSITIONAL_OR_KEYWORD", "KEYWORD_ONLY")
                for key, kind in new.items()
                if key not in old
            )
        ):
            broken.append((name, old, new))
    assert not broken


def test_the_command_line_imports_public_names_only():
    private = []
    for path in (PACKAGE / "cli").glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level > 1:
                module = resolve_name("." * node.level + (node.module or ""), "ambilearn.cli")
                public = [] if "._" in module else [*import_module(module).__all__, "__version__"]
                private += [(path.name, module, n.name) for n in node.names if n.name not in public]
    assert not private


def test_few_private_modules_stand_loose():
    assert len(list(PACKAGE.glob("_[a-z]*.py"))) <= 3
