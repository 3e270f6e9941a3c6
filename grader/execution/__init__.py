"""Moved to grader.sandbox."""

from grader.sandbox.examiner import Examined, Examiner
from grader.sandbox.limits import Limits

__all__ = ["Examined", "Examiner", "Limits"]
