"""Pictures of a trace. matplotlib and pandas load only when a picture or a table is asked for."""

from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mrlib.tracing import Trace
from mrlib.viz.model.summary import Summary

if TYPE_CHECKING:
    from pandas import DataFrame

    from mrlib.viz.plots.image import Picture


class DrawnTrace(Trace):
    """A trace that can draw itself. As a cell's result, it plays the run step by step."""

    @cached_property
    def _summary(self) -> Summary:
        return Summary(self)

    def plot_shuffle(self) -> "Picture":
        """Each pair travelling from its map task to its partition, coloured by key."""
        from mrlib.viz.plots.shuffle import plot_shuffle

        return plot_shuffle(self._summary)

    def plot_sort(self) -> "Picture":
        """Each partition's pairs as they arrived, then sorted, then grouped."""
        from mrlib.viz.plots.sort import plot_sort

        return plot_sort(self._summary)

    def plot_load(self) -> "Picture":
        """Pairs per reducer, the hottest keys, and what the combiner saved."""
        from mrlib.viz.plots.load import plot_load

        return plot_load(self._summary)

    def plot_timeline(self) -> "Picture":
        """Task attempts per worker over time, failed and repeated ones too."""
        from mrlib.viz.plots.timeline import plot_timeline

        return plot_timeline(self)

    def to_frame(self, phase: str) -> "DataFrame":
        """All the data after one phase: split, map, combine, shuffle, sort, group or reduce."""
        from mrlib.viz.model.dataframes import to_frame

        return to_frame(self, phase)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the player as one HTML file, which needs no network and no Python."""
        from mrlib.viz.player.page import page

        file = Path(path).expanduser()
        if file.suffix.lower() not in (".html", ".htm"):
            raise ValueError(
                f"The player is a web page, so end its name in .html, not {file.name!r}. "
                'For an image, use `plot_shuffle().savefig("shuffle.png")`.'
            )
        file.write_text(page(self._summary), encoding="utf-8")

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, str], dict[str, Any]]:
        from mrlib.viz.player.page import notebook_output

        return notebook_output(self._summary)
