"""Hadoop Streaming on this machine: real scripts, with Hadoop's partitions and order."""

from collections.abc import Callable
from contextvars import ContextVar

# The tutor's search sets this, to run its tries' jobs with no process.
rehearsal: ContextVar[Callable | None] = ContextVar("rehearsal", default=None)
