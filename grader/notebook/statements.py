"""A cell as top-level statements, each compiled alone so that it can fail alone."""

import __future__

import ast
import warnings
from functools import lru_cache
from types import CodeType
from typing import NamedTuple

from grader.notebook.names import DEFINITIONS, OUTPUT, Names, names_in, outer_names
from grader.notebook.parsing import Broken, parse_cell, syntax_message

SLOW_TO_IMPORT = ("IPython", "matplotlib", "networkx", "numpy", "pandas", "scipy", "seaborn")
LAZY_ANNOTATIONS = __future__.annotations.compiler_flag


class Statement(NamedTuple):
    code: CodeType
    number: int  # its place in the cell, as the shell counts
    line: int
    names: Names
    defines: bool  # a function or a class
    imports: tuple[str, ...]  # modules, if it is an import
    mentions: frozenset[str]  # globals, attributes and modules
    assigns: frozenset[str]  # the names that it is sure to bind, if it is a plain assignment

    def reads_at_once(self) -> bool:
        """False if it makes a function or a generator, which may read its names later."""
        return CodeType not in map(type, self.code.co_consts)

    def is_slow_import(self) -> bool:
        return any(module.partition(".")[0] in SLOW_TO_IMPORT for module in self.imports)


class Cell(NamedTuple):
    text: str  # as plain Python, less the statements that are not
    statements: list[Statement]
    broken: list[Broken]
    flags: int  # `from __future__` holds for later cells too
    effort: int


def compile_cell(source: str, flags: int = 0) -> Cell:
    return (_remembered if len(source) < 10_000 else _compile_cell)(source, flags)


def _compile_cell(source: str, flags: int) -> Cell:
    text, nodes, broken, effort = parse_cell(source)
    statements = []
    for number, node in enumerate(nodes):
        try:
            statements.append(_statement(node, number, flags))
        except (SyntaxError, RecursionError, MemoryError, ValueError) as error:
            broken.append(_rejected(node, error, text))
        else:
            flags |= statements[-1].code.co_flags & LAZY_ANNOTATIONS
    if statements and isinstance(nodes[statements[-1].number], ast.Expr):
        names = statements[-1].names
        statements[-1] = statements[-1]._replace(names=names._replace(binds=names.binds | {OUTPUT}))
    return Cell(text, statements, broken, flags, effort)


_remembered = lru_cache(512)(_compile_cell)  # most cells are the handout's


def _statement(node: ast.stmt, number: int, flags: int) -> Statement:
    flags |= ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    with warnings.catch_warnings(action="ignore"):
        code = compile(ast.Module([node], []), "<cell>", "exec", flags, dont_inherit=True)
    defines = isinstance(node, DEFINITIONS)
    mentions = frozenset(outer_names(code))
    names = names_in(node, code, mentions)
    mentions |= names.uses
    return Statement(
        code, number, node.lineno, names, defines, _imports(node), mentions, _assigns(node)
    )


def _assigns(node: ast.stmt) -> frozenset[str]:
    targets = node.targets if isinstance(node, ast.Assign) else []
    parts = (part for target in targets for part in getattr(target, "elts", [target]))
    return frozenset(part.id for part in parts if isinstance(part, ast.Name))


def _imports(node: ast.stmt) -> tuple[str, ...]:
    if isinstance(node, ast.Import):
        return tuple(alias.name for alias in node.names)
    return (node.module or "",) if isinstance(node, ast.ImportFrom) else ()


def _rejected(node: ast.stmt, error: Exception, text: str) -> Broken:
    if isinstance(error, SyntaxError):
        message = syntax_message(error, text.split("\n")[(error.lineno or node.lineno) - 1])
    else:
        message = f"Line {node.lineno} is nested too deeply for Python."
    return Broken(node.lineno, message, [node.name] if isinstance(node, DEFINITIONS) else [])
