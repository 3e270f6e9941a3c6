"""Python in a browser can start no process and no thread. That is never the student's mistake."""

import sys

REFUSALS = ("does not support processes", "can't start new thread")  # in Python's own words
PROCESSES = "<processes>"  # what a cell then waits for, in place of an exercise
NO_PROCESSES = (
    "This cell needs processes or threads, which Python in a browser doesn't have. Go on to the "
    "next. To run this one, download the notebook, and open it on Colab or in your own Jupyter."
)


def is_refusal(error: object) -> bool:
    return sys.platform == "emscripten" and any(words in str(error) for words in REFUSALS)
