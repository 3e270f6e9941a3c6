"""What instructors run, as `mrgrade`, and the names that an `exercises.py` declares things with."""

from grader.exercise import Budget, Code, Criterion, Exercise, Number
from grader.question import Question

__all__ = ["Budget", "Code", "Criterion", "Exercise", "Number", "Question"]
