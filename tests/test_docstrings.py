"""Runs the examples in the docstrings of the installed package."""

import doctest
import pkgutil
from importlib import import_module

import ambilearn


def test_docstring_examples():
    names = [module.name for module in pkgutil.walk_packages(ambilearn.__path__, "ambilearn.")]
    modules = [import_module(name) for name in names if not name.endswith("__main__")]
    results = [
        doctest.testmod(module, optionflags=doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS)
        for module in modules
    ]
    assert sum(result.attempted for result in results) > 0
    assert sum(result.failed for result in results) == 0
