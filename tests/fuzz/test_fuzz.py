"""A short run of the fuzzer, and proof that it sees what it looks for."""

import signal

import pytest

from tests.fuzz import campaign
from tests.fuzz.samples import samples

CASES = {"model": 100, "xlsx": 15, "mat73": 1, "mat4": 10}


def test_the_samples_are_sound(child, tmp_path):
    for sample in samples():
        (path := tmp_path / sample.name).write_bytes(sample.content)
        outcome, details = child.run(path, sample.options)
        assert outcome == ("refused" if sample.kind == "mat4" else "read"), details


@pytest.mark.parametrize("kind", campaign.kinds())
def test_damaged_files_raise_only_value_errors(child, tmp_path, kind):
    _, faults = campaign.run(child, tmp_path, 0, range(CASES.get(kind, 50)), [kind])
    assert not faults, "\n".join(faults)


def misbehave(how, _):
    if how == "raise":
        raise KeyError(how)
    signal.setitimer(signal.ITIMER_PROF, 0.01)
    while how == "loop":
        pass


def test_other_errors_and_endless_loops_are_faults(child):
    outcome, details = child.run("raise", {}, misbehave)
    assert (outcome, details.split()[0]) == ("fault", "KeyError")
    assert child.run("loop", {}, misbehave) == ("fault", "too slow")
