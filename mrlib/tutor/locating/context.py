"""What a rule may know when it proposes edits, and the form in which it proposes them."""

import ast
from collections.abc import Callable, Iterable, Iterator, Sized
from functools import cached_property
from numbers import Number
from typing import Any, NamedTuple

from mrlib.tutor.locating.clues import Clues
from mrlib.tutor.locating.trees import Node, Site, bound_in
from mrlib.tutor.locating.watching import Watcher

COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
LOOPS = (ast.For, ast.While)
NUMBERS = (int, float)
TAKE_ITEMS = ("len", "sum", "min", "max", "sorted", "set", "list", "tuple", "dict", "enumerate")
BY_HAND = "Work out by hand what this gives, and what it should."


class Change(NamedTuple):
    """One edit, as a rule proposes it."""

    new: Node | list[Node]  # stands in place of the site's node
    advice: str  # what kind of thing to look at; never the mended code
    mark: Node = None  # the part to show, if not the site's node
    site: Site | None = None  # the node to replace, if not the one that the rule was given


class Context:
    """One site, and what was seen there."""

    def __init__(self, site: Site, watcher: Watcher, clues: Clues) -> None:
        self.site, self.clues = site, clues
        self.node: Node = site.node
        self.parent: Node = site.parent
        self._watcher = watcher

    def samples(self, node: Node = None) -> list[Any]:
        """A value of each type that an expression had; by default, the site's own."""
        node = node or self.node
        if isinstance(node, ast.Constant):
            return [node.value]
        return list(self._watcher.values.get(node, {}).values())

    def was(self, *kinds: type, node: Node = None) -> bool:
        return any(isinstance(value, kinds) for value in self.samples(node))

    def variables(self, *kinds: type) -> list[str]:
        """Those that had a value here, of one of these kinds if any are given."""
        return [
            name
            for name, samples in self._variables.items()
            if not kinds or any(isinstance(value, kinds) for value in samples)
        ]

    @cached_property
    def _variables(self) -> dict[str, list[Any]]:
        found: dict[str, list[Any]] = {}
        for site in self.site.upward():
            if isinstance(site.node, (*COMPREHENSIONS, ast.Lambda)):
                for name in bound_in(site.node):
                    found[name] = self.samples_of(name, site.node)
            elif isinstance(site.node, ast.stmt):
                seen = self._watcher.variables.get(site.node, {})
                return found | {name: list(seen[name].values()) for name in sorted(seen)}
        return found

    def samples_of(self, name: str, within: Node) -> list[Any]:
        """The values that a variable had, anywhere in some code."""
        return self._watcher.values_by_name(within).get(name, [])

    def is_value(self) -> bool:
        """Whether this is an expression whose value is used, other than by being called."""
        return (
            isinstance(self.node, ast.expr)
            and isinstance(getattr(self.node, "ctx", ast.Load()), ast.Load)
            and not isinstance(self.node, (ast.Starred, ast.Slice, ast.Yield, ast.YieldFrom))
            and not isinstance(self.parent, (ast.Expr, ast.JoinedStr))
            and self.site.field not in ("func", "format_spec", "decorator_list")
        )

    def accepts(self, *samples: Any) -> bool:
        """False if none of these, put here, could do anything but raise an error."""
        return not samples or any(map(self._accepts, samples))

    def _accepts(self, value: Any) -> bool:
        field = self.site.field
        match self.parent:
            case ast.Attribute(attr=attribute):
                return hasattr(value, attribute)
            case ast.Subscript() if field == "value":
                return hasattr(value, "__getitem__")
            case ast.Subscript(value=whole) if not self.was(dict, node=whole):
                return isinstance(value, int)
            case ast.Slice() | ast.Call(func=ast.Name(id="range")):
                return isinstance(value, int)
            case ast.For(target=target) | ast.comprehension(target=target) if field == "iter":
                items = value[:1] if isinstance(value, list | tuple | str) else ()
                return isinstance(value, Iterable) and all(_unpacks(target, item) for item in items)
            case ast.Assign(targets=[target]):
                return _unpacks(target, value)
            case ast.Call(func=ast.Name(id=called), args=[_]) if called in TAKE_ITEMS:
                return field != "args" or isinstance(value, Iterable)
            case ast.Call(func=ast.Attribute(attr="map_reduce")) if self.site.position in (0, 1):
                return callable(value)
            case ast.Compare(ops=[ast.In() | ast.NotIn()]) if field == "comparators":
                return isinstance(value, Iterable)
            case ast.BinOp(left, ast.Add() | ast.Sub() | ast.Div(), right) | ast.Compare(
                left, [ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE()], [right]
            ):
                others = self.samples(right if field == "left" else left)
                is_number = [isinstance(other, Number) for other in others]
                return not others or isinstance(value, Number) in is_number
        return True

    def fitting(self, variables: list[str]) -> list[str]:
        return [each for each in variables if self.accepts(*self._variables.get(each, ()))]

    def is_condition(self) -> bool:
        return self.site.field in ("test", "ifs") or isinstance(self.parent, ast.BoolOp)


def _unpacks(target: Node, value: Any) -> bool:
    if not isinstance(target, ast.Tuple) or any(isinstance(t, ast.Starred) for t in target.elts):
        return True
    return (
        len(value) == len(target.elts) if isinstance(value, Sized) else isinstance(value, Iterable)
    )


Rule = Callable[[Context], Iterator[Change]]
