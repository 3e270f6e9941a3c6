"""Moved to grader.gradebook.points."""

from grader.gradebook.points import rounded

__all__ = ["rounded"]
