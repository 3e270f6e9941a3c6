"""Settings for every test run, nbval's included: kernels inherit this environment."""

import os

from grader.authoring.notebooks import REPEATABLE

os.environ.update(REPEATABLE)
# Programs, such as the scripts that a lesson wrote, which a search for doctests would run.
collect_ignore_glob = ["grader/course/*.py", "tests/platforms/stand_in_engine.py"]


def pytest_configure(config):
    if getattr(config.option, "nbval", False):
        config.option.nbval_current_env = True
        config.option.nbval_sanitize_with = str(config.rootpath / "tests/viz/nbval-sanitize.cfg")
