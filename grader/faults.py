"""Tell of a fault in the grader or an assignment as a message, with no traceback."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from grader.errors import GraderError
from mrlib.datasets.text import DataError


@contextmanager
def in_one_line() -> Iterator[None]:
    try:
        yield
    except GraderError, DataError:
        raise
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        what = " ".join(f"{type(error).__name__}: {error}".split())[:300]
        raise GraderError(
            f"Stopped by a fault in the grader or the assignment, and no grade was written "
            f"({what}, at {frame.filename}, line {frame.lineno})."
        ) from error
