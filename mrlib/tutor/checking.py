"""`mr.check`: try the notebook's functions on the public cases, and show the verdict."""

import sys
from difflib import get_close_matches
from pathlib import Path

from mrlib.errors import JobError, brief
from mrlib.notebook import notebook_shell
from mrlib.tutor import showing
from mrlib.tutor.browser import is_refusal
from mrlib.tutor.judging import Verdict, judge
from mrlib.tutor.lesson import history
from mrlib.tutor.libraries import not_in_the_handout
from mrlib.tutor.loops import ending_iterators
from mrlib.tutor.pointing import point, wants_pointer
from mrlib.tutor.running import Namespace, run_exercise
from mrlib.tutor.staleness import lost_edit, stale_results
from mrlib.tutor.stopping import within_time
from mrlib.tutor.table import Table, stored_tables
from mrlib.unfinished import REACHED


class Report:
    """What `check` showed. It is true if every exercise in it passed, extra credit aside."""

    def __init__(self, verdicts: list[Verdict], text: str, html: str) -> None:
        self.verdicts, self.text, self.html = verdicts, text, html
        self.points = sum(verdict.points for verdict in verdicts)
        self._shown_in: int | None = None

    def __bool__(self) -> bool:
        required = [verdict for verdict in self.verdicts if not verdict.extra_credit]
        return all(verdict.status == "passed" for verdict in required or self.verdicts)

    def __repr__(self) -> str:
        return self.text

    def _ipython_display_(self) -> None:
        """Show once in a cell, whether or not the check is the cell's last line."""
        from IPython.display import display

        if self._shown_in != (cell := notebook_shell().execution_count):
            self._shown_in = cell
            display({"text/plain": self.text, "text/html": self.html}, raw=True)


def check(exercise: str | None = None) -> Report:
    """Check one exercise; or with no name, or an assignment's, give the notebook's scorecard."""
    namespace = sys._getframe(1).f_globals
    course = stored_tables()
    tables = {table.task.id: table for tables in course.values() for table in tables}
    if exercise is None or (isinstance(exercise, str) and exercise in course.keys() - tables):
        name = exercise or _this_assignment(course, namespace)
        report = _scorecard(name, course[name], namespace)
    elif isinstance(exercise, str) and exercise in tables:
        report = _one_exercise(tables[exercise], namespace)
    else:
        raise JobError(_no_such_exercise(exercise, tables, namespace))
    if notebook_shell():
        report._ipython_display_()
    else:
        encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
        print(report.text.encode(encoding, "backslashreplace").decode(encoding))
    return report


def _one_exercise(table: Table, namespace: Namespace) -> Report:
    verdict = _verdict(table, namespace)
    if wants_pointer(verdict):
        verdict = verdict.with_pointer(point(table, namespace))
    remarks = _foreign_libraries(table, namespace)
    if verdict.status == "passed":
        remarks += stale_results(table.task.functions)
    verdict = verdict._replace(remarks=[*remarks, *verdict.remarks])
    return Report([verdict], showing.as_text(verdict), showing.as_html(verdict))


def _scorecard(name: str, tables: list[Table], namespace: Namespace) -> Report:
    verdicts = [_verdict(table, namespace) for table in tables]
    notes = [note for table in tables for note in _foreign_libraries(table, namespace)]
    notes += stale_results([function for table in tables for function in table.task.functions])
    text = showing.scorecard_text(name, verdicts, notes)
    return Report(verdicts, text, showing.scorecard_html(name, verdicts, notes))


def _verdict(table: Table, namespace: Namespace) -> Verdict:
    if verdict := lost_edit(table, namespace):
        return verdict
    with ending_iterators([namespace.get(name) for name in table.task.functions]):
        results = run_exercise(table.task, namespace, within_time)
    for outcome in results.outcomes:
        if is_refusal(outcome.error):  # no verdict, since the answer may well be right
            raise JobError(outcome.error)
    return judge(table, results)


def _foreign_libraries(table: Table, namespace: Namespace) -> list[str]:
    names = {*table.task.functions, *history.behind(table.task.functions)} & namespace.keys()
    return [
        f'Your answer to "{table.task.id}" needs the library `{library}`, which the handout '
        "doesn't install, so the grader may not have it. Do without it, or ask your instructor."
        for library in not_in_the_handout([namespace[name] for name in names], table.libraries)
    ]


def _this_assignment(course: dict[str, list[Table]], namespace: Namespace) -> str:
    """A notebook is known by the functions that it defines, so it can be renamed or moved."""

    def fit(name: str) -> tuple[float, int]:
        tasks = [table.task for table in course[name]]
        found = [function in namespace for task in tasks for function in task.functions]
        found += [Path(script).is_file() for task in tasks for script in task.scripts]
        found += [True for task in tasks if task.id in namespace.get(REACHED, ())]
        return sum(found) / max(1, len(found)), sum(found)

    best = max(course, key=fit)
    if not fit(best)[1]:
        raise JobError("No exercise's functions are defined yet. Run the cells above this one.")
    return best


def _no_such_exercise(exercise: object, tables: dict[str, Table], namespace: Namespace) -> str:
    owners = {name: id for id, table in tables.items() for name in (*table.task.functions, id)}
    if isinstance(exercise, str):
        problem, meant = f"There is no exercise called {brief(exercise)}.", exercise
    else:
        problem = "`mr.check` takes the name of an exercise, in quotes."
        held_in = (name for name in owners if name in namespace and namespace[name] is exercise)
        meant = next(held_in, str(getattr(exercise, "__name__", "")))
    close = get_close_matches(meant, owners, n=1)
    return f'{problem} Did you mean `mr.check("{owners[close[0]]}")`?' if close else problem
