"""Syntax trees that are never changed in place: an edit makes a new tree, and shares the rest."""

import ast
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

Node = Any  # of any of the `ast` classes
# Nothing in these is edited or metered: they are not ordinary expressions.
OPAQUE_FIELDS = frozenset({"ctx", "op", "ops", "annotation", "returns", "pattern", "type_params"})
PRINT = "_mr_print"  # a script's `print`, which hands over its answer where a function's is idle


class Site(NamedTuple):
    """A node, and the way up from it to its definition."""

    node: Node
    above: "Site | None" = None
    field: str = ""
    position: int | None = None  # if that field is a list

    @property
    def parent(self) -> Node:
        return self.above.node if self.above else None

    @property
    def is_appended(self) -> bool:
        return self.field == "args" and called_by(self.parent) == "append"

    def upward(self) -> Iterator["Site"]:
        yield self
        if self.above:
            yield from self.above.upward()

    def enclosing(self, *kinds: type) -> "Site | None":
        """The nearest site of one of these kinds, which may be this one."""
        return next((site for site in self.upward() if isinstance(site.node, kinds)), None)

    def replaced(self, new: Node | list[Node]) -> Node:
        """The whole definition, with `new` here. A list stands for any number of nodes."""
        if self.above is None:
            return new
        if self.position is not None:
            siblings = list(getattr(self.parent, self.field))
            siblings[self.position : self.position + 1] = new if isinstance(new, list) else [new]
            new = siblings or ([ast.Pass()] if self.field == "body" else [])
        return self.above.replaced(changed(self.parent, **{self.field: new}))


def sites(site: Site) -> Iterator[Site]:
    """This site and all that lie below it, in the order of the tree."""
    yield site
    for field, value in ast.iter_fields(site.node):
        if field in OPAQUE_FIELDS:
            continue
        if isinstance(value, ast.AST):
            yield from sites(Site(value, site, field))
        elif isinstance(value, list):
            for position, item in enumerate(value):
                if isinstance(item, ast.AST):
                    yield from sites(Site(item, site, field, position))


def changed(node: Node, **fields: Any) -> Node:
    """A shallow copy, with other values for some fields."""
    copy = ast.AST.__new__(type(node))
    copy.__dict__.update(node.__dict__, **fields)
    return copy


def replaced_everywhere(tree: Node, replace: Callable[[Node], Node | None]) -> Node:
    """The tree, with a new node for each one that `replace` has one for."""
    if isinstance(tree, list):
        return [replaced_everywhere(item, replace) for item in tree]
    if not isinstance(tree, ast.AST) or not tree._fields:
        return tree
    if new := replace(tree):
        return new
    old = dict(ast.iter_fields(tree))
    parts = {field: replaced_everywhere(part, replace) for field, part in old.items()}
    return tree if parts == old else changed(tree, **parts)


def build(template: str, **parts: Node) -> Node:
    """The expression or statement in `template`, with nodes in place of the names in `parts`.

    >>> ast.unparse(build("sorted(X)[1:]", X=build("a + b")))
    'sorted(a + b)[1:]'
    """
    return replaced_everywhere(_parsed(template), lambda node: parts.get(getattr(node, "id", "")))


@lru_cache(4096)
def _parsed(template: str) -> Node:
    [statement] = ast.parse(template).body
    for node in ast.walk(statement):
        for attribute in node._attributes:
            delattr(node, attribute)
    return statement.value if isinstance(statement, ast.Expr) else statement


def name(identifier: str) -> ast.Name:
    return ast.Name(identifier, ast.Load())


def as_target(node: Node) -> Node:
    return changed(node, ctx=ast.Store())


def as_value(node: Node) -> Node:
    return changed(node, ctx=ast.Load())


def opening(node: Node, word: str) -> Node:
    """A mark on just the word that this node begins with, if it is in the source."""
    if not hasattr(node, "lineno"):
        return node
    return changed(node, end_lineno=node.lineno, end_col_offset=node.col_offset + len(word))


def swapped(items: list[Node], first: int, second: int) -> list[Node]:
    items = list(items)
    items[first], items[second] = items[second], items[first]
    return items


def without(items: list[Node], position: int) -> list[Node]:
    return items[:position] + items[position + 1 :]


@lru_cache(4096)
def names_in(node: Node) -> list[str]:
    return sorted({part.id for part in ast.walk(node) if isinstance(part, ast.Name)})


@lru_cache(1024)
def bound_in(node: Node) -> list[str]:
    """The parameters and variables that this code binds, each once."""
    found = (
        part.arg if isinstance(part, ast.arg) else part.id
        for part in ast.walk(node)
        if isinstance(part, ast.arg)
        or (isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store))
    )
    return list(dict.fromkeys(found))


def unread_in(node: Node) -> set[str]:
    """The variables that an assignment sets, and nothing reads."""
    parts = list(ast.walk(node))
    targets = [target for part in parts if isinstance(part, ast.Assign) for target in part.targets]
    read = (part.id for part in parts if isinstance(part, ast.Name) and type(part.ctx) is ast.Load)
    return {target.id for target in targets if isinstance(target, ast.Name)}.difference(read)


def is_idle(statement: Node) -> bool:
    """Whether it can have no bearing on the answer."""
    match statement:
        case ast.Pass() | ast.Expr(value=ast.Constant() | ast.Call(func=ast.Name(id="print"))):
            return True
    return False


def emitted_by(line: Node) -> Node:
    match line:
        case ast.Return(value=value) | ast.Expr(ast.Yield(value) | ast.YieldFrom(value)):
            return value
        case ast.Expr(value=ast.Call(func=ast.Name(id=called)) as value) if called == PRINT:
            return value
    return None


def item_of(loop: Node) -> Node:
    """The first variable that a `for` sets, or None."""
    return next((part for part in ast.walk(loop.target) if isinstance(part, ast.Name)), None)


def called_by(node: Node) -> str:
    """The name of the function or method, if this is a call."""
    match node:
        case ast.Call(func=ast.Name(id=called) | ast.Attribute(attr=called)):
            return called
    return ""
