"""The container's program: examine what the grader sends, with a user for each worker."""

import os
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import IO, Any

from grader.assignment import Assignment
from grader.container.messages import DONE, MORE, Failure, Opening, as_line, from_grader
from grader.errors import GraderError
from grader.faults import in_one_line
from grader.sandbox.examiner import CannotConfine, Examiner
from grader.sandbox.separation import shut_out_students
from grader.submissions import Work
from mrlib.datasets.text import DataError


def main() -> None:
    os.umask(0o022)
    lines: SimpleQueue[bytes] = SimpleQueue()
    Thread(target=_listen, args=(os.fdopen(os.dup(0), "rb"), lines), daemon=True).start()
    tell = partial(_tell, os.fdopen(os.dup(1), "wb"))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # the assignment's own code may read or print
    os.dup2(2, 1)
    opening = from_grader(lines.get())
    folder = Path(tempfile.mkdtemp(), opening.name)
    try:
        with in_one_line():
            _examine(opening, folder, _works(tell, lines), tell)
    except CannotConfine as refusal:
        tell(Failure(f"Students' code can't be confined there either ({refusal.cause}).", ""))
    except (GraderError, DataError) as error:
        tell(Failure(str(error), str(folder)))
    else:
        tell(DONE)
    lines.get()  # to end any sooner might cut the last message short


def _listen(stream: IO[bytes], lines: SimpleQueue[bytes]) -> None:
    """When the grader goes, so does this process, and the container with all that is in it."""
    for line in stream:
        lines.put(line)
    os._exit(0)


def _tell(stream: IO[bytes], message: object) -> None:
    stream.write(as_line(message))
    stream.flush()


def _works(tell: Callable[[Any], None], lines: SimpleQueue[bytes]) -> Iterator[tuple[int, Work]]:
    while True:
        tell(MORE)
        if not (numbered := from_grader(lines.get())):
            return
        yield numbered


def _examine(
    opening: Opening, folder: Path, works: Iterator[tuple[int, Work]], tell: Callable[[Any], None]
) -> None:
    user = shut_out_students(folder.parent)
    for name, content in opening.files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    with Examiner(Assignment(folder), opening.limits, user=user) as examiner:
        for result in examiner.examine(works):
            tell(result)


if __name__ == "__main__":
    main()
