"""What students are told of code that had to be stopped."""

from grader.notebook.selection import Step
from grader.sandbox.limits import Limits
from grader.sandbox.replies import Failure

ADVICE = {
    "EOFError": "Nobody is there to type an answer to `input`.",
    "SystemExit": "The grader went on after this `exit`.",
    "PermissionError": "Code being graded can't use the network, or files outside its folder.",
    "FileNotFoundError": "Only the files that you handed in are there while your code is graded.",
}
IN_MARKDOWN = (
    "`{}` is in a Markdown or raw cell, so Python never ran it. Make that cell a code cell again."
)


def accident(reason: str, limits: Limits) -> tuple[str, str]:
    """The mistake's short name, and the end of a sentence about the code that made it."""
    return {
        "time": ("endless", "ran for too long, and was stopped"),
        "memory": ("out-of-memory", f"ran out of memory: the limit is {limits.memory_mb} MB"),
        "output": ("too-much-output", f"printed or wrote over {limits.output_mb} MB"),
        "too-much": ("too-much", "gave far more than the answer holds"),
        "processes": (
            "too-many-processes",
            f"started over {limits.processes} processes or threads",
        ),
        "exit": ("exits", "made Python exit, as `os._exit` does"),
        "disk": ("", "could not be run to its end, because the disk was full"),
        "fault": ("", "could not be run to its end, because the grader's own code failed"),
    }.get(reason, ("crashes", "crashed Python itself, as a segmentation fault does"))


def dropped(step: Step, cell: str, reason: str, limits: Limits) -> str:
    what, number = accident(reason, limits)[1], step.statement.line
    line = cell.split("\n")[number - 1].strip()[:200]
    note = f"A statement in code cell {step.cell + 1} {what}. The rest ran without it."
    return f"{note}\n    line {number}:  {line}"


def failure(cell: int, failure: Failure) -> str:
    message, obstacle = failure
    if obstacle and obstacle.kind == "spark":  # its own message asks for Java
        message = "Spark does not run in the grader."
    advice = ADVICE.get(message.partition(":")[0], "")
    return f"Code cell {cell + 1} raised an error. {message.rstrip()}\n{advice}".rstrip()
