"""The old name of `freezing`, until its users have moved."""

from mrlib.tutor.freezing import freeze, thaw

__all__ = ["freeze", "thaw"]
