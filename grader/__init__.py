"""What instructors run, as `mrgrade`, and the names that an `exercises.py` declares things with."""

from grader.exercise import Code, Criterion, Exercise
from grader.question import Question

__all__ = ["Code", "Criterion", "Exercise", "Question"]
