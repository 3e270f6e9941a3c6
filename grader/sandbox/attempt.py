"""One run of some of a notebook's statements, and of exercises on what they made.

After an accident it starts afresh, without what caused that.
"""

import json
from collections.abc import Iterable
from itertools import accumulate, groupby
from typing import Any, NamedTuple

from grader.notebook.planning import Place, Plan
from grader.notebook.selection import Step
from grader.received import as_pointer, as_text
from grader.sandbox import wording
from grader.sandbox.client import Runner
from grader.sandbox.holds import OURS, Unbound
from grader.sandbox.limits import Limits
from grader.sandbox.protocol import Ending, Exercise, Input, Obstacle
from grader.sandbox.replies import Answer, Failure, as_answer, as_failure, read_replies
from mrlib.explain import describe
from mrlib.tutor.judging import NOT_ATTEMPTED, Verdict, judge, unearned
from mrlib.tutor.locating import Pointer
from mrlib.tutor.table import Table

PATIENCE = 5  # accidents in cells, before fewer of the statements are tried
CUTS = (
    "Some of the code that your answers don't use kept getting in the way, so none of it was run.",
    "Your cells could not all be run within the limits, so only imports and definitions were.",
    "Even your imports and definitions could not be run within the limits.",
)


class Result(NamedTuple):
    verdict: Verdict
    obstacles: list[Obstacle]  # at the root of its failures


class Attempt:
    """A hasty one gives little time to what looks like scratch work, and blames that first."""

    def __init__(
        self,
        plan: Plan,
        steps: Iterable[Step],
        tables: dict[int, Table],
        limits: Limits,
        hasty: bool,
    ) -> None:
        self._plan, self._tables, self._limits, self._hasty = plan, tables, limits, hasty
        self._steps = list(steps)
        self._stopped: dict[int, Ending] = {}  # exercises that had an accident
        self._accidents = self._cuts = 0
        self._unbound = Unbound()
        self.results: dict[int, Result] = {}
        self.failures: dict[Place, Failure] = {}  # statements that raised
        self.dropped: dict[Place, str] = {}  # statements that had an accident, each with a note
        self.fatal: dict[Place, str] = {}  # those of them that would have it in any attempt
        self.cuts: list[str] = []
        self.guessed = False  # that some statement which was left out does not matter
        self.starved = False
        self._faults: list[Obstacle] = []  # ours, met as a statement ran

    def run(self, runner: Runner) -> Attempt:
        while waiting := [number for number in self._tables if number not in self.results]:
            stops = {number: ending.call for number, ending in self._stopped.items()}
            ending, replies = self._ask(runner, [Exercise(n, stops.get(n, 0)) for n in waiting])
            first = len(self._steps) + 1
            self.starved |= ending.starved
            self._note_failures(replies)
            for step, number in enumerate(waiting, first):
                if answer := as_answer(replies.get(step), self._tables[number]):
                    self.results[number] = self._judge(number, answer)
            fault = (
                [_fault(ending.reason, as_text(replies.get(0)))] if ending.reason in OURS else []
            )
            if ending.step < first:
                self._faults += fault
                self._after_statement(ending)
            elif (last := waiting[min(ending.step - first, len(waiting) - 1)]) not in self.results:
                self._after_exercise(last, ending, fault)
        return self

    def pointer(self, runner: Runner, number: int) -> Pointer | None:
        """From a run of its own, where nothing that happens can change a verdict."""
        public = json.dumps(self._tables[number].public())
        _, replies = self._ask(runner, [Exercise(number, public=public)])
        return as_pointer(replies.get(len(self._steps) + 1))

    def obstacles(self) -> list[Obstacle]:
        met = [failure.obstacle for failure in self.failures.values() if failure.obstacle]
        return met + [each for result in self.results.values() for each in result.obstacles]

    def _ask(self, runner: Runner, exercises: list[Exercise]) -> tuple[Ending, dict[int, Any]]:
        ending, data = runner(self._inputs(), list(map(self._allowance, self._steps)), exercises)
        return ending, read_replies(data)

    def _inputs(self) -> list[Input]:
        sources, inputs = self._plan.sources, []
        counts = list(accumulate(bool(source.strip()) for source in sources))
        for cell, steps in groupby(enumerate(self._steps, 1), lambda pair: pair[1].cell):
            source, compiled = sources[cell], self._plan.cells[cell]
            # What one line such as `ls` means depends on the names that are set, so the shell says.
            is_for_shell = len(source) < 500 and source.isprintable() and not compiled.broken
            numbers = {step.statement.number: number for number, step in steps}
            inputs.append(
                Input(counts[cell], source, "" if is_for_shell else compiled.text, numbers)
            )
        return inputs

    def _allowance(self, step: Step) -> float:
        if step.needed or step.statement.imports or not self._hasty:
            return self._limits.cell_seconds
        return min(self._limits.cell_seconds, self._limits.scratch_seconds)

    def _note_failures(self, replies: dict[int, Any]) -> None:
        self.failures = {
            step.place: as_failure(replies[number])
            for number, step in enumerate(self._steps, 1)
            if number in replies
        }
        self._unbound = Unbound()
        for step in self._steps:
            failure = self.failures.get(step.place)
            self._unbound.note(step.binds, failure and failure.obstacle)

    def _after_statement(self, ending: Ending) -> None:
        if ending.reason == "total" or not ending.step or self._accidents >= PATIENCE:
            return self._cut()
        step = self._steps[ending.step - 1]
        if step.needed and self._may_be_bystander(ending.crowded or ending.reason == "memory"):
            return self._cut()
        self._accidents += 1
        del self._steps[ending.step - 1]
        text = self._plan.cells[step.cell].text
        self.dropped[step.place] = wording.dropped(step, text, ending.reason, self._limits)
        self.guessed |= (
            ending.reason == "time" and self._allowance(step) < self._limits.cell_seconds
        )
        if not self.guessed:
            self.fatal[step.place] = self.dropped[step.place]

    def _after_exercise(self, number: int, ending: Ending, fault: list[Obstacle]) -> None:
        """Run it again up to the fatal case, so that the feedback can show that one."""
        if self._may_be_bystander(ending.crowded):
            self._cut(told=False)
        elif ending.call and number not in self._stopped and not fault:
            self._stopped[number] = ending
        else:
            reason = self._stopped.get(number, ending).reason
            mistake, what = wording.accident(reason, self._limits)
            verdict = unearned(self._tables[number], "failed", f"Your code {what}.", mistake)
            self.results[number] = Result(verdict, fault)

    def _may_be_bystander(self, is_shared: bool) -> bool:
        """The cause may be a scratch cell's thread or process, or the memory that it holds."""
        return is_shared and self._hasty and not all(step.needed for step in self._steps)

    def _cut(self, told: bool = True) -> None:
        message, self._accidents, self.guessed = CUTS[self._cuts], 0, True
        self._cuts += 1
        if told:
            self.cuts.append(message)
        self._steps = [
            step
            for step in self._steps
            if step.needed and (self._cuts == 1 or step.statement.defines or step.statement.imports)
        ]
        if self._cuts == len(CUTS):
            for number, table in self._tables.items():
                verdict = unearned(table, "failed", message)
                self.results.setdefault(number, Result(verdict, self._faults))

    def _judge(self, number: int, answer: Answer) -> Result:
        table, ending = self._tables[number], self._stopped.get(number)
        outcomes = answer.results.outcomes
        if ending and ending.reason != "time" and len(outcomes) == ending.call:
            mistake, what = wording.accident(ending.reason, self._limits)
            outcomes[-1] = outcomes[-1]._replace(error=f"Your code {what}.", mistake=mistake)
        try:
            verdict = judge(table, answer.results)
        except Exception as error:
            verdict = unearned(table, "failed", "The answer could not be compared.")
            return Result(verdict, [_fault("fault", describe(error))])
        if verdict.status == "passed" or ending:
            return Result(verdict, [])
        met = list(answer.obstacles)
        if verdict.status == NOT_ATTEMPTED["missing"]:
            met += [Obstacle("name", name) for name in table.task.functions]
        obstacles = self._unbound.last_set(table.task.functions)
        obstacles += map(self._unbound.root_of, met)
        return Result(verdict, self._faults + obstacles)


def _fault(kind: str, error: str) -> Obstacle:
    return Obstacle(kind, " ".join(error.split())[:200] or "it gave up")
