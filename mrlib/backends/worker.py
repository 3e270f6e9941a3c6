"""What a worker process does: read a task, run it, and report, until its parent goes."""

import io
import os
import pickle
import signal
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from threading import Lock, Thread
from time import sleep, time
from typing import Any, BinaryIO

from mrlib.backends.shipping import is_own, pack, unpack
from mrlib.job import Function, Job
from mrlib.progress_bar import follow
from mrlib.watcher import fewer_collections

_to_parent: BinaryIO
_speaking = Lock()
_libraries: set[str] = set()  # the modules that stay from one job to the next


def serve() -> None:
    global _to_parent
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what an interrupt means
    from_parent, _to_parent = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for descriptor in (0, 1):  # keep the user's code away from the two pipes
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    sys.stdout, sys.stderr = _Relay("stdout"), _Relay("stderr")
    requests: SimpleQueue = SimpleQueue()
    Thread(target=_listen, args=(from_parent, requests), daemon=True).start()
    shared = unopened = None
    while True:
        fresh, function, task_input = requests.get()
        unopened = fresh or unopened
        _report("started", time())
        with fewer_collections():
            try:
                if unopened:
                    shared, unopened = _begin_job(unopened), None
                result = function(shared, unpack(task_input))
                outcome, reply = "done", pack(result, "What the job emitted")
            except BaseException as error:
                outcome, reply = "failed", pack(error, "The job's error")
            _report(outcome, (time(), reply))
            result = reply = task_input = b""  # hold no data while idle


def _begin_job(packed: bytes) -> Any:
    for name in set(sys.modules) - _libraries:
        if is_own(sys.modules.get(name)):  # it may have been edited since the last job
            del sys.modules[name]
        else:
            _libraries.add(name)
    return unpack(packed)


def _listen(from_parent: BinaryIO, requests: SimpleQueue) -> None:
    """The pipe closes however the parent ends, and this thread notices even in mid-task."""
    with suppress(Exception):
        while True:
            requests.put(pickle.load(from_parent))
    os._exit(0)


def _report(kind: str, detail: Any) -> None:
    with _speaking, suppress(OSError):
        pickle.dump((kind, detail), _to_parent, pickle.HIGHEST_PROTOCOL)
        _to_parent.flush()


class _Relay(io.TextIOBase):
    def __init__(self, stream: str) -> None:
        self.stream = stream

    def write(self, text: str) -> int:
        _report("printed", (self.stream, text))
        return len(text)


def attempt(task: Function, delay: float, crash: bool, job: Job, task_input: Any) -> Any:
    """One try at a task, with any faults that were ordered for it."""

    def pace(step: str, data: Any) -> Any:
        if step not in ("split", "keys"):
            return data
        return follow(_until_death(list(data)) if crash else data, partial(_report, "progress"))

    sleep(delay)
    return task(job._replace(watch=pace), task_input)


def _until_death(items: list[Any]) -> Iterator[Any]:
    yield from items[: len(items) // 2]
    os._exit(1)
