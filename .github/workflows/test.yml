name: Tests

on: [push, pull_request]

permissions:
  contents: read

jobs:
  everything:
    name: All the tests, Python ${{ matrix.python }}
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.13"]
    container:
      # .ci/run installs packages that Debian has and Ubuntu lacks.
      image: python:${{ matrix.python }}-bookworm
      # The tests of confinement make namespaces and mounts, and start gVisor.
      options: --privileged --init --shm-size 2g
    steps:
      - uses: actions/checkout@v4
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
    name: Lessons and grading on ${{ matrix.system }}, Python ${{ matrix.python }}
    runs-on: ${{ matrix.system }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.13"]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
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
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - run: python -m pip install -e ".[dev]"
      - run: pytest tests/platforms/test_container.py -k real_engine
