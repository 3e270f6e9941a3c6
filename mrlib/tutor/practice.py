"""`mr.practice`: predict the result of a small map and fold, and be told which slip you made."""

from dataclasses import dataclass, field
from functools import reduce
from itertools import accumulate
from numbers import Real
from random import Random
from typing import Any, NamedTuple

from mrlib.job import Function

GOAL = 3  # right in a row
MAPS: dict[str, Function] = {
    "x + 1": lambda x: x + 1,
    "x - 2": lambda x: x - 2,
    "2 * x": lambda x: 2 * x,
    "x * x": lambda x: x * x,
    "10 - x": lambda x: 10 - x,
}
FOLDS: dict[str, Function] = {
    "a + b": lambda a, b: a + b,
    "a - b": lambda a, b: a - b,
    "b - a": lambda a, b: b - a,
    "2 * a + b": lambda a, b: 2 * a + b,
    "max(a, b)": max,
    "min(a, b)": min,
}
SLIPS = {
    "no map": "skip the map. The fold works on `mapped`, not on `numbers`.",
    "map last": "fold first, and map the result. The map comes first, on every number.",
    "swapped": "swap `a` and `b`. The accumulator is `a`, and the next item is `b`.",
    "backwards": "take the items from right to left. A fold begins at the left.",
    "stopped early": "stop one step early. The last item is folded in too.",
    "no start": "leave out the start value. It is the first `a`.",
    "start mapped": "map the start value too. Only the numbers are mapped.",
    "from zero": "start from 0. With no start value, `a` begins as the first item.",
}


class Reply(NamedTuple):
    """What `Problem.answer` said. It is true if the answer was right."""

    right: bool
    streak: int
    text: str

    def __bool__(self) -> bool:
        return self.right

    def __repr__(self) -> str:
        return self.text


@dataclass
class Streak:
    """Right first answers in a row. A problem counts once, even if it is posed again."""

    length: int = 0
    answered: set["Problem"] = field(default_factory=set)
    last_answer: Any = None
    newest: "Problem | None" = None  # drawn at random since that answer was given

    def note(self, problem: "Problem", right: bool) -> str:
        if problem in self.answered:
            return f"Only a first answer counts, so you stay at {self.length} in a row."
        self.answered.add(problem)
        self.length = self.length + 1 if right else 0
        if self.length >= GOAL:
            return f"That makes {self.length} in a row. You are ready to go on."
        return f"You have {self.length} in a row, of the {GOAL} to aim for."


_streak = Streak()


@dataclass(frozen=True)
class Problem:
    numbers: tuple[int, ...]
    map_body: str
    fold_body: str
    start: tuple[int, ...]  # the start value, or nothing

    def __repr__(self) -> str:
        start = "".join(f", {value}" for value in self.start)
        return (
            "What does the last line give?\n\n"
            f"    numbers = {list(self.numbers)}\n"
            f"    mapped = map(lambda x: {self.map_body}, numbers)\n"
            f"    reduce(lambda a, b: {self.fold_body}, mapped{start})"
        )

    def answer(self, value: Any) -> Reply:
        """Say whether `value` is the result, and if it isn't, give a hint."""
        if isinstance(value, (list, tuple)):
            text = "A map gives many values, but the fold then boils them down to one number."
            return Reply(False, _streak.length, text)
        if not isinstance(value, Real):
            text = "Give your prediction as a number between the brackets, as in `.answer(12)`."
            return Reply(False, _streak.length, text)
        is_left_over = self is _streak.newest and value == _streak.last_answer
        _streak.last_answer, _streak.newest = value, None
        if is_left_over:  # the cell was run again, before the student had seen the new problem
            text = (
                f"{value} was your answer to the last problem, so it doesn't count for this one. "
                "Put your new prediction in its place, and run this cell again."
            )
            return Reply(False, _streak.length, text)
        right = bool(value == self._steps()[-1])
        verdict = "Right." if right else f"Not {value}. {self._hint(value)}"
        if not right and self in _streak.answered:
            steps = ", then ".join(map(str, self._steps()))
            verdict += f"\nThe map gives {self._mapped()}. The accumulator is {steps}."
        standing = _streak.note(self, right)
        return Reply(right, _streak.length, f"{verdict}\n{standing}")

    def _mapped(self) -> list[int]:
        return list(map(MAPS[self.map_body], self.numbers))

    def _steps(self) -> list[int]:
        return list(accumulate([*self.start, *self._mapped()], FOLDS[self.fold_body]))

    def _hint(self, value: Real) -> str:
        for slip, result in self._slips().items():
            if result == value:
                return f"That is what you get if you {SLIPS[slip]}"
        return (
            f"The map gives {self._mapped()}, and `a` begins as {self._steps()[0]}. "
            "Write down `a` and `b` for each call."
        )

    def _slips(self) -> dict[str, int]:
        """What each slip gives, where that is not the right result."""
        each, fold = MAPS[self.map_body], FOLDS[self.fold_body]
        start, mapped, steps = self.start, self._mapped(), self._steps()
        results = {
            "no map": reduce(fold, self.numbers, *start),
            "map last": each(reduce(fold, self.numbers, *start)),
            "swapped": reduce(lambda a, b: fold(b, a), mapped, *start),
            "backwards": reduce(fold, reversed(mapped), *start),
            "stopped early": steps[-2],
        }
        if start:
            results["no start"] = reduce(fold, mapped)
            results["start mapped"] = reduce(fold, mapped, each(*start))
        else:
            results["from zero"] = reduce(fold, mapped, 0)
        return {slip: result for slip, result in results.items() if result != steps[-1]}


def practice(seed: int | None = None) -> Problem:
    """A random predict-the-result problem, or always the same one for a given `seed`.

    Show it, work it out in your head, and call its `answer` method with your prediction.
    """
    random = Random(seed)
    fold_body = random.choice(list(FOLDS))
    while True:
        numbers = tuple(random.sample(range(1, 8), random.randint(3, 4)))
        start = random.choice([(), (random.randint(1, 10),)])
        problem = Problem(numbers, random.choice(list(MAPS)), fold_body, start)
        results = problem._slips().values()
        # Where two slips give one result, a hint could name the wrong one.
        if not len(set(results)) == len(results) > 0:
            continue
        if seed is not None:
            return problem
        if problem._steps()[-1] != _streak.last_answer:
            _streak.newest = problem
            return problem
