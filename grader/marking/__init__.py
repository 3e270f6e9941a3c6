"""What people mark: students' written answers, the page that shows them, and its saved marks."""

from grader.marking.answers import Answers, find_answers
from grader.marking.desk import marking_page
from grader.marking.papers import Held, Paper
from grader.marking.saved import is_marking_file
from grader.marking.scoring import Given, Marking, read_marking
from grader.marking.whole_notebook import notebook_page, notebook_path

__all__ = [
    "Answers",
    "Given",
    "Held",
    "Marking",
    "Paper",
    "find_answers",
    "is_marking_file",
    "marking_page",
    "notebook_page",
    "notebook_path",
    "read_marking",
]
