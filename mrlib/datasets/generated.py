"""A made-up web, to stand in for Simple English Wikipedia where that can't be had."""

from typing import TYPE_CHECKING

from mrlib.datasets.wikipedia import ARTICLES, LINKS

if TYPE_CHECKING:
    from pandas import DataFrame

DEAD_ENDS = 5_000


def generated_web() -> "DataFrame":
    """746,086 random links among pages 1 to 100,312: `source` and `target`, the same every time.

    As on a real web, a few pages have thousands of links, most have a few, and some link nowhere.
    """
    import numpy as np
    import pandas as pd

    # NumPy promises never to change this generator, and integers are the same on every machine.
    random = np.random.RandomState(2004)

    def draw_by_zipf(pages: np.ndarray, flatness: int) -> np.ndarray:
        weights = 200_000 // (flatness + np.arange(len(pages)))
        tickets = np.repeat(random.permutation(pages), weights)
        return tickets[random.randint(len(tickets), size=LINKS * 11 // 10, dtype=np.int64)]

    pages = random.permutation(np.arange(1, ARTICLES + 1, dtype=np.int64))
    dead_ends, linking = pages[:DEAD_ENDS], pages[DEAD_ENDS:]
    sources, targets = draw_by_zipf(linking, flatness=60), draw_by_zipf(pages, flatness=10)
    sources[: len(linking)], targets[:DEAD_ENDS] = linking, dead_ends  # so every page is there
    distinct = pd.unique(sources << 32 | targets)[:LINKS]
    distinct.sort()
    return pd.DataFrame({"source": distinct >> 32, "target": distinct & 0xFFFFFFFF})
