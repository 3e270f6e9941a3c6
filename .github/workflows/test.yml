name: Tests

on: [push, pull_request]

permissions:
  contents: read

jobs:
  everything:
    name: All the tests
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    container:
      # .ci/run installs packages that Debian has and Ubuntu lacks.
      image: python:3.15-bookworm
      # The tests of confinement make namespaces and mounts, and start gVisor.
      options: --privileged --init --shm-size 2g
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
          generate-run-shell: false
          post-cleanup: none
      # git and Firefox refuse folders that belong to the runner's user.
      - run: chown -R root:root .
      - run: HOME=/root bash .ci/run

  systems:
    name: Lessons and grading on ${{ matrix.system }}
    runs-on: ${{ matrix.system }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, macos-latest, windows-latest]
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - run: python -m pip install ".[dev]"
      - run: pytest tests/platforms/anywhere.py

  engines:
    name: Grading in a container, with ${{ matrix.engine }}
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        engine: [docker, podman]
    env:
      MRLIB_TEST_ENGINE: ${{ matrix.engine }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - run: python -m pip install -e ".[dev]"
      - run: pytest tests/platforms/test_container.py -k real_engine
