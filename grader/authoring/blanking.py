"""Moved to grader.blanking."""

from grader.blanking import MARKER

__all__ = ["MARKER"]
