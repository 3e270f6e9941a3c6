"""Keep a number so that a guess can be checked against it, but it can't be read off.

The number line is cut into steps as wide as the tolerance allows, with the answer in the middle of
one. The seal holds where the steps lie, and a digest of which one that is. It stops a glance at the
table, and not a program that tries number after number.
"""

from fractions import Fraction
from hashlib import sha256
from math import floor, isfinite, log10
from typing import Any


def is_number(value: Any) -> bool:
    return type(value) is int or (type(value) is float and isfinite(value))


def seal(answer: float, tolerance: float, salt: str) -> list[str]:
    """
    >>> sealed = seal(3.14159, 0.01, "pi")
    >>> [fits(guess, sealed, "pi") for guess in (3.13, 3.14, 3.15, 3.16)]
    [False, True, True, False]
    """
    rounding = Fraction(1, 10**9)
    if isinstance(answer, float) and answer:  # a power of ten, which says little of the answer
        rounding *= Fraction(10) ** floor(log10(abs(answer)))
    width = 2 * (Fraction(str(tolerance)) + rounding)
    step, offset = divmod(Fraction(str(answer)) - width / 2, width)
    return [str(offset), str(width), _digest(step, salt)]


def fits(guess: Any, sealed: list[str], salt: str) -> bool:
    offset, width, digest = sealed
    if not is_number(guess):
        return False
    return _digest((Fraction(str(guess)) - Fraction(offset)) // Fraction(width), salt) == digest


def _digest(step: int, salt: str) -> str:
    return sha256(f"{salt} {step}".encode()).hexdigest()
