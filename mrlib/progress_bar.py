"""A progress bar that appears only once a run has turned out to be long."""

import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from operator import length_hint
from time import monotonic
from typing import Any

from mrlib.notebook import in_kernel

PATIENCE = 2.0  # seconds


def progress[Item](items: Iterable[Item], unit: str = "records") -> Iterator[Item]:
    """The same items, with a bar on screen if working through them takes a while.

    >>> list(progress("abc"))
    ['a', 'b', 'c']
    """
    bar = Bar(unit, length_hint(items))
    return follow(items, bar.advance, bar.close)


def follow[Item](
    items: Iterable[Item], advance: Callable[[int], None], close: Callable[[], Any] = bool
) -> Iterator[Item]:
    """The same items. Now and then `advance` is told about how many more have been taken."""

    def batches() -> Iterator[Iterable[Item]]:  # to look at the clock for each would slow a job
        rest, size, untold, last = iter(items), 1, 0, monotonic()
        try:
            for first in rest:
                yield chain([first], islice(rest, size - 1))
                untold += size
                if monotonic() - last < 0.05:
                    size += size // 4 + 1
                else:
                    advance(untold)
                    size, untold, last = untold // 4 + 1, 0, monotonic()
            advance(untold)
        finally:
            close()

    return chain.from_iterable(batches())


class Bar:
    def __init__(self, unit: str, total: int = 0) -> None:
        self.unit, self.total, self.done = unit, total, 0
        self.started = monotonic()
        self.shown: Any = None

    def advance(self, steps: int = 0) -> None:
        """With no steps, this only moves the clock."""
        steps = min(steps, self.total - self.done) if self.total else steps  # repeated tasks
        self.done += steps
        if self.shown is not None:
            self.shown.update(steps)
        elif monotonic() - self.started > PATIENCE and _someone_is_watching():
            from tqdm import tqdm

            if sys.platform == "emscripten":
                tqdm.monitor_interval = 0  # its watcher would be a thread
            total, unit = self.total or None, f" {self.unit}"
            self.shown = tqdm(
                total=total, initial=self.done, unit=unit, leave=False, miniters=0, smoothing=0
            )

    def close(self) -> None:
        if self.shown is not None:
            self.shown.close()


def _someone_is_watching() -> bool:
    in_jupyter = "ipykernel" in sys.modules or in_kernel()
    return in_jupyter or (sys.stderr is not None and sys.stderr.isatty())
