"""Try edits until the cases pass: first one edit, then a second after the first ones that help."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

from mrlib.tutor.locating import pointers
from mrlib.tutor.locating.clues import Clues, gather_clues
from mrlib.tutor.locating.context import Rule
from mrlib.tutor.locating.edits import TIERS, Edit, edits
from mrlib.tutor.locating.omissions import LOOSE, NUDGE, ORDER, PART
from mrlib.tutor.locating.program import Namespace, Program
from mrlib.tutor.locating.slips import FALSY
from mrlib.tutor.locating.steps import AscendingSet, DescendingSet, Meter, OutOfSteps
from mrlib.tutor.locating.trials import Attempt, Result, Trials, Version, quietly
from mrlib.tutor.locating.watching import Watcher

EFFORT_ON_ONE_EDIT = 2_000_000  # in steps; see `trials.py` for what counts
EFFORT_ON_RANKING = 800_000
EFFORT_IN_ALL = 2_800_000
EFFORT_AFTER_A_STOP = 500_000  # the student has already waited for an endless loop to be stopped
_AN_ERROR = Exception()  # kept in place of a real one, which would keep all of its frames
PASSED_OVER = Exception  # `Unsafe` code, or code so odd that a rule fails: the check must go on
FIRST_EDITS = 6  # that get a second


def locate(
    namespace: Namespace,
    functions: Sequence[str],
    attempt: Attempt,
    expected: Sequence[Any],
    given: Collection[str] = (),
    settings: Sequence[str] = (),
    is_measured: bool = False,
) -> pointers.Pointer | None:
    """Where to look in these functions, and in the student's helpers that they call.

    `attempt(namespace, number)` runs one case, and gives whether it passed and its answer. That
    answer and the `expected` ones are plain data. The functions in `given` are never edited.
    `settings` are the globals that `attempt` sets. Where it measures jobs too, fewer edits fit.
    """
    with quietly():
        try:
            program = Program(namespace, functions, given)
            trials = Trials(program, attempt, len(expected), is_measured)
            return _Search(trials, expected, settings).pointer()
        except PASSED_OVER:
            return None


class _Start(NamedTuple):
    """A version to make edits to."""

    version: Version
    results: list[Result]
    watcher: Watcher
    clues: Clues

    def wins(self) -> int:
        return sum(result.passed for result in self.results)

    def order(self) -> list[int]:
        """The cases, with those that are likeliest to fail again first."""
        return sorted(range(len(self.results)), key=lambda case: self.results[case].passed)


class _Search:
    def __init__(self, trials: Trials, expected: Sequence[Any], settings: Sequence[str]) -> None:
        self._trials, self._program = trials, trials.program
        self._expected, self._settings = expected, settings
        self._tokens = [_tokens(answer) for answer in expected]

    def pointer(self) -> pointers.Pointer | None:
        start = self._start(self._trials.original)
        if all(result.passed for result in start.results):
            return None
        is_endless = any(isinstance(result.error, OutOfSteps) for result in start.results)
        effort = EFFORT_AFTER_A_STOP if is_endless else EFFORT_ON_ONE_EDIT
        tried: list[tuple[Edit, Result]] = []
        for rules in TIERS:
            if mends := list(self._mends(start, rules, effort, tried)):
                # Where a 0 is taken for false, any edit that keeps the 0 away passes too.
                mends = [mend for mend in mends if mend.advice == FALSY] or mends
                return pointers.to_any(self._program, mends) or self._to_error(start)
        firsts = [] if is_endless else self._most_helpful(start, tried)
        starts = [self._start(first.version) for first in firsts]
        # The most helpful first edit is worth more than the likeliest second one.
        for rank, tier in sorted(product(range(len(firsts)), range(len(TIERS))), key=sum):
            for second in self._mends(starts[rank], TIERS[tier], EFFORT_IN_ALL, []):
                pointer = pointers.to_both(self._program, firsts[rank], second)
                if _is_sound(firsts[rank], second, pointer, starts[rank].wins() > start.wins()):
                    return pointer
        return self._to_error(start)

    def _to_error(self, start: _Start) -> pointers.Pointer | None:
        found = (pointers.to_error(self._program, result.error) for result in start.results)
        return next(filter(None, found), None)

    def _start(self, version: Version) -> _Start:
        results, watcher = self._trials.watch(version)
        clues = gather_clues(self._program, results, self._expected, self._settings)
        return _Start(version, results, watcher, clues)

    def _mends(
        self, start: _Start, rules: list[Rule], effort: int, tried: list[tuple[Edit, Result]]
    ) -> Iterator[Edit]:
        """The edits that pass every case. Each other goes in `tried`, with its first result."""
        order = start.order()
        for edit in edits(self._program, start.version, rules, start.watcher, start.clues):
            if self._trials.effort > effort:
                return
            results = self._trials.run(edit.version, order)
            first = next(results)
            if first.passed and all(result.passed for result in results) and self._holds(edit):
                yield edit
            else:
                tried.append((edit, first._replace(error=first.error and _AN_ERROR)))

    def _holds(self, edit: Edit) -> bool:
        """With the cases in their own order, and whichever way its sets are walked."""
        cases = range(len(self._expected))
        return all(
            result.passed
            for set_class in (DescendingSet, AscendingSet)
            for result in self._trials.run(edit.version, cases, Meter(set_class))
        )

    def _most_helpful(self, start: _Start, tried: list[tuple[Edit, Result]]) -> list[Edit]:
        """The edits that win most cases or, failing that, come nearest to the answers."""
        order = start.order()
        before = self._score(dict(enumerate(start.results)))
        nearness = self._nearness(order[0], start.results[order[0]])
        hopeful = [(self._nearness(order[0], first), edit, first) for edit, first in tried]
        hopeful.sort(key=lambda entry: -entry[0])
        limit = self._trials.effort + EFFORT_ON_RANKING
        best: dict[Any, Edit] = {}
        for near, edit, first in hopeful:
            if self._trials.effort > min(limit, EFFORT_IN_ALL) or (near < nearness and first.error):
                break
            results = dict(zip(order[1:], self._trials.run(edit.version, order[1:]), strict=True))
            score = self._score(results | {order[0]: first})
            if score > before:
                best.setdefault((score, edit.mark), edit)
        ranked = sorted(best, key=lambda key: key[0], reverse=True)
        return [best[key] for key in ranked[:FIRST_EDITS]]

    def _score(self, results: dict[int, Result]) -> tuple[int, float]:
        nearness = sum(self._nearness(case, results[case]) for case in sorted(results))
        return sum(result.passed for result in results.values()), round(nearness, 6)

    def _nearness(self, case: int, result: Result) -> float:
        """From 0 for an error to 1 for a pass."""
        if result.passed or result.error:
            return float(result.passed)
        returned, expected = _tokens(result.answer), self._tokens[case]
        return 0.1 + 0.8 * (returned & expected).total() / (returned | expected).total()


def _is_sound(first: Edit, second: Edit, pointer: pointers.Pointer, first_wins: bool) -> bool:
    """Two edits fit the cases by luck far oftener than one, so a loose one needs support."""
    loose = [edit for edit in (first, second) if edit.advice in LOOSE]
    if len(pointer.places) == 1:
        is_new_order = any(edit.advice == ORDER for edit in loose)  # it can hide a later mistake
        return not is_new_order and (len(loose) < 2 or all(edit.advice == PART for edit in loose))
    return not loose or (first_wins and len(loose) == 1 and loose[0].advice != NUDGE)


def _tokens(answer: Any) -> Counter[Any]:
    """Its words and numbers, and each with the next, so that order counts for something."""
    words = re.findall(r"[^\s\[\]{}',:]+|\[", repr(answer).replace("{'tuple': ", ""))
    return Counter([*words, *zip(["", *words], [*words, ""], strict=True)])
