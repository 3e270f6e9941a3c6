"""One submission's examination: its end first, and then each fairer way of looking at a loss."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from grader.notebook.planning import Place, Plan
from grader.notebook.selection import Step
from grader.sandbox import wording
from grader.sandbox.attempt import Attempt
from grader.sandbox.client import Runner
from grader.sandbox.holds import OURS, Hold, hold_for
from grader.sandbox.limits import Limits
from grader.sandbox.protocol import Obstacle
from grader.submissions import Work
from mrlib.tutor.judging import NOT_ATTEMPTED, Verdict, unearned
from mrlib.tutor.pointing import wants_pointer
from mrlib.tutor.table import Table

NOTES_LIMIT = 20


class Examined(NamedTuple):
    verdicts: list[Verdict]  # in the exercises' order
    notes: list[str]  # for the student, on cells that failed, were stopped, or repeat a function
    code: list[str]  # the cells that the student wrote or edited
    cell_numbers: Sequence[int] = ()  # of those, as the notes count them
    holds: Sequence[Hold] = ()  # at most one for an exercise
    from_scorecard: Sequence[str] = ()  # exercises that count as they stood at `mr.check()`
    passed_when_saved: Sequence[str] = ()  # and fail a public case here, and are not held


class Examination:
    def __init__(self, work: Work, plan: Plan, tables: list[Table], limits: Limits) -> None:
        self._work, self._plan, self._limits = work, plan, limits
        self._tables = dict(enumerate(tables))
        self._verdicts: dict[int, Verdict] = {}  # the best so far
        self._best: dict[int, Attempt] = {}  # that gave it
        self._from_scorecard: set[int] = set()
        self._attempts: list[Attempt] = []
        self._telling: list[Attempt] = []  # those whose obstacles the notebook itself would meet
        self._fatal: dict[Place, str] = {}

    def run(self, runner: Runner) -> Examined:
        self._runner = runner
        steps = [step for step in self._plan.steps if not step.is_idle]
        end = self._attempt(steps, self._tables, hasty=True)
        missed = {obstacle.subject for obstacle in end.obstacles()}
        fuller = [s for s in self._plan.steps if not s.is_idle or missed & _brings_in(s)]
        if self._lost() and (end.guessed or len(fuller) > len(steps)):
            steps = fuller
            end = self._attempt(steps, self._lost())
        self._telling.append(end)
        if self._plan.scorecard:
            self._try_at_scorecard(steps, self._plan.scorecard, end)
        return self._examined(end)

    def is_in_doubt(self) -> bool:
        """Whether points were lost while the machine was short of something, or our code failed."""
        kinds = {each.kind for attempt in self._attempts for each in attempt.obstacles()}
        starved = any(attempt.starved for attempt in self._attempts)
        return bool(self._lost()) and (starved or not kinds.isdisjoint(OURS))

    def _try_at_scorecard(self, steps: list[Step], scorecard: Place, end: Attempt) -> None:
        above = [step for step in steps if step.place <= scorecard]
        if self._lost() and len(above) < len(steps):
            self._telling.append(self._attempt(above, self._lost(), at_scorecard=True))
        # Jupyter gives up on a cell at its first error, so an old draft below that did no harm.
        ends = {cell: -1 for cell in self._plan.own if self._plan.cells[cell].broken}
        for cell, number in sorted([*end.failures, *end.dropped, *self._fatal]):
            ends.setdefault(cell, number)
        reached = [s for s in above if s.statement.number <= ends.get(s.cell, s.statement.number)]
        left_out = {step.place for step in above} - {step.place for step in reached}
        if self._lost() and any(cell in self._plan.own for cell, _ in left_out):
            self._attempt(reached, self._lost(), at_scorecard=True)

    def _attempt(
        self,
        steps: Iterable[Step],
        tables: dict[int, Table],
        hasty: bool = False,
        at_scorecard: bool = False,
    ) -> Attempt:
        steps = (step for step in steps if step.place not in self._fatal)
        attempt = Attempt(self._plan, steps, tables, self._limits, hasty).run(self._runner)
        self._attempts.append(attempt)
        if not at_scorecard:
            self._fatal |= attempt.fatal
        for number, (verdict, _) in attempt.results.items():
            best = self._verdicts.get(number, verdict)
            if _worth(verdict) > _worth(best) or (
                _worth(verdict) == _worth(best) and not at_scorecard
            ):
                self._verdicts[number], self._best[number] = verdict, attempt
                if at_scorecard:
                    self._from_scorecard.add(number)
        return attempt

    def _lost(self) -> dict[int, Table]:
        return {
            n: table for n, table in self._tables.items() if self._verdicts[n].status != "passed"
        }

    def _examined(self, end: Attempt) -> Examined:
        holds, disputed = [], []
        for number, table in self._lost().items():
            passed = self._work.shows_a_pass(table.task.id)
            if hold := hold_for(table.task.id, self._obstacles(number), passed):
                holds.append(hold)
                continue
            verdict = self._verdicts[number]
            if passed and (not verdict.example or verdict.example.public):
                disputed.append(table.task.id)
            if wants_pointer(verdict):
                pointer = self._best[number].pointer(self._runner, number)
                self._verdicts[number] = verdict.with_pointer(pointer)
        own = [n for n in sorted(self._plan.own) if self._plan.sources[n].strip()]
        return Examined(
            [self._explained(self._verdicts[n], table) for n, table in self._tables.items()],
            self._notes(end),
            [self._plan.sources[number] for number in own],
            [number + 1 for number in own],
            holds,
            [self._tables[number].task.id for number in sorted(self._from_scorecard)],
            disputed,
        )

    def _obstacles(self, number: int) -> list[Obstacle]:
        results = [each.results[number] for each in self._telling if number in each.results]
        return [obstacle for result in results for obstacle in result.obstacles]

    def _explained(self, verdict: Verdict, table: Table) -> Verdict:
        """An answer that seems not to be there may be one that Python never saw."""
        if verdict.status not in NOT_ATTEMPTED.values():
            return verdict
        for name in table.task.functions:
            for number in sorted(self._plan.own):
                for broken in self._plan.cells[number].broken:
                    if name in broken.defines:
                        message = f"Python can't read `{name}`, in code cell {number + 1}."
                        return unearned(
                            table, "failed", f"{message} {broken.message}", "syntax-error"
                        )
            if any(re.search(rf"(?m)^def {re.escape(name)}\(", text) for text in self._work.prose):
                return unearned(
                    table, "failed", wording.IN_MARKDOWN.format(name), "not-a-code-cell"
                )
        return verdict

    def _notes(self, end: Attempt) -> list[str]:
        errors: dict[int, str] = {}  # each cell's first
        for step in self._plan.steps:
            failure = end.failures.get(step.place)
            if failure and failure.message and (step.cell in self._plan.own or step.needed):
                errors.setdefault(step.cell, wording.failure(step.cell, failure))
        dropped = [(cell, note) for (cell, _), note in (self._fatal | end.dropped).items()]
        notes = end.cuts + [
            note for _, note in sorted([*self._plan.notes, *dropped, *errors.items()])
        ]
        if len(notes) > NOTES_LIMIT:
            notes[NOTES_LIMIT:] = [f"There are {len(notes) - NOTES_LIMIT} more notes like these."]
        return notes


def _worth(verdict: Verdict) -> tuple[float, bool]:
    return verdict.points, verdict.status == "passed"


def _brings_in(step: Step) -> set[str]:
    return {*step.binds, *(part for module in step.statement.imports for part in module.split("."))}
