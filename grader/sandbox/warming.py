"""Make the server cheap to fork. Nothing here changes what a fork computes."""

import ctypes
import json
import sys

import psutil

from mrlib.tutor.running import run_exercise
from mrlib.tutor.table import Case, Rule, Task

HUGE_PAGE, MADV_COLLAPSE = 2**21, 25
ROUNDS = 4  # a function is specialised after its first few calls
CALLS = (
    "mr.map_reduce(partial(mapper), reducer, lines)",
    "mr.map_reduce(mapper, reducer, lines, combiner=reducer)",
    "mr.pairs_from(mapper, *lines[0])",
    "mr.outputs_from(reducer, 'a', [1, 2])",
)
LINES = {"lines": "[(1, 'a b a'), (2, 'b c')]"}
ANSWER = """
def mapper(number, line):
    for word in line.split():
        yield word, number

def reducer(word, numbers):
    yield word, max(numbers)
"""


def warm_up() -> None:
    """Run a made-up exercise. First use fills caches, and in a fork each write copies a page."""
    rules = [Rule("", 0, call, False, 0) for call in CALLS]
    cases = [
        Case(rule, LINES, True, measured)
        for rule in range(len(rules))
        for measured in (False, True)
    ]
    task = Task("warming", ["mapper", "reducer"], [], "", rules, cases)
    namespace = {"__name__": "__main__"}
    exec(ANSWER, namespace)
    for _ in range(ROUNDS):
        json.dumps(run_exercise(task, namespace), check_circular=False)


def gather_pages() -> None:
    """Ask for huge pages, which are quicker to share and to give back. Linux may say no."""
    if sys.platform != "linux":
        return
    madvise = ctypes.CDLL(None).madvise
    for region in psutil.Process().memory_maps(grouped=False):
        start, end = (int(address, 16) for address in region.addr.split("-"))
        start, end = start + -start % HUGE_PAGE, end - end % HUGE_PAGE
        if start < end and region.anonymous > region.size / 2:  # not what is only reserved
            madvise(ctypes.c_void_p(start), ctypes.c_size_t(end - start), MADV_COLLAPSE)
