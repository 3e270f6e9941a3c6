"""The figures of the class report."""

import math
from collections import Counter, defaultdict
from statistics import fmean, median
from typing import NamedTuple

from grader.gradebook.marks import held_group
from grader.gradebook.points import shown
from grader.gradebook.scheme import Scheme
from grader.gradebook.totals import NEEDS_MARKS, NO_SUBMISSION, Grade, Score
from mrlib.tutor.judging import NOT_ATTEMPTED


class Attention(NamedTuple):
    ungraded: list[Grade]  # no total, for a reason of their own
    doubtful: list[Grade]
    unmarked: list[Grade]
    absent: dict[str, list[Grade]]  # by what there is to say of it


class HeldGroup(NamedTuple):
    name: str  # in the marks
    cause: str
    remedy: str
    grades: list[Grade]


class Spread(NamedTuple):
    bins: list[tuple[str, int]]
    median: float
    mean: float
    out_of: float
    size: int
    is_final: bool  # or else the exercises alone, while marks are awaited


class PassRate(NamedTuple):
    exercise: str
    counts: dict[str, int]
    mean: float
    hardest: list[tuple[str, int]]  # the criterion that most of those who tried missed


class Mistake(NamedTuple):
    exercise: str
    name: str
    hint: str
    grades: list[Grade]


def attention(grades: list[Grade]) -> Attention:
    found = Attention([], [], [], defaultdict(list))
    for grade in sorted(grades, key=lambda grade: grade.status):
        if grade.status == NO_SUBMISSION:
            found.absent[grade.cause].append(grade)
        elif grade.status == NEEDS_MARKS and not grade.doubts:
            found.unmarked.append(grade)
        elif grade.holds and not grade.doubts:
            continue  # listed by cause
        elif grade.total is None:
            found.ungraded.append(grade)
        elif grade.cause or grade.doubts:
            found.doubtful.append(grade)
    return found


def held_groups(grades: list[Grade]) -> list[HeldGroup]:
    """The largest first."""
    groups: dict[str, HeldGroup] = {}
    for grade in grades:
        for hold in {hold.cause: hold for hold in grade.holds}.values():
            group = HeldGroup(held_group(hold.cause), hold.cause, hold.remedy, [])
            groups.setdefault(hold.cause, group).grades.append(grade)
    return sorted(groups.values(), key=lambda group: (-len(group.grades), group.cause))


def findings(grades: list[Grade]) -> list[tuple[str, list[Grade]]]:
    found = defaultdict(list)
    for grade in grades:
        for finding in grade.findings:
            found[finding].append(grade)
    return sorted(found.items(), key=lambda pair: (pair[0].startswith("`"), pair[0]))


def spread(grades: list[Grade], scheme: Scheme) -> Spread | None:
    examined = [grade for grade in grades if grade.scores]
    is_final = sum(grade.total is None for grade in examined) * 2 <= len(examined)
    if is_final:
        values, out_of = [g.total for g in grades if g.total is not None], scheme.out_of
    else:
        values = [sum(g.points[exercise] for exercise in scheme.exercises) for g in examined]
        out_of = sum(p for e, p in scheme.exercises.items() if e not in scheme.extra_credit)
    if not values:
        return None
    top = max(out_of, *values)
    width = next(w * 10**n for n in range(9) for w in (1, 2, 5) if top / (w * 10**n) <= 24)
    counts = Counter(math.floor(value / width) for value in values)
    bins = [(shown(n * width), counts[n]) for n in range(math.floor(top / width) + 1)]
    return Spread(bins, median(values), fmean(values), out_of, len(values), is_final)


def pass_rates(grades: list[Grade], scheme: Scheme) -> list[PassRate]:
    rates = []
    for exercise in scheme.exercises:
        examined = [grade for grade in grades if exercise in _judged(grade)]
        if not examined:
            continue
        scores = [grade.scores[exercise] for grade in examined]
        tried = [score for score in scores if score.verdict not in NOT_ATTEMPTED.values()]
        verdicts = Counter(score.verdict for score in tried)
        counts = {verdict: verdicts[verdict] for verdict in ("passed", "partial", "failed")}
        counts["untried"] = len(scores) - len(tried)
        missed = Counter(name for score in tried for name in score.unmet).most_common(1)
        mean = fmean(grade.points[exercise] for grade in examined)
        rates.append(PassRate(exercise, counts, mean, missed))
    return rates


def mistakes(grades: list[Grade]) -> list[Mistake]:
    """The commonest first. Those that were not recognised come last, with no name."""
    makers = defaultdict(list)
    for grade in grades:
        for exercise, score in _judged(grade).items():
            if score.unmet and score.verdict not in NOT_ATTEMPTED.values():
                makers[exercise, score.mistake].append(grade)
    found = []
    for (exercise, name), own in makers.items():
        hints = Counter(g.scores[exercise].hint or g.scores[exercise].message for g in own)
        found.append(Mistake(exercise, name, hints.most_common(1)[0][0] if name else "", own))
    return sorted(found, key=lambda m: (not m.name, -len(m.grades), m.exercise, m.name))


def _judged(grade: Grade) -> dict[str, Score]:
    """A held exercise says nothing of the student."""
    held = {hold.exercise for hold in grade.holds}
    return {exercise: score for exercise, score in grade.scores.items() if exercise not in held}
