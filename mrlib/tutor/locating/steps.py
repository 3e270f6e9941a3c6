"""Count the steps of a try, and stop it when they run out, with no clock, thread or signal.

The code is rewritten to call a `Meter`: at each turn of a loop, at each call of its functions, and
with each value that it hands to something whose work grows with that value's size.
"""

import ast
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator
from typing import Any, ClassVar

from mrlib.tutor.locating.screening import harmless_builtins
from mrlib.tutor.locating.trees import OPAQUE_FIELDS, Node, as_value, changed

ITEMS_PER_STEP = 8
MOST_BITS = 2_000
STEPS_PER_CALL = 8  # so that the steps run out before the stack does
STEPS_PER_JOB = 400  # the engine's own work, however few the records
STEPS_PER_PAIR = 3  # and its work on each pair
NOWHERE = {"lineno": 0, "end_lineno": 0, "col_offset": 0, "end_col_offset": 0}
GUARDED = {ast.Mult: "_mr_times", ast.Pow: "_mr_power", ast.LShift: "_mr_shift"}
WRITTEN_OUT = (ast.Constant, ast.Tuple, ast.List, ast.Lambda, ast.GeneratorExp, ast.Starred)
# Their results can be far longer than their arguments weigh, as with a list of one long string.
MAKE_TEXT = ("str", "repr", "format", "join", "replace", "sub", "dumps", "sum")
SET_OPERATORS = (ast.Sub, ast.BitAnd, ast.BitOr, ast.BitXor)


class OutOfSteps(BaseException):
    """Not an Exception, so that `except Exception` lets it by. A bare `except` meets it again."""


class DescendingSet(set):
    """A set whose order doesn't depend on the hash seed."""

    descending: ClassVar[bool] = True

    def __iter__(self) -> Iterator[Any]:
        items = list(super().__iter__())
        if all(isinstance(item, (int, float)) for item in items):  # their order never varies
            return iter(items)
        return iter(sorted(items, key=repr, reverse=self.descending))

    def __repr__(self) -> str:
        return "{" + ", ".join(map(repr, self)) + "}" if self else "set()"

    def pop(self) -> Any:
        for item in self:
            self.remove(item)
            return item
        return super().pop()


class AscendingSet(DescendingSet):
    descending = False


def _keeping_its_class(method: Callable[..., Any]) -> Callable[..., Any]:
    return lambda self, *others: type(self)(method(self, *others))


for _method in ("copy", "difference", "intersection", "symmetric_difference", "union"):
    setattr(DescendingSet, _method, _keeping_its_class(getattr(set, _method)))

SEQUENCES = (str, bytes, list, tuple, deque)
SIZED = frozenset({*SEQUENCES, dict, defaultdict, Counter, set, DescendingSet, AscendingSet, range})


class Meter:
    def __init__(self, set_class: type) -> None:
        self.left = 0
        self.set_class = set_class
        self.builtins = harmless_builtins() | {
            "print": lambda *_, **__: None,
            "range": lambda *bounds: self.weigh(range(*bounds)),
            "pow": self.power,
            "set": set_class,
            "_mr_spend": self.spend,
            "_mr_weigh": self.weigh,
            "_mr_times": self.times,
            "_mr_power": self.power,
            "_mr_shift": self.shift,
            "_mr_ordered": lambda value: set_class(value) if type(value) is set else value,
        }

    def spend(self, steps: int = 1) -> bool:
        self.left -= steps
        if self.left < 0:
            raise OutOfSteps
        return True

    def weigh(self, value: Any) -> Any:
        if type(value) in SIZED:
            self.spend(1 + len(value) // ITEMS_PER_STEP)
        return value

    def times(self, left: Any, right: Any) -> Any:
        for factor, other in ((left, right), (right, left)):
            if isinstance(factor, int):
                self._allow(factor.bit_length())
                if isinstance(other, SEQUENCES):
                    self.spend(max(0, factor) * len(other) // ITEMS_PER_STEP)
        return left * right

    def power(self, base: Any, exponent: Any, modulus: Any = None) -> Any:
        if isinstance(exponent, int) and not isinstance(base, float) and modulus is None:
            self._allow(abs(exponent) * int(base).bit_length())
        return pow(base, exponent, modulus)

    def shift(self, number: Any, places: Any) -> Any:
        self._allow(places)
        return number << places

    def _allow(self, bits: int) -> None:
        if bits > MOST_BITS:
            self.spend(self.left + 1)


class Rewriter:
    """Makes metered copies of trees. What an edit shares with its original is rewritten once."""

    def __init__(self) -> None:
        self._done: dict[Node, Node] = {}

    def rewrite(self, node: Node) -> Node:
        if node not in self._done:
            self._done[node] = self.finish(node, _metered(self._copy(node)))
        return self._done[node]

    def finish(self, original: Node, copy: Node) -> Node:
        """For a subclass to add to."""
        return copy

    def _copy(self, node: Node) -> Node:
        copy = changed(node) if "lineno" in node.__dict__ else changed(node, **NOWHERE)
        fields = copy.__dict__
        for field in node._fields:
            value = fields.get(field)
            if field in OPAQUE_FIELDS:
                continue
            if isinstance(value, ast.AST):
                fields[field] = self.rewrite(value)
            elif isinstance(value, list):
                fields[field] = [self.rewrite(v) if isinstance(v, ast.AST) else v for v in value]
        return copy


def call(function: str, *arguments: Node, at: Node = None) -> Node:
    """A call of one of the meter's functions. An error in it is placed `at` a node."""
    place: Any = {key: getattr(at, key) for key in NOWHERE} if at else NOWHERE
    return ast.Call(ast.Name(function, ast.Load(), **place), list(arguments), [], **place)


def constant(value: Any) -> Node:
    return changed(ast.Constant(value), **NOWHERE)


def statement(expression: Node) -> Node:
    return changed(ast.Expr(expression), **NOWHERE)


TURN = call("_mr_spend")
JOB = call("_mr_spend", constant(STEPS_PER_JOB))
PAIR = call("_mr_spend", constant(STEPS_PER_PAIR))
ENTRY = call("_mr_spend", constant(STEPS_PER_CALL))


def _weighed(node: Node) -> Node:
    """For a value that may have been built up earlier, and so be of any size."""
    return node if isinstance(node, WRITTEN_OUT) else call("_mr_weigh", node, at=node)


def _metered(node: Node) -> Node:
    """Add the meter's calls to a fresh copy of one node, whose children have theirs."""
    match node:
        case ast.For() | ast.While():
            node.body = [statement(TURN), *node.body]
        case ast.comprehension():
            node.ifs = [TURN, *node.ifs]
        case ast.FunctionDef():
            node.body = [statement(ENTRY), *node.body]
        case ast.Lambda():
            node.body = changed(ast.BoolOp(ast.And(), [ENTRY, node.body]), **NOWHERE)
        case ast.Call(func=ast.Name(id="len" | "range" | "print" | "isinstance")):
            pass
        case ast.Call(func=function):
            node.args = list(map(_weighed, node.args))
            if getattr(function, "attr", "") == "map_reduce":
                return changed(ast.BoolOp(ast.And(), [JOB, node]), **NOWHERE)
            if getattr(function, "attr", "") == "stable_partitioner":
                return changed(ast.BoolOp(ast.And(), [ENTRY, node]), **NOWHERE)
            if isinstance(function, ast.Attribute) and function.attr != "append":
                node.func = changed(function, value=_weighed(function.value))
            if getattr(function, "id", getattr(function, "attr", "")) in MAKE_TEXT:
                return _weighed(node)
        case ast.Expr(value=ast.Yield()):
            node.value = changed(ast.BoolOp(ast.And(), [PAIR, node.value]), **NOWHERE)
        case ast.JoinedStr():
            return _weighed(node)
        case ast.Compare(ops=[ast.In() | ast.NotIn()]):
            node.comparators = list(map(_weighed, node.comparators))
        case ast.Starred(ctx=ast.Load()) | ast.FormattedValue() | ast.YieldFrom():
            node.value = _weighed(node.value)
        case ast.Set() | ast.SetComp():
            return call("_mr_ordered", node, at=node)
        case ast.BinOp(op=operator) if type(operator) in GUARDED:
            return call(GUARDED[type(operator)], node.left, node.right, at=node)
        case ast.BinOp(op=operator):
            return call(
                "_mr_ordered" if isinstance(operator, SET_OPERATORS) else "_mr_weigh", node, at=node
            )
        case ast.AugAssign(op=operator, target=target) if type(operator) in GUARDED:
            product = call(GUARDED[type(operator)], as_value(target), node.value, at=node)
            return ast.copy_location(ast.Assign([target], product), node)
        case ast.AugAssign():
            node.value = _weighed(node.value)
    return node
