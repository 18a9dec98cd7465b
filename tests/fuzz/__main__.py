"""`python -m tests.fuzz --seconds N --seed S`: a damaged file may raise nothing but ValueError."""

import argparse
import sys
import tempfile
import time
from itertools import count, takewhile
from pathlib import Path

from tests.fuzz import campaign
from tests.fuzz.child import Child


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.fuzz", description=__doc__)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--kinds", nargs="+", choices=campaign.kinds(), default=campaign.kinds())
    arguments = parser.parse_args()
    folder, end = Path(tempfile.mkdtemp(prefix="fuzz-")), time.monotonic() + arguments.seconds
    numbers = takewhile(lambda _: time.monotonic() < end, count())
    with Child() as child:
        outcomes, faults = campaign.run(child, folder, arguments.seed, numbers, arguments.kinds)
    for kind in arguments.kinds:
        counts = (f"{outcomes[kind, name]:7,} {name}" for name in ("read", "refused", "fault"))
        print(f"{kind:8}", *counts)
    print(*faults, f"{outcomes.total():,} files, {len(faults)} different faults", sep="\n")
    if not faults:
        folder.rmdir()
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
