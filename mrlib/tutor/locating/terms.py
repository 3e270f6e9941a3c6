"""Small expressions over some variables, of which no two have the same values in every scene."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import product
from typing import Any

NUMBER, TEXT, ROW, TABLE, TRUTH, OTHER = "number", "text", "row", "table", "truth", "other"
KINDS = {int: NUMBER, float: NUMBER, str: TEXT, list: ROW, tuple: ROW, dict: TABLE, bool: TRUTH}
KINDS[type(None)] = OTHER
SIZED, SIMPLE = (TEXT, ROW, TABLE), (NUMBER, TEXT, ROW)
MOST_OPERANDS = 30
LONGEST = 60  # items in a value
# Each form, with the kinds of X and Y that it suits. None changes a value, or makes a large one.
Forms = list[tuple[Sequence[str], Sequence[str], str]]
PARTS: Forms = [
    ((ROW, TEXT), (), "X[0]; X[1]; X[-1]; X[-2]"),
    (SIZED, (), "len(X)"),
    ((ROW,), (), "sum(X); max(X); min(X); len(set(X)); sum(_p[0] for _p in X)"),
    ((ROW,), (), "sum(_p[1] for _p in X); [_p[0] for _p in X]; [_p[1] for _p in X]"),
    ((TABLE,), (), "sum(X.values())"),
    ((ROW, TABLE), SIMPLE, "X[Y]"),
    ((ROW,), SIMPLE, "X.count(Y)"),
]
VALUES: Forms = [
    ((NUMBER,), (NUMBER,), "(X + Y); (X - Y); (X * Y); (X / Y); (X % Y); max(X, Y); min(X, Y)"),
    ((NUMBER,), (NUMBER,), "list(range(X, Y)[:99])"),
    ((ROW, TEXT), (NUMBER,), "X[Y:]; X[:Y]"),
    ((ROW,), (), "sorted(X); sorted(set(X)); [_b - _a for _a, _b in zip(X, X[1:])]"),
    ((TEXT,), (), "int(X); X.lower()"),
    (SIMPLE, SIMPLE, "(X, Y)"),
]
# Steps that may be missing around what the student wrote, one after another.
STEPS: Forms = [
    ((TEXT,), (), "X.lower(); X.strip(); X.split(); X[::-1]; X[1:]; X[:-1]; int(X); float(X)"),
    ((TEXT,), (TEXT,), "X.strip(Y); X.split(Y); X.replace(Y, ''); (X + Y); (Y + X)"),
    ((ROW,), (), "X[0]; X[-1]; X[::-1]; len(X); sum(X); max(X); min(X); sorted(X); tuple(X)"),
    ((ROW,), (), "list(dict.fromkeys(X)); [_b for _a in X for _b in _a]; [_a for _a in X if _a]"),
    ((ROW,), (), "[_p[0] for _p in X]; [_p[1] for _p in X]; [_p[::-1] for _p in X]; dict(X)"),
    ((ROW,), (NUMBER,), "X[Y:]; X[:Y]"),
    ((TABLE,), (), "list(X); list(X.values()); list(X.items())"),
    ((NUMBER,), (), "(-X); int(X); round(X)"),
    ((NUMBER,), (NUMBER,), "(X + Y); (X - Y); (X * Y); (X / Y); (X // Y); (Y - X); max(X, Y)"),
]
TESTS: Forms = [
    ((*SIZED, NUMBER, TRUTH, OTHER), (), "bool(X); (not X)"),
    ((OTHER,), (), "(X is None); (X is not None)"),
    ((TEXT,), (), "X.isdigit(); X.isalpha()"),
    *(((kind,), (kind,), "(X == Y); (X != Y); (X < Y); (X <= Y)") for kind in SIMPLE),
    (SIMPLE, (ROW, TABLE), "(X in Y); (X not in Y)"),
    ((TEXT,), (TEXT,), "(X in Y); (X not in Y)"),
]


def is_small(value: Any, depth: int = 3) -> bool:
    """Plain data that is not empty, and is safe to work with outside the meter."""
    if type(value) in (list, tuple):
        return 0 < len(value) <= LONGEST and depth > 0 and is_small(value[0], depth - 1)
    return type(value) in (int, float) or (type(value) is str and 0 < len(value) <= LONGEST)


@dataclass
class Term:
    source: str
    values: list[Any]  # in each scene
    size: int = 1
    uses: frozenset[str] = frozenset()  # variables

    @cached_property
    def kind(self) -> str:
        kinds = {KINDS.get(type(value), "") for value in self.values}
        return "" if "" in kinds else kinds.pop() if len(kinds) == 1 else OTHER


class Terms:
    def __init__(self, leaves: list[Term]) -> None:
        self.work = 0  # values that were worked out
        self._seen: set[str] = set()
        leaves = [leaf for leaf in leaves if leaf.kind and self._is_new(leaf)]
        self.operands = [*leaves, *filter(self._is_new, self._made(PARTS, leaves, leaves))]
        self._leaves = leaves

    def made(self, forms: Forms) -> Iterator[Term]:
        operands = self.operands[:MOST_OPERANDS]
        return filter(self._is_new, self._made(forms, operands, operands))

    def thresholds(self) -> Iterator[Term]:
        """Tests against a value that recurs, as the exercise's text may have named one."""
        for term in self.operands[:MOST_OPERANDS]:
            forms = {NUMBER: "(X == Y); (X >= Y); (X <= Y)", TEXT: "(X == Y); (X != Y)"}
            counts = Counter(term.values if term.kind in forms else ())
            seen = [each for each, times in counts.most_common(6) if times > 1]
            bounds = [Term(f"({each!r})", [each] * len(term.values), 3) for each in seen]
            suited: Forms = [(SIMPLE, SIMPLE, forms.get(term.kind, ""))]
            yield from filter(self._is_new, self._made(suited, [term], bounds))

    def built_on(self, first: Term) -> list[Term]:
        """With one step or two."""
        once = list(filter(self._is_new, self._made(STEPS, [first], self.operands[:MOST_OPERANDS])))
        return [*once, *filter(self._is_new, self._made(STEPS, once[:MOST_OPERANDS], self._leaves))]

    def _made(self, forms: Forms, firsts: list[Term], seconds: list[Term]) -> Iterator[Term]:
        for lefts, rights, sources in forms:
            xs = [term for term in firsts if term.kind in lefts]
            ys = [term for term in seconds if term.kind in rights]
            pairs: Iterable[Any] = product(xs, ys) if rights else zip(xs, xs, strict=True)
            for (x, y), source in product(pairs, sources.split("; ")):
                if not (uses := x.uses | y.uses) or (rights and x is y):
                    continue
                self.work += len(x.values)
                try:
                    values = list(map(function_of(source), x.values, y.values))
                except Exception:
                    continue
                size = 1 + x.size + (y.size if rights else 0)
                text = source.replace("X", "{0}").replace("Y", "{1}").format(x.source, y.source)
                yield Term(text, values, size, uses)

    def _is_new(self, term: Term) -> bool:
        text = repr(term.values)
        self.work += len(text) // 8
        is_new = text not in self._seen
        self._seen.add(text)
        return is_new


@cache
def function_of(source: str) -> Callable[[Any, Any], Any]:
    return eval(f"lambda X, Y: {source}")
