import inspect
import json
import subprocess
import sys

import pytest

from ambilearn import datasets
from ambilearn.cli import main
from tests.cli.running import run


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "ambilearn", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "click" in loaded
    assert not loaded & {"numpy", "scipy", "sklearn", "pandas", "rich"}
    assert "disambiguate" in result.stdout


@pytest.mark.parametrize("command", main.commands)
def test_every_command_has_an_example(command):
    assert f"  ambilearn {command}" in run(f"{command} --help").stdout


def test_every_option_of_load_is_a_flag():
    flags = {parameter.name for parameter in main.commands["info"].params}
    assert set(inspect.signature(datasets.load).parameters) - flags == {
        "like",
        "default_task",
        "seed",
    }


def test_methods_are_listed_by_task_with_their_parameters():
    listed = json.loads(run("methods --json").stdout)
    for task, name in ("partial", "plsrd"), ("multilabel", "lift"), ("multi-instance", "subcod"):
        assert name in listed[task]
    assert all(name in run("methods").stdout for name in listed["partial"])
    assert "graph_weight" in run("methods plsrd").stdout
