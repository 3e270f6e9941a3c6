"""`mr.check`: try the notebook's functions on the public cases, and show the verdict."""

import sys
from difflib import get_close_matches

from mrlib.errors import JobError, brief
from mrlib.notebook import notebook_shell
from mrlib.tutor import showing
from mrlib.tutor.judging import Verdict, judge
from mrlib.tutor.pointing import point, wants_pointer
from mrlib.tutor.running import Namespace, run_exercise
from mrlib.tutor.stopping import within_time
from mrlib.tutor.table import Table, stored_tables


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
    if exercise in tables:
        [verdict] = _try([tables[exercise]], namespace)
        if wants_pointer(verdict):
            verdict = verdict._replace(pointer=point(tables[exercise], namespace))
        report = Report([verdict], showing.as_text(verdict), showing.as_html(verdict))
    elif exercise is None or exercise in course:
        name = exercise or _this_assignment(course, namespace)
        verdicts = _try(course[name], namespace)
        text, html = showing.scorecard_text(name, verdicts), showing.scorecard_html(name, verdicts)
        report = Report(verdicts, text, html)
    else:
        raise JobError(_no_such_exercise(exercise, tables))
    if notebook_shell():
        report._ipython_display_()
    else:
        encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
        print(report.text.encode(encoding, "backslashreplace").decode(encoding))
    return report


def _try(tables: list[Table], namespace: Namespace) -> list[Verdict]:
    return [judge(table, run_exercise(table.task, namespace, within_time)) for table in tables]


def _this_assignment(course: dict[str, list[Table]], namespace: Namespace) -> str:
    """A notebook is known by the functions that it defines, so it can be renamed or moved."""

    def fit(name: str) -> tuple[float, int]:
        functions = {function for table in course[name] for function in table.task.functions}
        defined = len(functions & namespace.keys())
        return defined / len(functions), defined

    best = max(course, key=fit)
    if not fit(best)[1]:
        raise JobError("No exercise's functions are defined yet. Run the cells above this one.")
    return best


def _no_such_exercise(exercise: object, tables: dict[str, Table]) -> str:
    owners = {name: id for id, table in tables.items() for name in (*table.task.functions, id)}
    close = get_close_matches(getattr(exercise, "__name__", str(exercise)), owners, n=1)
    guess = f' Did you mean `mr.check("{owners[close[0]]}")`?' if close else ""
    return f"There is no exercise called {brief(exercise)}.{guess}"
