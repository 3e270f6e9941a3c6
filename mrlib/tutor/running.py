"""Run an exercise's cases on the student's functions. This is the half that sees no answers."""

import builtins
import io
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from difflib import get_close_matches
from functools import cache, partial
from itertools import islice
from operator import call
from pathlib import Path
from types import CodeType
from typing import Any

import mrlib
from mrlib import notebook
from mrlib.tutor import accidents
from mrlib.tutor.auditing import Auditor
from mrlib.tutor.budgets import cost_of
from mrlib.tutor.freezing import SIZE_LIMIT, freeze
from mrlib.tutor.stopping import CHECK_FILE
from mrlib.tutor.table import Case, Finding, Outcome, Results, Task
from mrlib.unfinished import REACHED, Unfinished, is_stub, require_written

Namespace = dict[str, Any]
Guard = Callable[[Callable[[], Any]], Any]
PRINT_LIMIT = 600  # characters kept for each case
SCRIPT_SECONDS = 0.8  # for which a script may read and print nothing
ENDS_THE_EXERCISE = ("not-started", "endless", "out-of-memory", "too-much")
ALIKE = 0.85  # of two names, for one to pass for a misspelling of the other


def run_exercise(task: Task, namespace: Namespace, guard: Guard = call, mr: Any = mrlib) -> Results:
    """Run every case, each through `guard`. The calls see `mr` in place of the kit."""
    if absence := _absence(task, namespace):
        return Results([absence], [])
    scope, outcomes = helpers(task, mr), []
    with unattended(), _impatient() if task.scripts else nullcontext():
        for case in task.cases:
            outcomes.append(_outcome(guard, partial(run_case, task, case, scope, namespace)))
            if outcomes[-1].mistake in ENDS_THE_EXERCISE:
                outcomes[-1] = _blame_the_right_exercise(task, namespace, outcomes[-1])
                return Results(outcomes, [])
        return Results(outcomes, _audit(task, scope, namespace, guard))


def helpers(task: Task, mr: Any = mrlib) -> Namespace:
    """What the calls can name, besides the student's answer and a case's inputs."""
    scope = {"mr": mr, "partial": partial}
    exec(compiled(task.setup, "exec"), scope)
    return scope


@contextmanager
def unattended() -> Iterator[None]:
    """Nobody is there to type, and the limits are the caller's own, not a lesson's."""
    with (
        swapped(vars(builtins), {"input": accidents.refuse_input}),
        swapped(vars(sys), {"breakpointhook": accidents.refuse_debugger}),
        swapped(vars(notebook), {"guard": None}),
    ):
        yield


def _impatient() -> AbstractContextManager[None]:
    """No clock of ours sees into a script. Its limit holds too for jobs that an answer starts."""
    from mrlib.backends.streaming import scripts

    return swapped(vars(scripts), {"imposed_timeout": SCRIPT_SECONDS})


def run_case(task: Task, case: Case, scope: Namespace, namespace: Namespace) -> Outcome:
    """The answer and its cost. What the student's code raises is let through."""
    scope.update({name: namespace[name] for name in task.functions})
    inputs = {name: eval(compiled(source), scope) for name, source in case.inputs.items()}
    stand_ins = {name: inputs[name] for name in task.sets if name in inputs}
    with (
        swapped(namespace, stand_ins) if stand_ins else nullcontext(),
        scope["mr"].measure() if case.measured else nullcontext() as jobs,
    ):
        answer = eval(compiled(task.rules[case.rule].call), scope | inputs)
        value = freeze(list(islice(answer, SIZE_LIMIT)) if isinstance(answer, Iterator) else answer)
    return Outcome(value, cost=None if jobs is None else cost_of(jobs))


def _absence(task: Task, namespace: Namespace) -> Outcome | None:
    """Why there is nothing to run, if there isn't."""
    try:
        for name in task.functions:
            if name not in namespace or not (task.is_number or callable(namespace[name])):
                return _missing(task, name, namespace)
        for name in task.scripts:
            if not Path(name).is_file():
                message = (
                    f"There is no file called `{name}`. Keep `%%writefile {name}` as the first "
                    "line of its cell, and run that cell."
                )
                return Outcome(None, "FileNotFoundError", message, "missing")
            require_written(name)
    except Unfinished as stub:
        return Outcome(None, "Unfinished", str(stub), stub.mistake)
    return None


def _missing(task: Task, name: str, namespace: Namespace) -> Outcome:
    others = [str(other) for other, value in namespace.items() if task.is_number or callable(value)]
    alike = misspellings(name, [other for other in others if other not in task.functions])
    if not alike and name not in namespace and task.id in namespace.get(REACHED, ()):
        raise Unfinished(task.id)
    kind = "variable" if task.is_number else "class" if name[0].isupper() else "function"
    if name in namespace:
        what = f"`{name}` is no longer a {kind}: it has been set to something else. Rename that."
        return Outcome(None, "TypeError", f"{what} Then run the exercise's cell again.", "missing")
    there = f", though there is one called `{alike[0]}`" if alike else ""
    what = f"There is no {kind} called `{name}`{there}. Keep the name as given, and run its cell."
    return Outcome(None, "NameError", what, "missing")


def _blame_the_right_exercise(task: Task, namespace: Namespace, outcome: Outcome) -> Outcome:
    """An answer that is written, but calls one that isn't, is not "not started"."""
    if outcome.mistake != "not-started" or f'"{task.id}"' in outcome.error:
        return outcome
    if any(is_stub(namespace[name]) for name in task.functions):
        return outcome
    return outcome._replace(mistake="needs-another-exercise")


def misspellings(name: str, others: list[str]) -> list[str]:
    """Those of the other names that are nearly this one, the nearest first."""
    spelt = {other.lower(): other for other in sorted(others) if other != name}
    return [spelt[close] for close in get_close_matches(name.lower(), spelt, cutoff=ALIKE)]


@cache
def compiled(source: str, mode: str = "eval") -> CodeType:
    return compile(source, CHECK_FILE, mode)


def _outcome(guard: Guard, run: Callable[[], Outcome]) -> Outcome:
    screen, streams = _Screen(), (sys.stdout, sys.stderr)
    try:
        try:
            sys.stdout = sys.stderr = screen
            outcome = guard(run)
            return outcome._replace(printed=screen.getvalue()) if screen.tell() else outcome
        finally:
            sys.stdout, sys.stderr = streams
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        cause = accidents.cause_of(error)
        mistake, message = accidents.explain(error)
        # Which kind of NameError an unset variable gives depends on Python's version.
        kind = NameError if isinstance(cause, NameError) else type(cause)
        return Outcome(None, kind.__name__, message, mistake, screen.getvalue())


def _audit(task: Task, scope: Namespace, namespace: Namespace, guard: Guard) -> list[Finding]:
    """Run each kind of call again on its largest public case, with an auditor as `mr`."""
    largest = {task.rules[case.rule].call: case for case in task.cases if case.public}
    auditor = Auditor()
    for source, case in largest.items():
        if "mr." in source and not task.scripts:
            case = case._replace(measured=False)
            auditor.any_order = all(rule.any_order for rule in task.rules if rule.call == source)
            _outcome(guard, partial(run_case, task, case, scope | {"mr": auditor}, namespace))
    return list({finding.mistake: finding for finding in auditor.findings}.values())


@contextmanager
def swapped(namespace: Namespace, values: Mapping[str, Any]) -> Iterator[None]:
    before = {name: namespace[name] for name in values if name in namespace}
    namespace.update(values)
    try:
        yield
    finally:
        for name in values.keys() - before.keys():
            with suppress(KeyError):
                del namespace[name]
        namespace.update(before)


class _Screen(io.StringIO):
    """Keeps the start of what is printed."""

    def write(self, text: str) -> int:
        super().write(text[: max(0, PRINT_LIMIT - self.tell())])
        return len(text)

    def close(self) -> None:
        """Not for the student's code to do: it has still to be read."""
