"""Print every lower bound in pyproject.toml as an exact pin."""

import tomllib
from pathlib import Path

settings = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))
project = settings["project"]
groups = [settings["build-system"]["requires"], project["dependencies"]]
for group in [*groups, *project["optional-dependencies"].values()]:
    for requirement in group:
        name, bounded, version = requirement.partition(">=")
        if bounded:
            print(f"{name.partition('[')[0]}=={version}")
