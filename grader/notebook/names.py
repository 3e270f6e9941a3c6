"""The global names that a top-level statement reads, binds and changes in place."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from types import CodeType
from typing import NamedTuple

MUTATING_METHOD = re.compile(
    r"append.*|extend.*|(?:\w+_)?update|add(?:_.*)?|insert|remove.*|discard|pop.*|clear|sort"
    r"|reverse|rotate|subtract|fill|resize|put|seed|setdefault|setrecursionlimit|__\w+item__"
)
MUTATING_FUNCTION = re.compile(r"shuffle|heap\w+|insort\w*|setattr|delattr|next")
GIVES_COPIES = {"np", "numpy"}  # `np.sort(x)` looks like a list's method, but leaves `np` as it was
FINDS_NAMES_IN_TEXT = {"eval", "exec", "globals", "locals", "vars", "getattr", "get_ipython"}
BINDS_ANYTHING = {"exec", "globals", "__import__"}  # as `from module import *` may
MAY_CHANGE = {ast.Subscript, ast.Attribute, ast.Call, ast.AugAssign, ast.Global}
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
WORD = re.compile(r"\w+")
# In place of names: any at all; files, the folder or the environment; the value of a cell.
ANYTHING, SURROUNDINGS, OUTPUT = "*", "%", "Out[]"
EARLIER_OUTPUT = re.compile(r"_{1,3}|_\d+|Out|_oh")
TIMING_MAGICS = ("time", "timeit", "prun")
WRITES_A_FILE = ("writefile", "file")
LASTING_MAGICS = {
    **dict.fromkeys(("run", "store", "capture"), ANYTHING),
    **dict.fromkeys((*WRITES_A_FILE, "cd", "pushd", "popd", "env", "set_env"), SURROUNDINGS),
}


class Names(NamedTuple):
    uses: frozenset[str]
    binds: frozenset[str]
    changes: frozenset[str]  # by running it or, for a definition, by calling that
    calls: frozenset[tuple[str, str]]  # a `function` or `.method`, and a name that is handed to it
    mutators: frozenset[str]  # functions and methods that it defines, which change an argument
    checks: frozenset[tuple[str, str]]  # `mr.check("grep")` is ("mr", "grep")


def names_in(statement: ast.stmt, code: CodeType, outer: frozenset[str]) -> Names:
    nodes, top = _nodes(statement), {*code.co_names, ANYTHING}
    magics = list(_magics(nodes)) if "get_ipython" in outer else []
    unseen = {LASTING_MAGICS[name] for name, _ in magics if name in LASTING_MAGICS}
    for magic, text in magics:
        if magic in TIMING_MAGICS:
            with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
                nodes += _nodes(ast.parse(text.strip()))
            outer = outer.union(WORD.findall(text))
            if magic != "timeit":  # whose names are its own
                top |= outer
    # The tree alone can't tell a global from a local, nor the code a global from an attribute.
    read = {n.id for n in nodes if type(n) is ast.Name and type(n.ctx) is ast.Load} & outer
    changed = {name for node in nodes if type(node) in MAY_CHANGE for name in _changed_by(node)}
    if isinstance(statement, DEFINITIONS):
        binds = {statement.name}
    else:
        binds = {name for node in nodes for name in _bound_by(node)} & top | unseen
        if read & BINDS_ANYTHING:
            binds.add(ANYTHING)
    uses = read | (changed & outer)
    if any(map(EARLIER_OUTPUT.fullmatch, read)):
        uses |= {OUTPUT}
    if read & FINDS_NAMES_IN_TEXT and not any(name in WRITES_A_FILE for name, _ in magics):
        texts = [n.value for n in nodes if type(n) is ast.Constant and type(n.value) is str]
        uses |= set(WORD.findall(" ".join(texts)))
    calls = [node for node in nodes if type(node) is ast.Call]
    methods = {each for node in nodes if type(node) is ast.ClassDef for each in node.body}
    mutators = {
        f".{node.name}" if node in methods else node.name
        for node in (nodes if changed else ())
        if type(node) is ast.FunctionDef and changed & {a.arg for a in node.args.args}
    }
    return Names(
        frozenset(uses),
        frozenset(binds),
        outer.intersection(changed),
        frozenset(handed for call in calls for handed in _handed(call)),
        frozenset(mutators),
        frozenset(_check(call) for call in calls if _called(call) == "check"),
    )


def _magics(nodes: list[ast.AST]) -> Iterator[tuple[str, str]]:
    """Each one's name, and its line or its cell."""
    for node in nodes:
        match node:
            case ast.Call(
                ast.Attribute(attr="run_line_magic" | "run_cell_magic"),
                [ast.Constant(str(name)), *_, ast.Constant(str(text))],
            ):
                yield name, text


def _check(call: ast.Call) -> tuple[str, str]:
    given = [*call.args, *(keyword.value for keyword in call.keywords)]
    return "".join(_root(call.func)), str(getattr(given[0], "value", "?")) if given else ""


def _nodes(statement: ast.AST) -> list[ast.AST]:
    """As `ast.walk` gives them, less the leaves that say nothing; that is slow."""
    nodes: list[ast.AST] = [statement]
    for node in nodes:
        if type(node) not in (ast.Name, ast.Constant):
            for field in vars(node).values():
                if type(field) is list:
                    nodes += [item for item in field if isinstance(item, ast.AST)]
                elif isinstance(field, ast.AST) and field._fields:
                    nodes.append(field)
    return nodes


def outer_names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if type(constant) is CodeType:
            yield from outer_names(constant)


def _bound_by(node: ast.AST) -> list[str]:
    match node:
        case ast.Name(name, ast.Store() | ast.Del()):
            return [name]
        case ast.alias(name, alias):
            return [alias or name.partition(".")[0]]
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return [node.name]
        case ast.MatchAs(name=str(name)) | ast.MatchStar(name=str(name)):
            return [name]
    return []


def _changed_by(node: ast.AST) -> list[str]:
    if isinstance(node, (ast.Subscript, ast.Attribute)):
        return [] if type(node.ctx) is ast.Load else _root(node)
    if isinstance(node, ast.Call):
        name = _called(node)
        if MUTATING_FUNCTION.fullmatch(name) and node.args:
            return _root(node.args[0])
        if getattr(getattr(node.func, "value", None), "id", "") in GIVES_COPIES:
            return []
        in_place = any(keyword.arg == "inplace" for keyword in node.keywords)
        if type(node.func) is ast.Attribute and (in_place or MUTATING_METHOD.fullmatch(name)):
            return _root(node.func)
    if isinstance(node, ast.AugAssign):
        return _root(node.target)
    return node.names if isinstance(node, ast.Global) else []


def _handed(call: ast.Call) -> list[tuple[str, str]]:
    given = [call.func, *call.args, *(keyword.value for keyword in call.keywords)]
    function = f".{_called(call)}" if type(call.func) is ast.Attribute else _called(call)
    return [(function, name) for node in given for name in _root(node)]


def _called(call: ast.Call) -> str:
    return getattr(call.func, "id", None) or getattr(call.func, "attr", "")


def _root(node: ast.AST) -> list[str]:
    while isinstance(node, (ast.Subscript, ast.Attribute)):
        node = node.value
    return [node.id] if isinstance(node, ast.Name) else []
