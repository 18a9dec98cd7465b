"""Plain NumPy versions of the kernels and methods: speed baselines, and the tests' oracles."""
