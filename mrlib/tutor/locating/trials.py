"""Run versions of a program on the cases, each in a namespace of its own, and count the effort."""

import ast
import gc
import io
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout, suppress
from functools import partial
from types import CodeType
from typing import Any, NamedTuple

from mrlib.backends.streaming import rehearsal
from mrlib.tutor.locating.cases import Cases
from mrlib.tutor.locating.program import Namespace, Program, script_definition
from mrlib.tutor.locating.steps import STEPS_PER_JOB, DescendingSet, Meter, OutOfSteps, Rewriter
from mrlib.tutor.locating.trees import Node
from mrlib.tutor.locating.watching import Watcher

Version = tuple[Node, ...]  # a tree for each of the program's definitions
Question = Callable[[Namespace, int], Any]  # runs a case

FIRST_STEPS = 50_000  # for the student's own code, on one case
SPARE_STEPS = 1_500  # an edit gets this many, and four times what the student's code took
# Effort is counted in steps. These are about what the other work takes, in the same unit.
EFFORT_OF_A_CASE = 200
EFFORT_OF_AN_ERROR = 200
EFFORT_OF_AN_EDIT = 1_000
EFFORT_OF_A_TASK = 900  # of a Streaming job
EFFORT_OF_A_BYTE = 1  # of compiled code
EFFORT_OF_A_COPY = 3  # of one item of a global


class Result(NamedTuple):
    passed: bool
    answer: Any = None
    error: BaseException | None = None
    text: str = ""  # of the answer
    steps: int = 0
    warned: Sequence[warnings.WarningMessage] = ()  # in a watched run


class Trials:
    def __init__(self, program: Program, cases: Cases) -> None:
        self.program = program
        self.original: Version = tuple(definition.tree for definition in program.definitions)
        self.effort = self.limit = 0
        self._attempt = cases.attempt
        self._overheads = cases.overheads or [0] * len(cases.expected)
        self._allowances = [FIRST_STEPS] * len(cases.expected)
        self._rewriter = Rewriter()
        self._meter = Meter(DescendingSet)
        self._compiled: dict[Node, CodeType] = {}
        self._scripts: dict[tuple[str, str | None], CodeType] = {}

    def watch(self, version: Version) -> tuple[list[Result], Watcher]:
        """Run every case, noting what the code does. The first such run sets the allowances."""
        meter = Meter(DescendingSet)
        watcher = Watcher(meter)
        codes = [self._compile(watcher, number, tree) for number, tree in enumerate(version)]
        results, cases = [], range(len(self._allowances))
        runs = self._results(codes, cases, meter)
        for case in cases:
            with warnings.catch_warnings(
                record=True, action="always", category=UserWarning
            ) as said:
                results.append(next(runs)._replace(warned=said))
            watcher.logs.append([])
            steps = self._allowances[case] - max(0, meter.left)
            self.effort += 4 * steps  # taking notes is slow
            if meter.left < 0 and version is self.original:  # the rest are likely endless too
                self._allowances[case:] = [2 * SPARE_STEPS] * len(cases[case:])
            elif version is self.original:
                self._allowances[case] = SPARE_STEPS + 4 * steps
        return results, watcher

    def run(
        self, version: Version, cases: Iterable[int], meter: Meter | None = None
    ) -> Iterator[Result]:
        """The result of each case in turn, so that the caller may stop at any."""
        try:
            for number, tree in enumerate(version):
                if tree not in self._compiled:
                    self._compiled[tree] = self._compile(self._rewriter, number, tree)
        except (SyntaxError, ValueError) as error:  # such as a `break` moved out of its loop
            return iter([Result(False, error=error) for _ in cases])
        codes = [self._compiled[tree] for tree in version]
        return self._results(codes, cases, meter or self._meter)

    def has_effort(self) -> bool:
        return self.effort < self.limit

    def observe(self, version: Version, rewriter: Rewriter, meter: Meter, case: int) -> None:
        """Run a case for the sake of what this rewriter notes."""
        codes = [self._compile(rewriter, number, tree) for number, tree in enumerate(version)]
        self.effort += 4 * next(self._results(codes, [case], meter)).steps

    def ask(self, question: Question, case: int) -> Any:
        """Run the student's own code on a case in some other way."""
        self.run(self.original, ())
        self._meter.left = 4 * FIRST_STEPS
        codes = [self._compiled[tree] for tree in self.original]
        with suppress(Exception, OutOfSteps):
            return self._call(question, {}, codes, self._meter, case)

    def _compile(self, rewriter: Rewriter, number: int, tree: Node) -> CodeType:
        filename = self.program.definitions[number].filename
        module = ast.Module([rewriter.rewrite(tree)], [])
        code = compile(module, filename, "exec", dont_inherit=True)
        self.effort += EFFORT_OF_AN_EDIT + EFFORT_OF_A_BYTE * _size(code)
        return code

    def _results(
        self, codes: list[CodeType], cases: Iterable[int], meter: Meter
    ) -> Iterator[Result]:
        namespace: Namespace = {}
        for case in cases:
            meter.left = allowance = self._allowances[case]
            try:
                passed, answer = self._call(self._attempt, namespace, codes, meter, case)
                result = Result(passed, answer, text=repr(answer))
                self.effort += len(result.text)  # freezing and comparing it
                meter.spend(0)  # in case the code caught being stopped
            except KeyboardInterrupt:
                raise
            except BaseException as error:
                self.effort += EFFORT_OF_AN_ERROR
                result = Result(False, error=error if meter.left >= 0 else OutOfSteps())
            steps = allowance - max(0, meter.left)
            self.effort += EFFORT_OF_A_CASE + self._overheads[case] + 2 * steps
            yield result._replace(steps=steps)

    def _call(
        self, run: Question, namespace: Namespace, codes: list[CodeType], meter: Meter, case: int
    ) -> Any:
        """An empty namespace is filled first, and can then serve for more cases."""
        token = rehearsal.set(partial(self._rehearse, namespace, meter))
        try:
            if not namespace:
                self._fill(namespace, codes, meter)
            return run(namespace, case)
        finally:
            rehearsal.reset(token)

    def _fill(self, namespace: Namespace, codes: list[CodeType], meter: Meter) -> None:
        self.effort += EFFORT_OF_A_COPY * self.program.items
        namespace |= self.program.fresh_globals(meter.set_class) | {"__builtins__": meter.builtins}
        try:
            for code in codes:
                exec(code, namespace)
        except BaseException:
            namespace.clear()
            raise

    def _rehearse(self, namespace: Namespace, meter: Meter, job: Any) -> Any:
        from mrlib.tutor.locating.rehearsing import rehearse  # it needs NumPy

        def script(name: str, source: str | None) -> Any:
            if name in namespace:
                return namespace[name]
            if (name, source) not in self._scripts:  # one of the lesson's, or another exercise's
                tree = self._rewriter.rewrite(script_definition(name, source).tree)
                self._scripts[name, source] = compile(ast.Module([tree], []), name, "exec")
            made: Namespace = {}
            exec(self._scripts[name, source], made)
            return made[name]

        tasks = 1 + job.options.reducers
        meter.spend(STEPS_PER_JOB * tasks)
        self.effort += EFFORT_OF_A_TASK * tasks
        return rehearse(job, script, meter)


def _size(code: CodeType) -> int:
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return len(code.co_code) + sum(map(_size, inner))


class _Silence(io.TextIOBase):
    def write(self, text: str) -> int:
        return len(text)


@contextmanager
def quietly() -> Iterator[None]:
    """Edited code draws warnings. Collecting among so many trees would add a fifth to the time."""
    silence: Any = _Silence()
    with (
        ExitStack() as afterwards,
        warnings.catch_warnings(action="ignore"),
        redirect_stdout(silence),
        redirect_stderr(silence),
    ):
        if gc.isenabled():
            afterwards.callback(gc.enable)
            gc.disable()
        yield
