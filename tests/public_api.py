"""The public surface as plain data. `python -m tests.public_api` prints it, for a release."""

import inspect
import json
from importlib import import_module

import ambilearn
from ambilearn.cli import main


def parameters(function):
    """Each parameter's kind and default, in order."""
    try:
        found = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return {}
    return {
        p.name: f"{p.kind.name}" + ("" if p.default is p.empty else f" = {p.default!r}")
        for p in found
        if not p.name.startswith("_") and p.name != "self"
    }


def surface():
    found = {}
    modules = [name for name in ambilearn.__all__ if inspect.ismodule(getattr(ambilearn, name))]
    for module in [ambilearn, *(import_module(f"ambilearn.{name}") for name in modules)]:
        for name in module.__all__:
            member, path = getattr(module, name), f"{module.__name__}.{name}"
            found[path] = parameters(member)
            for base in member.__mro__ if inspect.isclass(member) else ():
                for own in vars(base) if base.__module__.startswith("ambilearn.") else ():
                    if not own.startswith(("_", "set_")):
                        found[f"{path}.{own}"] = parameters(getattr(member, own, None))
    for name, command in main.commands.items():
        flags = [flag for option in command.params for flag in option.opts if flag[0] == "-"]
        found[f"ambilearn {name}"] = dict.fromkeys(flags, "FLAG")
    return found


if __name__ == "__main__":
    lines = (f" {json.dumps(name)}: {json.dumps(own)}" for name, own in sorted(surface().items()))
    print("{\n" + ",\n".join(lines) + "\n}")
