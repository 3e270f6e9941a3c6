"""What passes through the container's standard streams: a line for each message.

The grader sends the assignment's name with the limits, then each of its files, then None. The
container sends `MORE` whenever it wants a numbered submission, and gets None at the class's end. It
sends each result with its number, and last `DONE` or a `Failure`.
"""

import io
import pickle
from base64 import b64decode, b64encode
from typing import Any, NamedTuple

from grader.sandbox.examination import Examined
from grader.sandbox.holds import Hold
from mrlib.tutor.freezing import Opaque, thaw
from mrlib.tutor.judging import Example, Verdict
from mrlib.tutor.locating import Place, Pointer
from mrlib.tutor.table import Rule

MORE, DONE = "more", "done"


class Failure(NamedTuple):
    message: str
    folder: str  # that stands for the assignment's in it


class _OnlyResults(pickle.Unpickler):
    """Makes plain data and nothing else, so that even a container that is taken over can't act."""

    KINDS = (Failure, Examined, Hold, Verdict, Example, Rule, Pointer, Place, Opaque)

    def find_class(self, module: str, name: str) -> type:
        for kind in (*self.KINDS, type(thaw({"set": []}))):
            if (kind.__module__, kind.__name__) == (module, name):
                return kind
        raise pickle.UnpicklingError(f"{module}.{name} is no part of a result")


def as_line(message: object) -> bytes:
    """As text, since an engine may take some bytes for its keys that detach a terminal."""
    return b64encode(pickle.dumps(message)) + b"\n"


def from_grader(line: bytes) -> Any:
    return pickle.loads(b64decode(line))


def from_container(line: bytes) -> Any:
    return _OnlyResults(io.BytesIO(b64decode(line))).load()
