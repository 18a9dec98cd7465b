"""Damages sound files one after another, and gathers what goes wrong."""

from collections import Counter
from random import Random

from tests.fuzz.mutations import mutate
from tests.fuzz.samples import samples

# How often a kind is drawn, where that is not 10. A v7.3 file starts a process, and v4 is not read.
_WEIGHTS = {"model": 30, "mat": 20, "xlsx": 4, "packed": 2, "mat4": 1, "mat73": 0.5}


def kinds():
    return sorted({sample.kind for sample in samples()})


def case(seed, number, among):
    """The damaged file depends on these arguments alone."""
    random = Random(f"{seed} {number}")
    (kind,) = random.choices(among, [_WEIGHTS.get(kind, 10) for kind in among])
    sample = random.choice([sample for sample in samples() if sample.kind == kind])
    return sample._replace(content=mutate(sample.name, sample.content, random))


def run(child, folder, seed, numbers, among):
    """Count the outcomes of each kind, and keep in `folder` the first file of each fault."""
    outcomes, faults = Counter(), {}
    for number in numbers:
        damaged = case(seed, number, among)
        (path := folder / damaged.name).write_bytes(damaged.content)
        outcome, details = child.run(path, damaged.options)
        outcomes[damaged.kind, outcome] += 1
        if outcome == "fault" and (key := (damaged.kind, details.split("\n")[0])) not in faults:
            (kept := folder / f"{seed}-{number}").mkdir(exist_ok=True)
            faults[key] = f"{path.rename(kept / path.name)} {damaged.options}: {details}"
        path.unlink(missing_ok=True)
    return outcomes, list(faults.values())
