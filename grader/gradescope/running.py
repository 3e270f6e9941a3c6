"""Grade one submission in Gradescope's container, and write its results.json."""

import json
import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from grader.assignment import Assignment
from grader.authoring.tabulating import grading_tables, public_tables
from grader.errors import GraderError
from grader.gradebook.points import rounded
from grader.gradebook.scheme import Scheme
from grader.gradebook.settings import Settings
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
HELD = (
    "`{}` lost points for a cause that may not be your mistake. {} Submit again without that need, "
    "or tell your instructor."
)
FROM_SCORECARD = (
    "This is your answer as it stood at `mr.check()`, which did better than at the end."
)
OTHER_VERSION = (
    "Your notebook was made from another version of the handout than the one graded here."
)


def main(root: Path, is_set_up: bool) -> None:
    user = STUDENT if os.geteuid() == 0 else None
    if user:  # there may be no Landlock, so let permissions guard the answers and the results
        root.chmod(0o700)
        if GRADER.is_relative_to(Path(sys.prefix).resolve()):
            GRADER.chmod(0o700)
    setting = json.loads((root / "source" / "setting.json").read_bytes())
    assignment = Assignment(root / "source" / setting["name"])
    examiner = partial(Examiner, assignment, Limits(**setting["limits"]), True, [root], 1, user)
    if is_set_up:
        with examiner(self_test=True):
            return
    scheme = Scheme(assignment.exercises, Settings(points=setting["points"]))
    results = _results(root, assignment, scheme, partial(examiner, self_test=False))
    (root / "results").mkdir(exist_ok=True)
    text = json.dumps(results | {"stdout_visibility": "hidden"}, indent=1)
    (root / "results" / "results.json").write_text(text, encoding="ascii")


def _results(
    root: Path, assignment: Assignment, scheme: Scheme, new_examiner: Callable[[], Examiner]
) -> dict[str, Any]:
    try:
        work = read_folder(root / "submission", assignment)
    except Ungradable as problem:
        output = f"This could not be graded ({problem.status}). {problem.message}"
        return {"score": 0, "output": f"{output} Please submit again.", "output_format": "text"}

    def examine(tables: list[Table]) -> Examined:
        examiner = new_examiner()
        examiner.tables = tables
        with examiner:
            return examiner.examine_one(work)

    # What is shown at once comes from a run of its own, which never held a hidden case to print.
    public, full = examine(public_tables(assignment)), examine(grading_tables(assignment))
    for hold in full.holds:
        if hold.is_our_fault:
            raise GraderError(hold.cause)
    return _report(work, public, full, scheme)


def _report(work: Work, public: Examined, full: Examined, scheme: Scheme) -> dict[str, Any]:
    tests = [_test(scheme.scaled(v), public, "public cases", "visible") for v in public.verdicts]
    for verdict in map(scheme.scaled, full.verdicts):
        out_of = 0 if verdict.extra_credit else rounded(verdict.out_of)
        # Not at the due date, when a classmate may still have an extension.
        test = _test(verdict, full, "all cases", "after_published")
        tests.append(test | {"score": rounded(verdict.points), "max_score": out_of})
    said = [WELCOME.format(work.file), *work.doubts]
    if work.is_other_version:
        said.append(OTHER_VERSION)
    said += [HELD.format(hold.exercise, hold.cause) for hold in public.holds]
    output = "\n\n".join([*said, *public.notes])
    score = rounded(sum(test.get("score", 0) for test in tests))
    return {"score": score, "output": output, "output_format": "text", "tests": tests}


def _test(verdict: Verdict, examined: Examined, cases: str, visibility: str) -> dict[str, Any]:
    said = [as_text(verdict), *(h.cause for h in examined.holds if h.exercise == verdict.exercise)]
    if verdict.exercise in examined.from_scorecard:
        said.append(FROM_SCORECARD)
    return {
        "name": f"{verdict.exercise}: {cases}",
        "status": "passed" if verdict.status == "passed" else "failed",
        "output": "\n".join(said),
        "output_format": "text",
        "visibility": visibility,
    }


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]), is_set_up=sys.argv[2:] == ["--set-up"])
    except (GraderError, OSError) as error:  # with no results, there is no grade to be wrong
        sys.exit(f"mrgrade: {error}")
