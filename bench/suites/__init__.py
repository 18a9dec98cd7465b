"""The benchmark suites: one area a module, each with a `run()` that yields results."""
