"""Take the solutions and the model answers out of a solved notebook's cell."""

import re
from collections.abc import Mapping

from grader.errors import GraderError

SOLUTION = re.compile(
    r"^(?P<indent>[ \t]*)(?:#+|<!--) *BEGIN SOLUTION *(?:--> *)?\n"
    r"(?P<body>.*?)"
    r"^[ \t]*(?:#+|<!--) *END SOLUTION *(?:--> *)?$",
    re.MULTILINE | re.DOTALL | re.IGNORECASE,
)
MARKER = re.compile(r"(#|<!--|===).*(BEGIN|END)[ _]*SOLUTION", re.IGNORECASE)
TOP_BLOCK = re.compile(r"^(?:(?:def|class) (\w+)|(?:for|while|if|with|try)\b.*:$)", re.MULTILINE)
ASSIGNED = re.compile(r"^(\w+) *(?::[^=\n]+)?=(?!=)", re.MULTILINE)
# A name, and the rest of its definition up to the next statement in the first column.
DEFINITION = re.compile(
    r"^(?:def |class |(?=\w+ *=(?!=)))(\w+)(.*(?:\n(?![\w@#]).*|\n#.*(?=\n[ \t]))*)", re.MULTILINE
)
WRITEFILE = re.compile(
    r"""\s*%%writefile +(?P<appends>-\S+ +)?["']?(?:\./)?(?P<name>[^"'\n]*[^"'\s]).*\n?"""
)

YOUR_CODE, YOUR_ANSWER = "# Your code here.", "*Write your answer here.*"


def blank(source: str, owners: Mapping[str, str]) -> str:
    """Replace each marked block of code: an exercise's by `mr.todo`, any other by a comment.

    `owners` gives the exercise of each function, class, number and script that students write.
    """
    return _paired(SOLUTION.sub(lambda block: _stub(block, owners), source), source)


def blank_text(source: str) -> str:
    """The same for a Markdown cell, where a comment would be a heading."""
    return _paired(SOLUTION.sub(YOUR_ANSWER, source), source)


def blank_answer(source: str, question: str, is_code: bool) -> str:
    """A written question's answer cell keeps its label, and anything outside marked blocks."""
    if MARKER.search(source):
        return blank(source, {}) if is_code else blank_text(source)
    if is_code:
        return f"# Answer ({question})\n{YOUR_CODE}"
    return f"**Answer ({question}):** {YOUR_ANSWER}"


def without_markers(source: str) -> str:
    return SOLUTION.sub(lambda block: block["body"].removesuffix("\n"), source)


def file_written(source: str) -> str:
    """The file that a cell writes with `%%writefile`, or ""."""
    found = WRITEFILE.match(source)
    return found["name"] if found else ""


def cells_of(program: str) -> list[str]:
    """A known program's Python, then a cell for each script that it writes."""
    return re.split(r"^(?=%%writefile )", program, flags=re.MULTILINE)


def _stub(block: re.Match[str], owners: Mapping[str, str]) -> str:
    indent, script = block["indent"], file_written(block.string)
    if not (indent or script):
        values = [name for name in dict.fromkeys(ASSIGNED.findall(block["body"])) if name in owners]
        stubs = [f'{name} = mr.todo("{owners[name]}")  # Replace this call.' for name in values]
        return "\n".join(stubs) or YOUR_CODE
    name = script or "".join(TOP_BLOCK.findall(block.string[: block.start()])[-1:])
    if name not in owners:
        return f"{indent}...  {YOUR_CODE}" if indent else YOUR_CODE
    size = sum(bool(line.strip()) for line in block["body"].splitlines())
    hint = "one line" if size == 1 else f"about {size} lines"
    todo = f'mr.todo("{owners[name]}")  # Replace this with your code: {hint}.'
    return f"{indent}import mrlib as mr; {todo}" if script else indent + todo


def _paired(blanked: str, source: str) -> str:
    if stray := MARKER.search(blanked):
        raise GraderError(f"`{stray[0]}` has no partner on a line of its own, in:\n{source}")
    return blanked
