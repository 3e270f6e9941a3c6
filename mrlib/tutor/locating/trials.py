"""Run versions of a program on the cases, each in a namespace of its own, and count the effort."""

import ast
import gc
import io
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout, suppress
from types import CodeType
from typing import Any, NamedTuple

from mrlib.tutor.locating.cases import Cases
from mrlib.tutor.locating.program import Namespace, Program
from mrlib.tutor.locating.steps import DescendingSet, Meter, OutOfSteps, Rewriter
from mrlib.tutor.locating.trees import Node
from mrlib.tutor.locating.watching import Watcher

Version = tuple[Node, ...]  # a tree for each of the program's definitions

FIRST_STEPS = 50_000  # for the student's own code, on one case
SPARE_STEPS = 1_500  # an edit gets this many, and four times what the student's code took
# Effort is counted in steps. These are about what the other work takes, in the same unit.
EFFORT_OF_A_CASE = 200
EFFORT_OF_AN_ERROR = 200
EFFORT_OF_AN_EDIT = 1_000
EFFORT_OF_A_BYTE = 1  # of compiled code
EFFORT_OF_A_COPY = 3  # of one item of a global


class Result(NamedTuple):
    passed: bool
    answer: Any = None
    error: BaseException | None = None
    text: str = ""  # of the answer
    steps: int = 0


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

    def watch(self, version: Version) -> tuple[list[Result], Watcher]:
        """Run every case, noting what the code does. The first such run sets the allowances."""
        meter = Meter(DescendingSet)
        watcher = Watcher(meter)
        codes = [self._compile(watcher, number, tree) for number, tree in enumerate(version)]
        results, cases = [], range(len(self._allowances))
        for case, result in zip(cases, self._results(codes, cases, meter), strict=True):
            results.append(result)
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

    def ask(self, question: Callable[[Namespace, int], Any], case: int) -> Any:
        """Run the student's own code on a case in some other way."""
        self.run(self.original, ())
        self._meter.left = 4 * FIRST_STEPS
        codes = [self._compiled[tree] for tree in self.original]
        with suppress(Exception, OutOfSteps):
            return question(self._namespace(codes, self._meter), case)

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
                namespace = namespace or self._namespace(codes, meter)
                passed, answer = self._attempt(namespace, case)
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

    def _namespace(self, codes: list[CodeType], meter: Meter) -> Namespace:
        self.effort += EFFORT_OF_A_COPY * self.program.items
        namespace = self.program.fresh_globals(meter.set_class) | {"__builtins__": meter.builtins}
        for code in codes:
            exec(code, namespace)
        return namespace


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
