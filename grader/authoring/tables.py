"""The old name of `tabulating`, until its users have moved."""

from grader.authoring.tabulating import grading_tables, public_tables

__all__ = ["grading_tables", "public_tables"]
