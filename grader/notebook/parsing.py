"""Parse as much of a cell as can be parsed: a syntax error costs the statement that holds it."""

import ast
import re
import warnings
from typing import NamedTuple

from grader.notebook.magics import line_as_python, unwrap_cell

EFFORT = 3_000_000  # characters parsed, over all the tries at one cell
EFFORT_PER_STATEMENT = 300
TOO_LONG = "There is too much code here, or too much that is not Python."
STARTS_A_STATEMENT = re.compile(r"(?!(?:else|elif|except|finally)\b)[^\s#)\]}]")
DEFINITION = re.compile(r"^(?:(?:async )?def +(\w+)|(\w+) *= *lambda\b)", re.MULTILINE)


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
    lines = unwrap_cell(source).split("\n")
    broken: list[Broken] = []
    for tries in range(1, min(200, EFFORT // (len(source) + 1)) + 1):
        tree = _parse(lines)
        if isinstance(tree, ast.Module):
            effort = tries * len(source) + EFFORT_PER_STATEMENT * len(tree.body)
            if effort > EFFORT:
                break
            return Parsed("\n".join(lines), tree.body, broken, effort)
        number = _line_of(tree, lines)
        if not _replace_magic(lines, number):
            broken.append(_remove_statement(lines, number, tree))
    broken = [*broken[:1], Broken(1, TOO_LONG, _defined(lines))]
    return Parsed("", [], broken, min(EFFORT, 200 * len(source)))


def syntax_message(error: SyntaxError, line: str) -> str:
    return f"{type(error).__name__}: {error.msg}\n    line {error.lineno}:  {line.strip()[:200]}"


def _parse(lines: list[str]) -> ast.Module | SyntaxError:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse("\n".join(lines))
    except SyntaxError as error:
        return error
    except (ValueError, RecursionError, MemoryError):
        longest = max(range(len(lines)), key=lambda number: len(lines[number]))
        return SyntaxError("Python can't read this", ("", longest + 1, 0, ""))


def _line_of(error: SyntaxError, lines: list[str]) -> int:
    return max(1, min(error.lineno or 1, len(lines))) - 1


def _replace_magic(lines: list[str], number: int) -> bool:
    python = line_as_python(lines[number][:2000])
    if python is None:
        return False
    last = number
    while lines[last].endswith("\\") and last + 1 < len(lines) and python.endswith("[]"):
        last += 1
    lines[number : last + 1] = [python] + [""] * (last - number)
    return True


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
