"""Find the faulty place in a student's code, by editing it until the public cases pass.

This package knows nothing of exercises, and imports nothing from the rest of the tutor.
"""

from mrlib.tutor.locating.cases import Cases, Excess
from mrlib.tutor.locating.pointers import Place, Pointer
from mrlib.tutor.locating.search import locate

__all__ = ["Cases", "Excess", "Place", "Pointer", "locate"]
