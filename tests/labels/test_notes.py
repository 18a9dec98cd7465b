"""Messages as data: their wording for each reader, and what the package's source must keep to."""

import ast
import pickle
import re
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import ambilearn
from ambilearn._labels.reading import read_candidates
from ambilearn._labels.votes import read_votes
from ambilearn._utils.note import Note, Place
from ambilearn._utils.relay import Relay
from ambilearn.datasets import DataWarning, encode_labels, load

PACKAGE = Path(ambilearn.__file__).parent
SOURCES = {
    path.relative_to(PACKAGE).as_posix(): ast.parse(path.read_text(encoding="utf-8"))
    for path in PACKAGE.rglob("*.py")
}


def calls(tree, name):
    found = (node for node in ast.walk(tree) if isinstance(node, ast.Call))
    return [node for node in found if re.fullmatch(name, ast.unparse(node.func))]


def is_literal(node, scopes):
    """Whether it is made of literal texts alone. `scopes` define its names, the innermost first."""
    if isinstance(node, ast.IfExp):
        return is_literal(node.body, scopes) and is_literal(node.orelse, scopes)
    if isinstance(node, ast.BinOp):
        return is_literal(node.left, scopes) and is_literal(node.right, scopes)
    if isinstance(node, ast.Name):
        values = next(filter(None, (list(values_of(node.id, scope)) for scope in scopes)), [])
        return bool(values) and all(is_literal(value, scopes) for value in values)
    return isinstance(node, ast.Constant)


def values_of(name, scope):
    for node in scope.body if isinstance(scope, ast.Module) else ast.walk(scope):
        if isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            if name in map(ast.unparse, targets):
                yield node.value
        elif isinstance(node, ast.arg) and ast.unparse(node) == f"{name}: LiteralString":
            yield ast.Constant("")  # a helper that hands on its caller's template


def test_no_template_holds_data():
    """Braces in a label would otherwise be read as a field. mypy does not check `LiteralString`."""
    faults, count = [], 0
    for path, tree in SOURCES.items():
        functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
        for call in calls(tree, r"Note|refusal|(?!warnings\.).*\.(say|warn)"):
            around = [one for one in functions if one.lineno <= call.lineno <= one.end_lineno]
            count += 1
            if not is_literal(call.args[1], [*reversed(around), tree]):
                faults.append((path, call.lineno))
    assert count > 100
    assert not faults


def test_only_the_command_line_and_notes_name_flags():
    """Any other text would show a flag to a user of Python."""
    found = []
    for path, tree in SOURCES.items():
        docstrings = [node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)]
        allowed = {node for node in docstrings if isinstance(node, ast.Constant)}
        allowed.update(node for call in calls(tree, r"Option(\.named)?") for node in ast.walk(call))
        found += [
            (path, node.lineno)
            for node in ast.walk(tree)
            if isinstance(node, ast.Constant) and node not in allowed
            if re.search(r"(?<![-\w{(])--[a-z]{2}", str(node.value)) and not path.startswith("cli/")
        ]
    assert not found


def test_options_are_spelt_for_each_reader():
    inner = Note("inner", "{--header-row 0}, {--match-case True}, {--task votes}, {--sep}")
    note = Note("outer", "{label}: {inner}", label="{--id}", inner=inner)
    assert note == "{--id}: header_row=0, match_case=True, task='votes', sep="
    assert note.with_flags() == "{--id}: --header-row 0, --match-case, --task votes, --sep"


def test_a_note_keeps_its_data_in_a_pickled_error():
    note = Note("code", "{place} has {count}: {--id}.", Place(3), count=2).within("a.csv")
    again = Note.of(pickle.loads(pickle.dumps(ValueError(note))))
    assert (again.code, again.place.row, again.details) == ("code", 3, {"count": 2})
    assert again.with_flags() == "a.csv: Row 3 has 2: --id."


def test_sources_are_added_once_and_control_characters_are_escaped():
    note = Note("code", "{name}", name="\x1b[2J").under("y").under("y")
    assert note.under(Note("side", "{--votes}")).with_flags() == "--votes: y: \\x1b[2J"
    assert Note.of(ValueError("two\nlines\x07")) == "two\nlines\\x07"


def test_a_row_moves_without_a_change_to_the_data_in_the_text():
    with pytest.raises(ValueError, match="Row 1 of labels has the mapping") as caught:
        encode_labels(["a", "{'Row 1': 1}"])
    note = Note.of(caught.value)
    moved = note.at(replace(note.place, row=70, source="part 3"))
    assert moved.startswith("part 3: Row 70 of labels has the mapping \"{'Row 1': 1}\"")


@pytest.mark.parametrize(
    ("read", "remedy"),
    [
        (lambda y: load(pd.DataFrame({"x": [0.5, 3, 2], "label": y})), "pass unlabelled='?'."),
        (encode_labels, "pass unlabelled='?'."),
        (lambda y: read_candidates(y, 3), "pass unlabelled='?' to datasets.encode_labels."),
        (read_votes, "write None for no vote."),
    ],
)
def test_a_remedy_names_what_its_caller_has(read, remedy):
    with pytest.warns(DataWarning, match=re.escape(remedy) + "$") as caught:
        read(["a", "?", "b"])
    assert Note.of(caught[0].message).with_flags().endswith("pass --unlabelled '?'.")


def test_encode_labels_names_no_argument_of_load():
    frame = pd.DataFrame({"p": ["ash", "elm"], "q": ["elm", "elm"]})
    with pytest.raises(ValueError, match=r"use votes\.AutoVote"):
        encode_labels(frame, unlabelled="?")
    with pytest.raises(ValueError, match="use that column alone"):
        encode_labels(frame[["p"]], unlabelled="?")
    assert list(encode_labels(frame["p"], unlabelled="?")) == ["ash", "elm"]


def test_warnings_of_one_code_are_relayed_from_the_first_part_alone():
    def blank(count):
        return DataWarning(Note("blank", "{count} blank: pass {--id}.", count=count))

    relay = Relay()
    heard = [("a", blank(1)), ("b", blank(20)), ("b", UserWarning("x")), ("c", UserWarning("y"))]
    with pytest.warns(UserWarning, match=": ") as caught:
        relay.repeat(heard)
    assert [Note.of(one.message).with_flags() for one in caught] == [
        "a: 1 blank: pass --id. Other parts with such a warning: 1.",
        "b: x",
        "c: y",
    ]
    assert caught[0].category is DataWarning
    relay.repeat([("d", blank(3))])  # any warning would be an error here
