"""One submission's examination. After an accident it starts afresh, without what caused that."""

from typing import Any

from grader.notebook.selection import Step
from grader.sandbox import wording
from grader.sandbox.client import WarmServer
from grader.sandbox.limits import Limits
from grader.sandbox.planning import Plan
from grader.sandbox.protocol import Ending, Order, Request
from grader.sandbox.replies import as_results, as_text, read_replies
from mrlib.tutor.judging import NOT_ATTEMPTED, Verdict, judge, unearned
from mrlib.tutor.table import Results, Table

PATIENCE = 5  # accidents in cells, before fewer of the statements are tried
NOTES_LIMIT = 20
CUTS = (
    "Some of the code that your answers don't use kept getting in the way, so none of it was run.",
    "Your cells could not all be run within the limits, so only imports and definitions were.",
    "Even your imports and definitions could not be run within the limits.",
)


class Sitting:
    def __init__(self, plan: Plan, tables: list[Table], limits: Limits) -> None:
        self._plan, self._tables, self._limits = plan, tables, limits
        self._steps = list(plan.steps)
        self._verdicts: dict[int, Verdict] = {}
        self._stopped: dict[int, Ending] = {}  # exercises that had an accident
        self._notes = list(plan.notes)
        self._errors: dict[int, str] = {}  # each cell's first
        self._accidents = self._cuts = 0

    def run(self, server: WarmServer) -> list[Verdict]:
        while waiting := [n for n in range(len(self._tables)) if n not in self._verdicts]:
            ending, data = server.run(*self._request(waiting))
            replies, first = read_replies(data), len(self._steps) + 1
            self._note_errors(replies)
            for step, number in enumerate(waiting, first):
                if results := as_results(replies.get(step), self._tables[number]):
                    self._verdicts[number] = self._judge(number, results)
            if ending.step < first:
                self._after_cell(ending)
            elif (number := waiting[min(ending.step - first, len(waiting) - 1)]) in self._verdicts:
                continue
            else:
                self._after_exercise(number, ending)
        return [self._verdicts[number] for number in range(len(self._tables))]

    def notes(self) -> list[str]:
        notes = [note for _, note in sorted([*self._notes, *self._errors.items()])]
        more = len(notes) - NOTES_LIMIT
        return notes[:NOTES_LIMIT] + [f"There are {more} more notes like these."] * (more > 0)

    def _request(self, waiting: list[int]) -> tuple[Request, Order]:
        exercises = [(n, self._stopped[n].call if n in self._stopped else 0) for n in waiting]
        request = Request(self._plan.sources, [s.statement.code for s in self._steps], exercises)
        allowances = list(map(self._allowance, self._steps))
        return request, Order(allowances, len(waiting), self._plan.preload)

    def _allowance(self, step: Step) -> float:
        if step.needed or step.statement.imports:
            return self._limits.cell_seconds
        return min(self._limits.cell_seconds, self._limits.scratch_seconds)

    def _note_errors(self, replies: dict[int, Any]) -> None:
        for number, step in enumerate(self._steps, 1):
            if number in replies and (step.cell in self._plan.own or step.needed):
                note = wording.failure(step.cell, as_text(replies[number]))
                self._errors.setdefault(step.cell, note)

    def _after_cell(self, ending: Ending) -> None:
        if ending.reason == "total" or not ending.step or self._accidents >= PATIENCE:
            return self._cut()
        step = self._steps[ending.step - 1]
        if step.needed and self._may_be_bystander(ending.crowded or ending.reason == "memory"):
            return self._cut()
        self._accidents += 1
        del self._steps[ending.step - 1]
        line = step.statement.line
        text = self._plan.sources[step.statement.code.co_filename].split("\n")[line - 1]
        what = wording.accident(ending.reason, self._limits)[1]
        note = f"A statement in code cell {step.cell + 1} {what}. The rest ran without it."
        self._notes.append((step.cell, f"{note}\n    line {line}:  {text.strip()[:200]}"))

    def _after_exercise(self, number: int, ending: Ending) -> None:
        """Run it again up to the fatal case, so that the feedback can show that one."""
        if self._may_be_bystander(ending.crowded):
            self._cut(told=False)
        elif ending.call and number not in self._stopped:
            self._stopped[number] = ending
        else:
            mistake, what = wording.accident(self._stopped.get(number, ending).reason, self._limits)
            table = self._tables[number]
            self._verdicts[number] = unearned(table, "failed", f"Your code {what}.", mistake)

    def _may_be_bystander(self, is_shared: bool) -> bool:
        """The cause may be a scratch cell's thread or process, or the memory that it holds."""
        return is_shared and not all(step.needed for step in self._steps)

    def _cut(self, told: bool = True) -> None:
        message, self._accidents = CUTS[self._cuts], 0
        self._cuts += 1
        if told:
            self._notes.append((-1, message))
        self._steps = [
            step
            for step in self._steps
            if step.needed and (self._cuts == 1 or step.statement.defines or step.statement.imports)
        ]
        if self._cuts == len(CUTS):
            for number, table in enumerate(self._tables):
                self._verdicts.setdefault(number, unearned(table, "failed", message))

    def _judge(self, number: int, results: Results) -> Verdict:
        table, ending = self._tables[number], self._stopped.get(number)
        if ending and ending.reason != "time" and len(results.outcomes) == ending.call:
            mistake, what = wording.accident(ending.reason, self._limits)
            last = results.outcomes.pop()
            results.outcomes.append(last._replace(error=f"Your code {what}.", mistake=mistake))
        try:
            verdict = judge(table, results)
        except Exception:
            return unearned(table, "failed", "What your code gave could not be compared.")
        unreadable = [self._plan.unreadable.get(name) for name in table.task.functions]
        if verdict.status in NOT_ATTEMPTED.values() and any(unreadable):
            return unearned(table, "failed", next(filter(None, unreadable)), "syntax-error")
        return verdict
