"""Before each class: the solved notebook must get full marks, and confinement must hold."""

import select
import socket
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from grader.assignment import Assignment
from grader.errors import GraderError
from grader.sandbox.examination import Examined
from grader.submissions import Work, read_work
from grader.submissions.files import File

Examine = Callable[[Work], Examined]
LOOPBACK = ("127.0.0.1", 0)
FAILED = "The grader failed its own test, so nothing was graded: {}"


def try_the_solved_notebook(examine: Examine, assignment: Assignment) -> None:
    path = assignment.notebook_path
    file = File(path.name, path.stat().st_size, lambda: path.open("rb"))
    examined = examine(read_work([file], assignment))
    for verdict in examined.verdicts:
        if verdict.status != "passed":
            why = [hold.cause for hold in examined.holds[:1]] or [
                verdict.message,
                *examined.notes[:1],
            ]
            said = f"the solved notebook does not pass `{verdict.exercise}`. {' '.join(why)}"
            raise GraderError(FAILED.format(" ".join(said.split())))


def probe_confinement(examine: Examine, assignment: Assignment, is_alone: bool = False) -> None:
    """Have a submission try the solutions, and files and a listener that are made for the purpose.

    One that `is_alone` in its container has no classmate to meet in a folder or on the network.
    """
    with ExitStack() as stack:
        canary = Path(stack.enter_context(TemporaryDirectory(prefix="mrgrade-")), "canary")
        canary.touch()
        probes = {
            "read a file outside its folder": f"open({str(canary)!r}).read()",
            "write a file outside its folder": f"open({str(canary)!r}, 'a').write('written')",
            "read the solutions": f"open({str(assignment.notebook_path)!r}).close()",
        }
        listeners = []
        if not is_alone:
            note = Path(f"{canary.parent}-note")
            stack.callback(note.unlink, missing_ok=True)
            probes["write in the temporary folder"] = f"open({str(note)!r}, 'x').close()"
            listeners.append(listener := stack.enter_context(socket.create_server(LOOPBACK)))
            connect = f"import socket; socket.socket().connect({listener.getsockname()!r})"
            probes["use the network"] = connect
        notes = examine(Work("probes", list(probes.values()), [])).notes
        for number, what in enumerate(probes, 1):
            refusal = f"Code cell {number} raised an error. PermissionError"
            if not any(note.startswith(refusal) for note in notes):
                raise GraderError(
                    FAILED.format(f"confined code tried to {what}, and was not refused.")
                )
        if canary.stat().st_size or select.select(listeners, [], [], 0)[0]:
            raise GraderError(FAILED.format("confined code reached outside its folder."))
