"""The container's program: examine what the grader sends, with a user for each worker."""

import os
import tempfile
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import Any

from grader.assignment import Assignment
from grader.container.messages import DONE, MORE, Failure, as_line, from_grader
from grader.errors import GraderError
from grader.faults import in_one_line
from grader.sandbox.examiner import CannotConfine, Examiner
from grader.sandbox.separation import shut_out_students
from mrlib.datasets.text import DataError


def main() -> None:
    os.umask(0o022)
    grader = _Grader()
    name, limits = grader.hear()
    folder = Path(tempfile.mkdtemp(), name)
    try:
        with in_one_line():
            user = shut_out_students(folder.parent)
            for name, content in iter(grader.hear, None):
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(content)
            with Examiner(Assignment(folder), limits, user=user) as examiner:
                for result in examiner.examine(iter(grader.next_work, None)):
                    grader.tell(result)
    except CannotConfine as refusal:
        grader.tell(Failure(f"Students' code can't be confined here either ({refusal.cause}).", ""))
    except (GraderError, DataError) as error:
        grader.tell(Failure(str(error), str(folder)))
    else:
        grader.tell(DONE)
    while True:  # to end before the grader hangs up might cut the last message short
        grader.hear()


class _Grader:
    def __init__(self) -> None:
        self._input, self._output = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # the assignment's own code may read or print
        os.dup2(2, 1)
        self._lines: SimpleQueue[bytes] = SimpleQueue()
        Thread(target=self._listen, daemon=True).start()

    def hear(self) -> Any:
        return from_grader(self._lines.get())

    def tell(self, message: object) -> None:
        self._output.write(as_line(message))
        self._output.flush()

    def next_work(self) -> Any:
        self.tell(MORE)
        return self.hear()

    def _listen(self) -> None:
        """When the grader goes, so does this process, and the container with all that is in it."""
        for line in self._input:
            self._lines.put(line)
        os._exit(0)


if __name__ == "__main__":
    main()
