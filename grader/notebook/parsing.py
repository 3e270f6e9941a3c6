"""Parse as much of a cell as can be parsed: a syntax error costs the statement that holds it."""

import ast
import keyword
import re
import textwrap
import warnings
from typing import NamedTuple

EFFORT = 3_000_000  # characters parsed, over all the tries at one cell
EFFORT_PER_STATEMENT = 300
TOO_LONG = "There is too much code here, or too much that is not Python."
STARTS_A_STATEMENT = re.compile(r"(?!(?:else|elif|except|finally)\b)[^\s#)\]}]")
DEFINITION = re.compile(r"^(?:(?:async )?def +(\w+)|(\w+) *= *lambda\b)", re.MULTILINE)
# IPython is slow to load, and leaves valid Python as it is unless that has prompts or blank lines
# with spaces in them.
IPYTHON_MAY_CHANGE = re.compile(r">>>|\.\.\.:|In \[|^\.\.\.|^[ \t]+$", re.MULTILINE)
PERHAPS_MAGIC = re.compile(r"(?:^|=)[ \t]*[%!?,;/]|\?[ \t]?$", re.MULTILINE)
LONGEST_LINE = 5000  # that IPython is asked to read
ONLY_TIMES_OR_HIDES = re.compile(r"\s*(?:%%(?:time|prun|capture)[ \t]*\n)+(?!\s*%%)")
AUTOMAGIC = re.compile(rf"(?!(?:{'|'.join(keyword.kwlist)})\b)(\w+) +([^=(\s].*)")  # `cd data`


class Broken(NamedTuple):
    """A statement that is not Python."""

    line: int
    message: str
    defines: list[str]  # the functions that it was meant to


class Parsed(NamedTuple):
    text: str  # plain Python, with its lines where the student had them
    statements: list[ast.stmt]
    broken: list[Broken]
    effort: int


def parse_cell(source: str) -> Parsed:
    source = re.sub(r"\r\n?", "\n", source.removeprefix("\ufeff")).replace("\0", "")
    lines, effort = source.split("\n"), len(source)
    tree = _parse(lines)
    if isinstance(tree, SyntaxError) or IPYTHON_MAY_CHANGE.search(source):
        python, effort = _translate(source)
        lines = python.split("\n")
        tree = _parse(lines)
    if isinstance(tree, SyntaxError) and (command := AUTOMAGIC.fullmatch(source.strip())):
        lines = [f"get_ipython().run_line_magic{command.groups()!r}"]
        tree = _parse(lines)
    broken: list[Broken] = []
    while isinstance(tree, SyntaxError) and len(broken) < 200 and effort <= EFFORT:
        broken.append(_remove_statement(lines, _line_of(tree, lines), tree))
        tree, effort = _parse(lines), effort + len(source)
    if isinstance(tree, ast.Module):
        effort += EFFORT_PER_STATEMENT * len(tree.body)
        if effort <= EFFORT:
            return Parsed("\n".join(lines), tree.body, broken, effort)
    return Parsed("", [], [*broken[:1], Broken(1, TOO_LONG, _defined(lines))], min(effort, EFFORT))


def _translate(source: str) -> tuple[str, int]:
    """What IPython makes of a cell, and the effort: it reads all of it again for each magic."""
    from IPython.core.inputtransformer2 import TransformerManager

    if timed := ONLY_TIMES_OR_HIDES.match(source):  # unwrapped, each statement can fail alone
        source = "#\n" * timed[0].count("\n") + textwrap.dedent(source[timed.end() :])
    effort = len(source)
    if not source.lstrip().startswith("%%"):
        effort *= 3 * (1 + len(PERHAPS_MAGIC.findall(source)))  # it reads slower than Python does
        if effort > EFFORT / 2 or max(map(len, source.split("\n"))) > LONGEST_LINE:
            return source, len(source)
    try:
        with warnings.catch_warnings(action="ignore"):
            return TransformerManager().transform_cell(source), effort
    except Exception:  # as the shell does, leave it to Python to say what is wrong
        return source, effort


def syntax_message(error: SyntaxError, line: str) -> str:
    return f"{type(error).__name__}: {error.msg}\n    line {error.lineno}:  {line.strip()[:200]}"


def _parse(lines: list[str]) -> ast.Module | SyntaxError:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse("\n".join(lines))
    except SyntaxError as error:
        return error
    except ValueError, RecursionError, MemoryError:
        longest = max(range(len(lines)), key=lambda number: len(lines[number]))
        return SyntaxError("Python can't read this", ("", longest + 1, 0, ""))


def _line_of(error: SyntaxError, lines: list[str]) -> int:
    return max(1, min(error.lineno or 1, len(lines))) - 1


def _remove_statement(lines: list[str], number: int, error: SyntaxError) -> Broken:
    start = _start_of(lines, number)
    # Python may notice only on the next statement, as when a function has no body.
    if start and isinstance(earlier := _parse(lines[:start]), SyntaxError):
        inside = "triple-quoted" in earlier.msg or "never closed" in earlier.msg
        before = _line_of(earlier, lines[:start])
        number, error = (number, error) if inside and start < number else (before, earlier)
        start = _start_of(lines, before)
    end = next((n for n in range(number + 1, len(lines)) if _starts(lines, n)), len(lines))
    message = syntax_message(error, lines[_line_of(error, lines)])
    removed, lines[start:end] = lines[start:end], [""] * (end - start)
    return Broken(start + 1, message, _defined(removed))


def _start_of(lines: list[str], number: int) -> int:
    return next((n for n in range(number, 0, -1) if _starts(lines, n)), 0)


def _starts(lines: list[str], number: int) -> bool:
    return bool(STARTS_A_STATEMENT.match(lines[number])) and not lines[number - 1].startswith("@")


def _defined(lines: list[str]) -> list[str]:
    return [function or name for function, name in DEFINITION.findall("\n".join(lines))]
