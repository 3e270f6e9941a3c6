"""Moved to rows.py."""

from mrlib.datasets.rows import read_rows, refuse

__all__ = ["read_rows", "refuse"]
