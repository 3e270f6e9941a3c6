"""Grade one submission in Gradescope's container, and write its results.json."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from grader.assignment import Assignment
from grader.authoring.tabulating import grading_tables
from grader.errors import GraderError
from grader.gradebook.points import rounded
from grader.gradebook.scheme import Scheme
from grader.gradebook.settings import Settings
from grader.sandbox import selftest
from grader.sandbox.examiner import Examined, Examiner
from grader.sandbox.limits import Limits
from grader.sandbox.separation import shut_out_students
from grader.submissions import Ungradable, Work, read_folder
from mrlib.tutor.judging import Verdict
from mrlib.tutor.showing import as_text
from mrlib.tutor.table import Table

NewExaminer = Callable[[list[Table]], AbstractContextManager[Examiner]]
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
    """`run_autograder` has left a note that nothing was graded. Only whole results replace it."""
    user = shut_out_students(root)
    setting = json.loads((root / "source" / "setting.json").read_bytes())
    assignment = Assignment(root / "source" / setting["name"])
    limits = Limits(**setting["limits"])

    @contextmanager
    def tested_examiner(tables: list[Table]) -> Iterator[Examiner]:
        examiner = Examiner(assignment, limits, True, [root], 1, user, self_test=False)
        examiner.tables = tables
        with examiner:
            # Each time, since the image may run under another kernel than it was built on.
            selftest.probe_confinement(examiner.examine_one, assignment, is_alone=True)
            selftest.try_the_solved_notebook(examiner.examine_one, assignment)
            yield examiner

    if is_set_up:
        with tested_examiner(grading_tables(assignment)):
            return
    scheme = Scheme(assignment.exercises, Settings(points=setting["points"]))
    results = _results(root, assignment, scheme, tested_examiner) | {"stdout_visibility": "hidden"}
    draft = root / "results" / "draft.json"
    draft.write_text(json.dumps(results, indent=1, allow_nan=False), encoding="ascii")
    draft.replace(draft.with_name("results.json"))


def _results(
    root: Path, assignment: Assignment, scheme: Scheme, new_examiner: NewExaminer
) -> dict[str, Any]:
    try:
        work = read_folder(root / "submission", assignment)
    except Ungradable as problem:
        output = f"This could not be graded ({problem.status}). {problem.message}"
        return {"score": 0, "output": f"{output} Please submit again.", "output_format": "text"}

    def examine(tables: list[Table]) -> Examined:
        with new_examiner(tables) as examiner:
            return examiner.examine_one(work)

    # What is shown at once comes from a run of its own, which never held a hidden case to print.
    tables = grading_tables(assignment)
    public = examine([table.public()._replace(known=table.known) for table in tables])
    full = examine(tables)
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
    except (GraderError, OSError) as error:
        sys.exit(f"mrgrade: {error}")
