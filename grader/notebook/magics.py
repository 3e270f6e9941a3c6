"""IPython's additions to Python, as plain Python.

IPython's own translator takes longer to import than a small class takes to grade.
"""

import re
import textwrap

KEEPS_ITS_NAMES = ("time", "capture", "prun", "debug")  # cell magics that run their body in place
CELL_MAGIC = re.compile(r"(?:[ \t]*(?:#.*)?\n)*[ \t]*%%(?P<name>\w+)(?P<arguments>.*)\n?")
PROMPT = re.compile(r"^(?:>>>|\.\.\.|In \[\d+\]:| +\.\.\.:)(?: |$)", re.MULTILINE)
ASSIGNED = r"(?P<start>\s*(?P<target>[\w.,()\[\] ]+=\s*)?)"
TIMED = re.compile(ASSIGNED + r"%(?:time|prun)\s+(?P<code>.+)")
RUN = re.compile(r"(?P<start>\s*)%run\s+(?:-i\s+)?(?P<file>\S+\.py)\s*")
ESCAPED = re.compile(ASSIGNED + r"[%!].*")
HELP = re.compile(r"(?P<start>\s*)(?:\?.*|[\w.*]+\?\??\s*)")
WITHOUT_PERCENT = re.compile(r"(?P<start>)(?:pip3?|conda|cd|ls|cat|mkdir|matplotlib|load_ext) .*")


def unwrap_cell(source: str) -> str:
    """Undo what applies to a whole cell. Each line keeps its number."""
    source = re.sub(r"\r\n?", "\n", source.removeprefix("\ufeff")).replace("\0", "")
    if PROMPT.match(source.lstrip("\n")) and not source.lstrip().startswith("..."):
        source = PROMPT.sub("", source)
    start = 0
    while magic := CELL_MAGIC.match(source, start):
        start, words = magic.end(), magic["arguments"].split()
        if magic["name"] in ("writefile", "file") and words:
            mode, name = "a" if "-a" in words else "w", words[-1].strip("\"'")
            return f"__import__('io').open({name!r}, {mode!r}).write({source[start:]!r})"
        if magic["name"] not in KEEPS_ITS_NAMES:
            return ""
    return "\n" * source.count("\n", 0, start) + _dedent(source[start:])


def _dedent(source: str) -> str:
    """IPython takes the first line's indent off every line that has it."""
    first = next((line for line in source.split("\n") if line.strip()), "")
    indent = first.removesuffix(first.lstrip(" \t"))
    if not indent or first.lstrip().startswith("#"):
        return textwrap.dedent(source) if indent else source
    return "\n".join(line.removeprefix(indent) for line in source.split("\n"))


def line_as_python(line: str) -> str | None:
    """What stands for a line that Python rejects, if IPython would have taken it."""
    if timed := TIMED.fullmatch(line):
        return timed["start"] + timed["code"]
    if run := RUN.fullmatch(line):
        return f"{run['start']}globals().update(__import__('runpy').run_path({run['file']!r}))"
    for pattern in (ESCAPED, HELP, WITHOUT_PERCENT):
        if found := pattern.fullmatch(line):
            return found["start"] + "[]"  # as from a shell command that printed nothing
    return None
