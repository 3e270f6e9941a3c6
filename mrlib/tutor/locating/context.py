"""What a rule may know when it proposes edits, and the form in which it proposes them."""

import ast
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

from mrlib.tutor.locating.clues import Clues
from mrlib.tutor.locating.trees import Node, Site, bound_in
from mrlib.tutor.locating.watching import Watcher

COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
LOOPS = (ast.For, ast.While)
NUMBERS = (int, float)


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

    def ran(self) -> bool:
        statement = self.site.enclosing(ast.stmt)
        return statement is not None and statement.node in self._watcher.variables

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
        values = []
        for node in ast.walk(within):
            if isinstance(node, ast.Name) and node.id == name:
                values += self.samples(node)
            elif isinstance(node, ast.stmt):
                values += self._watcher.variables.get(node, {}).get(name, {}).values()
        return values

    def is_value(self) -> bool:
        """Whether this is an expression whose value is used, other than by being called."""
        return (
            isinstance(self.node, ast.expr)
            and isinstance(getattr(self.node, "ctx", ast.Load()), ast.Load)
            and not isinstance(self.node, (ast.Starred, ast.Slice, ast.Yield, ast.YieldFrom))
            and not isinstance(self.parent, (ast.Expr, ast.JoinedStr))
            and self.site.field not in ("func", "format_spec", "decorator_list")
        )

    def is_condition(self) -> bool:
        return self.site.field in ("test", "ifs") or isinstance(self.parent, ast.BoolOp)


Rule = Callable[[Context], Iterator[Change]]
