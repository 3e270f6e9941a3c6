"""Grade one submission in Gradescope's container, and write its results.json."""

import json
import os
import sys
from pathlib import Path
from typing import Any

from grader.assignment import Assignment
from grader.authoring.tables import grading_tables, public_tables
from grader.gradebook.scheme import Scheme
from grader.gradebook.settings import Settings
from grader.gradebook.sheets import rounded
from grader.sandbox.examiner import Examined, Examiner
from grader.sandbox.limits import Limits
from grader.sandbox.paths import GRADER
from grader.submissions import Ungradable, Work, read_folder
from mrlib.tutor.judging import Verdict
from mrlib.tutor.showing import as_text
from mrlib.tutor.table import Table

STUDENT = 64_123  # a user id that owns nothing
WELCOME = (
    "{} was graded. These are the public cases, as in `mr.check`. Your points come from these and "
    "from new cases of the same kinds, and are shown when grades are published."
)


def main(root: Path) -> None:
    is_root = os.geteuid() == 0
    if is_root:  # there may be no Landlock, so let permissions guard the answers and the results
        for path in (root, *[GRADER] * GRADER.is_relative_to(Path(sys.prefix).resolve())):
            path.chmod(0o700)
    results = _results(root, STUDENT if is_root else None) | {"stdout_visibility": "hidden"}
    (root / "results").mkdir(exist_ok=True)
    (root / "results" / "results.json").write_text(json.dumps(results, indent=1), encoding="ascii")


def _results(root: Path, user: int | None) -> dict[str, Any]:
    setting = json.loads((root / "source" / "setting.json").read_bytes())
    assignment = Assignment(root / "source" / setting["name"])
    try:
        work = read_folder(root / "submission", assignment)
    except Ungradable as problem:
        output = f"This could not be graded ({problem.status}). {problem.message}"
        return {"score": 0, "output": f"{output} Please submit again.", "output_format": "text"}

    def examine(tables: list[Table]) -> Examined:
        examiner = Examiner(assignment, Limits(**setting["limits"]), True, [root], 1, user)
        examiner.tables = tables
        with examiner:
            return dict(examiner.examine([(None, work.cells)]))[None]

    # What is shown at once comes from a run of its own, which never held a hidden case to print.
    public, full = examine(public_tables(assignment)), examine(grading_tables(assignment))
    return _report(
        work, public, full, Scheme(assignment.exercises, Settings(points=setting["points"]))
    )


def _report(work: Work, public: Examined, full: Examined, scheme: Scheme) -> dict[str, Any]:
    tests = [
        _test(scheme.scaled(verdict), "public cases", "visible") for verdict in public.verdicts
    ]
    for verdict in map(scheme.scaled, full.verdicts):
        out_of = 0 if verdict.extra_credit else rounded(verdict.out_of)
        # Not at the due date, when a classmate may still have an extension.
        test = _test(verdict, "all cases", "after_published")
        tests.append(test | {"score": rounded(verdict.points), "max_score": out_of})
    output = "\n\n".join([WELCOME.format(work.file), *work.doubts, *public.notes])
    score = rounded(sum(test.get("score", 0) for test in tests))
    return {"score": score, "output": output, "output_format": "text", "tests": tests}


def _test(verdict: Verdict, cases: str, visibility: str) -> dict[str, Any]:
    return {
        "name": f"{verdict.exercise}: {cases}",
        "status": "passed" if verdict.status == "passed" else "failed",
        "output": as_text(verdict),
        "output_format": "text",
        "visibility": visibility,
    }


if __name__ == "__main__":
    main(Path(sys.argv[1]))
