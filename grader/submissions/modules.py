"""Which of a student's other files a notebook or a script imports or runs."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator

from grader.submissions.code import Source, check_length, without_number

MAX_HELPERS = 50
LOADS = re.compile(
    r"^[ \t]*(?:from[ \t][\w. \t]+import\b.*|import[ \t].*|%run[ \t].*"
    r"|[^#\n]{0,80}(?:\bexec\(|run_path\(|import_module\(|_magic\('run').*)",
    re.MULTILINE,
)
NAME = re.compile(r"(?<![\w-])(?<!as )[\w-]+(?:\.ipynb)?")


def with_helpers(sources: list[Source]) -> list[Source]:
    """Each source with its helpers, which are left out of the list."""
    if len(sources) == 1:
        return sources
    by_name = defaultdict(list)
    for source in sources:
        by_name[_loaded_as(source.path)].append(source)
    for source in sources:
        by_name.setdefault(_loaded_as(without_number(source.path)), [source])
    loads = {source.name: _names_loaded(source) for source in sources}
    whole, length = [], 0
    for source in sources:
        helpers = list(_helpers(source, by_name, loads))
        whole.append(source._replace(helpers=[(h.name, "\n".join(h.cells)) for h in helpers]))
        length += sum(map(len, whole[-1].code))
        check_length(length)
    used = {name for source in whole for name, _ in source.helpers}
    return [source for source in whole if source.name not in used] or whole


def _loaded_as(path: str) -> str:
    return posixpath.basename(path.removesuffix("/__init__.py")).removesuffix(".py")


def _names_loaded(source: Source) -> list[str]:
    lines = (line.partition("#")[0] for cell in source.cells for line in LOADS.findall(cell))
    return list(dict.fromkeys(name for line in lines for name in NAME.findall(line)))


def _helpers(
    source: Source, by_name: dict[str, list[Source]], loads: dict[str, list[str]]
) -> Iterator[Source]:
    """Of several with one name, those in the source's own folder."""
    reached, folder = {source.name: source}, posixpath.join(posixpath.dirname(source.path), "")
    names = list(loads[source.name])
    for name in names:
        found = by_name.get(name, [])[:MAX_HELPERS]
        for helper in [each for each in found if each.path.startswith(folder)] or found:
            if helper.name not in reached and len(reached) <= MAX_HELPERS:
                reached[helper.name] = helper
                names += loads[helper.name]
                yield helper
