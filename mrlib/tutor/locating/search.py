"""Try edits until the cases pass: first one edit, then a second after the first ones that help."""

import re
from ast import ClassDef
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

from mrlib.tutor.locating import pointers
from mrlib.tutor.locating.cases import Cases
from mrlib.tutor.locating.causes import cause, changed_global
from mrlib.tutor.locating.clues import Clues, gather_clues
from mrlib.tutor.locating.edits import TIERS, Edit, edits
from mrlib.tutor.locating.effects import effect
from mrlib.tutor.locating.evidence import Evidence
from mrlib.tutor.locating.inventing import inventions
from mrlib.tutor.locating.omissions import GOES_ON, GUARD, NUDGE, ORDER, PART
from mrlib.tutor.locating.origins import origin
from mrlib.tutor.locating.pointers import Pointer
from mrlib.tutor.locating.program import Namespace, Program
from mrlib.tutor.locating.screening import Unsafe
from mrlib.tutor.locating.slips import FALSY
from mrlib.tutor.locating.steps import AscendingSet, DescendingSet, Meter, OutOfSteps
from mrlib.tutor.locating.trees import unread_in
from mrlib.tutor.locating.trials import Result, Trials, Version, quietly
from mrlib.tutor.locating.watching import Watcher

# In steps, from the start of the search; see `trials.py` for what counts.
EFFORT_ON_TIERS = (900_000, 900_000, 1_500_000, 1_900_000, 2_400_000)
EFFORT_ON_TWO_EDITS = 3_500_000
EFFORT_IN_ALL = 3_800_000
EFFORT_AFTER_A_STOP = 500_000  # the student has already waited for an endless loop to be stopped
EFFORT_ON_RANKING = 300_000
EFFORT_ON_LAST_RESORTS = 200_000
_AN_ERROR = Exception()  # kept in place of a real one, which would keep all of its frames
PASSED_OVER = Exception  # `Unsafe` code, or code so odd that a rule fails: the check must go on
FIRST_EDITS = 8  # that get a second
LUCKIEST = (NUDGE, GOES_ON)
Tried = list[tuple[Edit, Result]]  # edits that are no mend, with their first results
INVENTED, WIDE = len(TIERS), len(TIERS) + 1  # the tiers that come after those of the rules


def locate(
    namespace: Namespace,
    functions: Sequence[str],
    cases: Cases,
    given: Collection[str] = (),
    scripts: Sequence[str] = (),
) -> Pointer | None:
    """Where to look in these functions and scripts, and in their helpers other than `given`."""
    with quietly():
        try:
            program = Program(namespace, functions, given, scripts)
            return _Search(Trials(program, cases), cases).pointer()
        except (PASSED_OVER, OutOfSteps):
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
    def __init__(self, trials: Trials, cases: Cases) -> None:
        self._trials, self._program, self._cases = trials, trials.program, cases
        self._tokens = [_tokens(repr(answer)) for answer in cases.expected]
        self._nearnesses: dict[tuple[int, str], float] = {}

    def pointer(self) -> Pointer | None:
        start = self._start(self._trials.original)
        if any(isinstance(result.error, Unsafe) for result in start.results):
            return None
        seen = Evidence(self._trials, self._cases, start.results, start.watcher)
        if (pointer := changed_global(seen)) or not seen.failures:
            return pointer
        is_endless = any(isinstance(result.error, OutOfSteps) for result in start.results)
        tried: Tried = []
        for tier in range(INVENTED + 1):
            limit = EFFORT_ON_TIERS[tier]
            self._trials.limit = EFFORT_AFTER_A_STOP if is_endless else limit
            if mends := list(self._mends(start, self._edits(start, tier), tried)):
                mends = _likeliest(mends)
                pointer = pointers.to_any(self._program, mends)
                if pointer and not mends[0].is_loose:
                    return pointer
                return cause(seen) or pointer or effect(seen) or self._last_resort(start, [], seen)
        if (pointer := cause(seen)) or is_endless:
            return pointer or effect(seen)
        pointer = self._pair(start, tried) or effect(seen) or self._far_fetched(start)
        return pointer or self._last_resort(start, tried, seen)

    def _last_resort(self, start: _Start, tried: Tried, seen: Evidence) -> Pointer | None:
        self._trials.limit = self._trials.effort + EFFORT_ON_LAST_RESORTS
        return self._over_budget(start, tried) or origin(seen)

    def _over_budget(self, start: _Start, tried: Tried) -> Pointer | None:
        """An edit that puts every answer right, where the budget is a second matter."""

        def is_right(case: int, result: Result) -> bool:
            return result.passed or (not result.error and self._cases.is_right(case, result.answer))

        cases = start.order()
        if not self._cases.excess or all(is_right(case, start.results[case]) for case in cases):
            return None
        for edit, first in tried:
            is_hopeful = (
                not edit.is_loose and self._trials.has_effort() and is_right(cases[0], first)
            )
            if is_hopeful and all(map(is_right, cases, self._trials.run(edit.version, cases))):
                pointer = pointers.to_any(self._program, [edit])
                return pointer and pointer._replace(message=pointers.RIGHT_BUT_COSTLY)
        return None

    def _far_fetched(self, start: _Start) -> Pointer | None:
        self._trials.limit = EFFORT_IN_ALL
        mends = list(self._mends(start, self._edits(start, WIDE), []))
        return pointers.to_any(self._program, _likeliest(mends)) if mends else None

    def _pair(self, start: _Start, tried: Tried) -> Pointer | None:
        self._trials.limit = self._trials.effort + EFFORT_ON_RANKING
        firsts = self._most_helpful(start, tried)
        self._trials.limit = EFFORT_ON_TWO_EDITS
        case = start.order()[0]
        before = start.results[case]
        harmful = {edit.key for edit, after in tried if after.error and not before.error}
        idle = {edit.key for edit, after in tried if before.answer and after.text == before.text}
        starts: dict[int, _Start] = {}
        # The most helpful first edit is worth more than the likeliest second one.
        for rank, tier in sorted(product(range(len(firsts)), range(WIDE + 1)), key=sum):
            if not self._trials.has_effort():
                break
            if rank not in starts:
                starts[rank] = self._start(firsts[rank].version)
            first, after = firsts[rank], starts[rank]
            hopeless = harmful | idle if after.order()[0] == case else harmful
            for second in self._mends(after, self._edits(after, tier, hopeless), []):
                pointer = pointers.to_both(self._program, first, second)
                if _is_sound(first, second, pointer, after.wins() > start.wins()):
                    return pointer
        return None

    def _start(self, version: Version) -> _Start:
        results, watcher = self._trials.watch(version)
        clues = gather_clues(self._program, results, self._cases.expected, self._cases.settings)
        return _Start(version, results, watcher, clues)

    def _edits(
        self, start: _Start, tier: int, skipped: Collection[Hashable] = ()
    ) -> Iterator[Edit]:
        if tier >= INVENTED:
            return inventions(self._trials, self._cases, start.version, start.results, tier == WIDE)
        ran = {node for node, _ in start.watcher.logs[start.order()[0]]} | set(start.version)
        ran |= {line for tree in start.version if isinstance(tree, ClassDef) for line in tree.body}
        return edits(
            self._program, start.version, TIERS[tier], start.watcher, start.clues, ran, skipped
        )

    def _mends(self, start: _Start, candidates: Iterable[Edit], tried: Tried) -> Iterator[Edit]:
        """The edits that pass every case. Each other goes in `tried`, with its first result."""
        order = start.order()
        for edit in candidates if self._trials.has_effort() else ():
            results = self._trials.run(edit.version, order)
            first = next(results)
            if first.passed and all(result.passed for result in results) and self._holds(edit):
                yield edit
            else:
                tried.append((edit, first._replace(error=first.error and _AN_ERROR)))
            if not self._trials.has_effort():
                return

    def _holds(self, edit: Edit) -> bool:
        """With the cases in their own order, and whichever way its sets are walked."""
        cases = range(len(self._cases.expected))
        return all(
            result.passed
            for set_class in (DescendingSet, AscendingSet)
            for result in self._trials.run(edit.version, cases, Meter(set_class))
        )

    def _most_helpful(self, start: _Start, tried: Tried) -> list[Edit]:
        """The edits that win most cases or, failing that, come nearest to the answers."""
        case, *others = start.order()
        was, before = start.results[case], self._score(dict(enumerate(start.results)))
        hopeful = [
            (edit, first)
            for edit, first in tried
            if first.text != was.text or (was.error and first.steps > was.steps)
        ]
        hopeful.sort(key=lambda entry: (-self._nearness(case, entry[1]), entry[0].is_loose))
        best: dict[Any, Edit] = {}
        alike: Counter[str] = Counter()
        for edit, first in hopeful:
            if not self._trials.has_effort() or (first.error and not was.error):
                break
            alike[first.text] += 1
            if alike[first.text] > 3 and not first.passed:
                continue
            results = dict(zip(others, self._trials.run(edit.version, others), strict=True))
            score = self._score(results | {case: first})
            if score > before or (first.error and score == before):
                best.setdefault((score, edit.mark), edit)
        ranked = sorted(best, key=lambda key: key[0], reverse=True)
        scores = [score for score, _ in ranked]  # edits that score the same mostly do the same
        ranked = [key for n, key in enumerate(ranked) if scores[:n].count(key[0]) < 2]
        return [best[key] for key in ranked[:FIRST_EDITS]]

    def _score(self, results: dict[int, Result]) -> tuple[int, float]:
        nearness = sum(self._nearness(case, results[case]) for case in sorted(results))
        return sum(result.passed for result in results.values()), round(nearness, 6)

    def _nearness(self, case: int, result: Result) -> float:
        """From 0 for an error to 1 for a pass."""
        if result.passed or result.error:
            return float(result.passed)
        if (key := (case, result.text)) not in self._nearnesses:
            ours, theirs = _tokens(result.text), self._tokens[case]
            words = [
                Counter({each for each in side if type(each) is str}) for side in (ours, theirs)
            ]
            self._nearnesses[key] = 0.1 + 0.4 * _share(ours, theirs) + 0.4 * _share(*words)
        return self._nearnesses[key]


def _share(ours: Counter[Any], theirs: Counter[Any]) -> float:
    return (ours & theirs).total() / max(1, (ours | theirs).total())


def _likeliest(mends: list[Edit]) -> list[Edit]:
    """Of several mends, some only make up for the fault, or go round the code that holds it."""

    def doubt(mend: Edit) -> tuple[int, ...]:
        # Where a 0 is taken for false, any edit that keeps the 0 away passes too.
        unread = sum(len(unread_in(tree)) for tree in mend.version)
        return mend.advice != FALSY, mend.is_repeated, unread, mend.is_loose, mend.advice == GUARD

    least = min(map(doubt, mends))
    return [mend for mend in mends if doubt(mend) == least]


def _is_sound(first: Edit, second: Edit, pointer: Pointer, first_wins: bool) -> bool:
    """Two edits fit the cases by luck far oftener than one, so a loose one needs support."""
    loose = [edit for edit in (first, second) if edit.is_loose]
    if len(pointer.places) == 1:
        is_new_order = any(edit.advice == ORDER for edit in loose)  # it can hide a later mistake
        return not is_new_order and (len(loose) < 2 or all(edit.advice == PART for edit in loose))
    return not loose or (first_wins and len(loose) == 1 and loose[0].advice not in LUCKIEST)


def _tokens(answer: str) -> Counter[Any]:
    """Its words and numbers, and each with the next, so that order counts for something."""
    words = re.findall(r"[^\s\[\](){}',:]+|[\[(]", answer.replace("(", "["))
    return Counter([*words, *zip(["", *words], [*words, ""], strict=True)])
