import sys

import pytest
from support import require

from grader.assignment import find_assignment
from grader.sandbox.examiner import Examiner
from grader.sandbox.limits import Limits
from grader.submissions import Work

TIGHT = Limits(
    cell_seconds=3, scratch_seconds=0.3, case_seconds=0.3, memory_mb=100, output_mb=5, processes=12
)


@pytest.fixture(scope="session")
def assignment():
    return find_assignment("04_sonnet_search")


@pytest.fixture(scope="session")
def examiner(assignment):
    require(sys.platform == "linux", "confinement needs Linux")
    with Examiner(assignment, TIGHT, workers=1) as examiner:
        yield examiner


@pytest.fixture(scope="session")
def examine(examiner):
    def examine(cells):
        examined = examiner.examine_one(Work("", cells, []))
        return examined

    return examine


@pytest.fixture(scope="session")
def solved(assignment):
    """Without the scorecard, so that a cell which is added after these counts."""
    return [cell for cell in assignment.solved_cells if cell != "mr.check()"]


@pytest.fixture(scope="session")
def lost():
    """The exercises that did not pass."""
    return lambda examined: [v.exercise for v in examined.verdicts if v.status != "passed"]
