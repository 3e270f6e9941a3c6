"""The figures of the class report."""

import math
from collections import Counter, defaultdict
from statistics import fmean, median
from typing import NamedTuple

from grader.gradebook.points import shown
from grader.gradebook.scheme import Scheme
from grader.gradebook.totals import NEEDS_MARKS, NO_SUBMISSION, Grade
from mrlib.tutor.judging import NOT_ATTEMPTED


class Attention(NamedTuple):
    ungraded: list[Grade]  # no total, for a reason of their own
    doubtful: list[Grade]
    unmarked: list[Grade]
    absent: list[Grade]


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
    found = Attention([], [], [], [])
    for grade in sorted(grades, key=lambda grade: grade.status):
        if grade.status == NO_SUBMISSION:
            found.absent.append(grade)
        elif grade.status == NEEDS_MARKS:
            found.unmarked.append(grade)
            found.doubtful.extend([grade] * bool(grade.doubts))
        elif grade.total is None:
            found.ungraded.append(grade)
        elif grade.cause or grade.doubts:
            found.doubtful.append(grade)
    return found


def spread(grades: list[Grade], scheme: Scheme) -> Spread | None:
    examined = [grade for grade in grades if grade.scores]
    is_final = sum(grade.total is None for grade in examined) * 2 <= len(examined)
    if is_final:
        values, out_of = [g.total for g in grades if g.total is not None], scheme.out_of
    else:
        values = [sum(g.points[exercise] for exercise in scheme.exercises) for g in examined]
        out_of = scheme.out_of - sum(scheme.marked.values())
    if not values:
        return None
    top = max(out_of, *values)
    width = next(w * 10**n for n in range(9) for w in (1, 2, 5) if top / (w * 10**n) <= 24)
    counts = Counter(math.floor(value / width) for value in values)
    bins = [(shown(n * width), counts[n]) for n in range(math.floor(top / width) + 1)]
    return Spread(bins, median(values), fmean(values), out_of, len(values), is_final)


def pass_rates(grades: list[Grade], scheme: Scheme) -> list[PassRate]:
    examined, rates = [grade for grade in grades if grade.scores], []
    for exercise in scheme.exercises if examined else []:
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
        for exercise, score in grade.scores.items():
            if score.unmet and score.verdict not in NOT_ATTEMPTED.values():
                makers[exercise, score.mistake].append(grade)
    found = []
    for (exercise, name), own in makers.items():
        hints = Counter(g.scores[exercise].hint or g.scores[exercise].message for g in own)
        found.append(Mistake(exercise, name, hints.most_common(1)[0][0] * bool(name), own))
    return sorted(found, key=lambda m: (not m.name, -len(m.grades), m.exercise, m.name))
