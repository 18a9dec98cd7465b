# Builds and tests the wheels, and publishes nothing. cibuildwheel's settings are in pyproject.toml.
name: Wheels

on:
  workflow_dispatch:
  push:
    tags: ["v*"]
  pull_request:
    paths: [.github/workflows/wheels.yml, CMakeLists.txt, pyproject.toml]

permissions:
  contents: read

jobs:
  wheels:
    name: ${{ matrix.runner }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"

      # The version in scikit-learn's wheels. Later ones export internal functions as weak symbols,
      # which macOS merges between copies in one process.
      - name: Install OpenMP for macOS
        if: runner.os == 'macOS'
        uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-root-path: ${{ runner.temp }}/conda
          environment-name: openmp
          create-args: llvm-openmp=11.1.0
          init-shell: none

      - run: python -m pip install --upgrade pip
      - run: python -m pip install --group wheels
      - run: python -m cibuildwheel --output-dir wheelhouse
        env:
          OpenMP_ROOT: ${{ runner.os == 'macOS' && format('{0}/conda/envs/openmp', runner.temp) || '' }}
      - uses: actions/upload-artifact@v4
        with:
          name: wheels-${{ matrix.runner }}
          path: wheelhouse/*.whl
          if-no-files-found: error

  sdist:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: pipx run build --sdist
      - uses: actions/upload-artifact@v4
        with:
          name: sdist
          path: dist/*.tar.gz
          if-no-files-found: error
