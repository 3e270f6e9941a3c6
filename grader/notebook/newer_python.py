"""What Pythons after 3.11 have added, so that using it is not taken for a mistake."""

import ast
import re

# By the version that added them. Each is a module's or a class's name, then an attribute's.
ADDED = {
    (3, 12): """
        math.sumprod itertools.batched random.binomialvariate Random.binomialvariate
        int.is_integer Fraction.is_integer PosixPath.walk WindowsPath.walk
        typing.override typing.TypeAliasType collections.abc.Buffer
    """,
    (3, 13): """
        math.fma statistics.kde statistics.kde_random copy.replace os.process_cpu_count
        re.PatternError typing.ReadOnly typing.TypeIs warnings.deprecated
    """,
    (3, 14): """
        heapq.heapify_max heapq.heappop_max heapq.heappush_max heapq.heappushpop_max
        heapq.heapreplace_max functools.Placeholder operator.is_none operator.is_not_none
        float.from_number Fraction.from_number
    """,
}
FIELD = re.compile(r"\{([^{}]{1,300}?)=?(?:![rsa])?(?::[^{}'\"]{0,30})?\}")
HAS_F_STRING = re.compile(r"\b(?:[fF][rR]?|[rR][fF])['\"]")
REWRITES = {
    r"^([ \t]*(?:async )?(?:def|class) \w+)\[[^\n]{1,200}?\](?=[(:])": r"\1",  # def first[T](...)
    r"^([ \t]*)type (\w+)(?:\[[^=\n]{1,200}\])? ?=": r"\1\2 =",  # type Pair = ...
    r"^([ \t]*except )([\w.]+(?:, ?[\w.]+)+):": r"\1(\2):",  # except KeyError, IndexError:
}


def added_in(name: str) -> tuple[int, int] | None:
    return next((version for version, names in ADDED.items() if name in names.split()), None)


def in_older_syntax(source: str) -> str:
    """Code that binds the same names, without the newer syntax. It is only ever parsed.

    >>> in_older_syntax('def first[T](row): return f"{row["name"]}"')
    'def first(row): return f"{0}"'
    """
    for newer, older in REWRITES.items():
        source = re.sub(newer, older, source, flags=re.MULTILINE)
    return FIELD.sub(_plain_field, source) if HAS_F_STRING.search(source) else source


def _plain_field(field: re.Match[str]) -> str:
    """From 3.12, an f-string's field may hold any quotes, backslashes and line breaks."""
    try:
        ast.parse(f"({field[1]})")
    except (SyntaxError, ValueError, MemoryError):
        return field[0]
    return "{0}"
