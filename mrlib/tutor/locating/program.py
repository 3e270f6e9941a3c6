"""The student's functions as source, and copies of what they use, so that tries harm nothing."""

import ast
import builtins
import dis
import linecache
import re
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Collection, Sequence
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from functools import partial
from inspect import unwrap
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

from mrlib.tutor.locating.screening import Unsafe, screen_code, screen_library_object
from mrlib.tutor.locating.trees import PRINT, Node, bound_in, build, changed, replaced_everywhere

Namespace = dict[str, Any]
UNCHANGING = (str, bytes, int, float, complex, type(None), range, re.Pattern, Decimal, Fraction)
MAPPINGS = (dict, defaultdict, Counter, OrderedDict)
MOST_ITEMS = 2_000  # in one global; a larger one is the lesson's data, and no answer should use it
MOST_NODES = 3_000  # in all the definitions: some 150 lines
LONGEST_CELL = 200_000  # characters


class Definition(NamedTuple):
    """A `def`, a `class`, a lambda given a name, or a script."""

    name: str
    tree: Node
    filename: str
    lines: list[str]  # of its cell
    editable: bool


class _TooLarge(Exception):
    pass


class Program:
    """Some functions, and all that they name. Raises `Unsafe` if they can't be tried safely."""

    def __init__(
        self,
        namespace: Namespace,
        functions: Sequence[str],
        given: Collection[str],
        scripts: Sequence[str] = (),
    ) -> None:
        self.definitions: list[Definition] = []  # each after those that it needs
        self.values: Namespace = {}
        self.left_out: set[str] = set()  # too large to copy for each try
        self.items = 0  # in the values
        self._namespace, self._given = namespace, set(given) - set(functions)
        self._seen: set[str] = set()
        self._nodes = 0
        for name in functions:
            self._gather(name)
        self.definitions += map(script_definition, scripts)

    def fresh_globals(self, set_class: type) -> Namespace:
        copies: dict[int, Any] = {}
        values = {name: _copy(value, set_class, copies) for name, value in self.values.items()}
        return values | {"__name__": self._namespace.get("__name__", "__main__")}

    def _gather(self, name: str) -> None:
        if name in self._seen or name not in self._namespace:
            return
        self._seen.add(name)
        value = self._namespace[name]
        if code := self._own_code(value):
            self._define(name, code)
            return
        try:
            self.items += self._count(value, MOST_ITEMS)
            self.values[name] = value
        except (_TooLarge, RecursionError):
            self.left_out.add(name)

    def _own_code(self, value: Any) -> CodeType | None:
        """The code of a function that was written in this namespace, or of a method of a class."""
        for member in vars(value).values() if isinstance(value, type) else [value]:
            function = unwrap(member) if callable(member) else None
            if isinstance(function, FunctionType) and function.__globals__ is self._namespace:
                return function.__code__
        return None

    def _define(self, name: str, code: CodeType) -> None:
        lines = linecache.getlines(code.co_filename)
        tree = _statement_of(name, code, "".join(lines))
        nodes = list(ast.walk(tree))
        self._nodes += len(nodes)
        if self._nodes > MOST_NODES:
            raise Unsafe("it is too long")
        for used in _globals_in(tree):
            self._gather(used)
        screen_code(nodes, self._namespace)
        self.definitions.append(
            Definition(name, tree, code.co_filename, lines, name not in self._given)
        )

    def _count(self, value: Any, room: int) -> int:
        """How many items `_copy` has to go through. It can copy whatever this accepts."""
        kind, count = type(value), 1
        if isinstance(value, UNCHANGING) or _is_constant(value):
            return count
        if kind in MAPPINGS:
            parts = [value.keys(), value.values(), [getattr(value, "default_factory", None)]]
        elif kind in (list, set, frozenset, deque) or isinstance(value, tuple):
            parts = [value]
        elif kind is partial:
            parts = [[value.func], value.args, value.keywords.values()]
        elif isinstance(value, ModuleType) or callable(value):
            screen_library_object(value)
            return count
        else:
            raise Unsafe(f"a {kind.__name__} can't be copied")
        for part in parts:
            for item in part:
                count += self._count(item, room - count)
                if count > room:
                    raise _TooLarge
        return count


def script_definition(name: str, source: str | None = None) -> Definition:
    """A script as a function of no parameters, whose variables are the script's globals."""
    try:
        if source is None:
            with Path(name).open(encoding="utf-8") as file:
                source = file.read(LONGEST_CELL + 1)
        body = ast.parse(source).body if len(source) <= LONGEST_CELL else []
        compile(ast.Module(body, []), name, "exec")  # which refuses a `return` outside a function
    except (OSError, SyntaxError, ValueError) as error:
        raise Unsafe(f"{name} can't be read as Python") from error
    nodes = [node for line in body for node in ast.walk(line)]
    if not 0 < len(nodes) <= MOST_NODES:
        raise Unsafe("its script is empty or too long")
    screen_code(nodes, {}, is_script=True)
    called = {getattr(node.func, "id", "") for node in nodes if isinstance(node, ast.Call)}
    if set(bound_in(ast.Module(body, []))) & called & vars(builtins).keys():
        raise Unsafe("its script sets a built-in name that it calls")  # as only a module may
    for node in nodes:
        if isinstance(node, ast.Name) and node.id == "print":
            node.id = PRINT
    scopes = {
        node: ast.copy_location(ast.Nonlocal(node.names), node)
        for node in nodes
        if isinstance(node, ast.Global)
    }
    body = replaced_everywhere(body, scopes.get)
    function = ast.copy_location(changed(build("def _(): 0"), name=name, body=body), body[0])
    function.end_lineno, function.end_col_offset = body[-1].end_lineno, body[-1].end_col_offset
    try:
        compile(ast.Module([function], []), name, "exec")
    except SyntaxError as error:  # such as `import *`
        raise Unsafe(f"{name} can't be made a function") from error
    return Definition(name, function, name, source.split("\n"), True)


def _is_constant(value: Any) -> bool:
    """A member of an enum, or the class of one or of a named tuple."""
    is_class = isinstance(value, type) and issubclass(value, (Enum, tuple))
    return is_class or isinstance(value, Enum)


def _copy(value: Any, set_class: type, copies: dict[int, Any]) -> Any:
    """Like `deepcopy`, but its sets have an order that doesn't depend on the hash seed."""
    kind = type(value)
    if id(value) in copies:
        return copies[id(value)]
    if kind in MAPPINGS:
        copy = value.copy()
        for key in copy:
            copy[key] = _copy(value[key], set_class, copies)
    elif kind is set or kind is frozenset:
        copy = set_class(value)
    elif kind is list or kind is deque or isinstance(value, tuple):
        items = [_copy(item, set_class, copies) for item in value]
        copy = deque(items, value.maxlen) if kind is deque else getattr(kind, "_make", kind)(items)
    elif kind is partial:
        keywords = {key: _copy(item, set_class, copies) for key, item in value.keywords.items()}
        copy = partial(value.func, *_copy(value.args, set_class, copies), **keywords)
    else:
        return value
    copies[id(value)] = copy
    return copy


def _statement_of(name: str, code: CodeType, source: str) -> Node:
    """The top-level statement that made this code, and bound it to this name."""
    try:
        statements = ast.parse(source).body if len(source) <= LONGEST_CELL else []
    except (SyntaxError, ValueError) as error:
        raise Unsafe("its cell can't be read") from error
    for statement in statements:
        first = min(node.lineno for node in [statement, *getattr(statement, "decorator_list", [])])
        if first <= code.co_firstlineno <= (statement.end_lineno or first):
            match statement:
                case (
                    ast.FunctionDef(name=bound)
                    | ast.ClassDef(name=bound)
                    | ast.Assign(targets=[ast.Name(id=bound)], value=ast.Lambda())
                ) if bound == name:
                    return statement
    raise Unsafe(f"no statement defines {name}")


def _globals_in(tree: Node) -> list[str]:
    """The names that it looks up outside itself, as the compiler finds them."""
    waiting, names = [compile(ast.Module([tree], []), "", "exec", dont_inherit=True)], []
    for code in waiting:
        waiting += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
        steps = dis.get_instructions(code)
        names += [step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")]
    return sorted(set(names))
