"""Moved to grader.notebook."""

from grader.notebook.selection import cells_to_run

__all__ = ["cells_to_run"]
