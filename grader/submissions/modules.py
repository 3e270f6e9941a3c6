"""Make a script that a student's notebook imports part of that notebook."""

import posixpath
import re
from collections.abc import Iterator

from grader.submissions.code import Source, check_length

MAX_MODULES = 50
IMPORT = re.compile(r"^[ \t]*(?:from[ \t]+(\w+)[ \t]+import|import[ \t]+([\w, ]+))", re.MULTILINE)
CELL = """\
# {name}.py, which was handed in too.
__import__("sys").modules["{name}"] = __import__("types").ModuleType("{name}")
exec('''
{source}
''', vars(__import__("{name}")))"""


def with_own_modules(sources: list[Source]) -> list[Source]:
    """Each source, after a cell for each script beside it that it imports. Those are left out."""
    scripts = {source.name: source for source in sources if source.name.endswith(".py")}
    if not scripts or len(sources) == 1:
        return sources
    used: set[str] = set()
    whole, length = [], 0
    for source in sources:
        modules = list(_imported(source, scripts, {source.name}))
        whole.append(source._replace(cells=[*map(_as_cell, modules), *source.cells]))
        used.update(module.name for module in modules)
        length += sum(map(len, whole[-1].cells))
        check_length(length)
    return [source for source in whole if source.name not in used] or whole


def _imported(source: Source, scripts: dict[str, Source], seen: set[str]) -> Iterator[Source]:
    imports = ",".join(a or b for cell in source.cells for a, b in IMPORT.findall(cell))
    for name in re.findall(r"(?:^|,) *(\w+)", imports):
        path = posixpath.join(posixpath.dirname(source.name), f"{name}.py")
        if path in scripts and path not in seen and len(seen) <= MAX_MODULES:
            seen.add(path)
            yield from _imported(scripts[path], scripts, seen)
            yield scripts[path]


def _as_cell(module: Source) -> str:
    quoted = module.cells[0].strip("\n").replace("\\", "\\\\").replace("'''", r"\'\'\'")
    return CELL.format(name=posixpath.basename(module.name).removesuffix(".py"), source=quoted)
