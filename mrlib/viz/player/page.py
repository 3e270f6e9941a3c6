"""The player as a page of its own, and as a notebook's output."""

from html import escape
from importlib.resources import files
from string import Template
from typing import TYPE_CHECKING, Any

from mrlib.viz.model import sentences
from mrlib.viz.model.summary import Summary
from mrlib.viz.player.data import packed

if TYPE_CHECKING:
    from mrlib.viz.plots.image import Png

SCRIPTS = ["packing", "text", "lineage", "sample", "columns", "scene", "stage", "controls"]
MOST_BYTES = 290_000  # of one output, with its still picture
STILL_PAIRS = 24  # past which totals are drawn: every notebook stores the still, and few show it
NO_SCRIPTS = "The player needs scripts, which are off here, so this is a still view of the run."


def page(summary: Summary) -> str:
    advice = "Open the file in a browser. In JupyterLab, choose Trust HTML."
    still = _still_html(summary, _still(summary), advice)
    return _page(summary, still, len(still))


def notebook_output(summary: Summary) -> tuple[dict[str, str], dict[str, Any]]:
    """An untrusted notebook strips the frame and the style, which leaves the still picture."""
    png = _still(summary)
    data, metadata = png._repr_mimebundle_() if png else ({}, {})
    data["text/plain"] = f"{summary.trace!r} {png.alt if png else ''}".strip()
    still = _still_html(summary, png, "In Jupyter, run the cell again, or trust the notebook.")
    taken = len(still) + len(data.get("image/png", "")) + 9000  # and the page grows when escaped
    # In single quotes, the page's many double ones need no escaping.
    source = escape(_page(summary, NO_SCRIPTS, taken), quote=False).replace("'", "&#39;")
    data["text/html"] = (
        f'<div class="mrlib-player"><style>{_asset("embed.css")}</style>'
        '<iframe title="The MapReduce run, step by step" sandbox="allow-scripts" height="740" '
        f"onload='{escape(_asset('embed.js'), quote=False)}' srcdoc='{source}'></iframe>"
        f"<div>{still}</div></div>"
    )
    return data, metadata


def _asset(name: str) -> str:
    """A file of this folder, without its indents and comments: every notebook stores it."""
    lines = map(str.strip, files(__package__).joinpath(name).read_text("utf-8").splitlines())
    return "\n".join(line for line in lines if line and not line.startswith("//"))


def _page(summary: Summary, still: str, taken: int) -> str:
    style, script = _asset("player.css"), "\n".join(_asset(f"{name}.js") for name in SCRIPTS)
    data, checksum = packed(summary, MOST_BYTES - taken - len(style) - len(script))
    return Template(_asset("player.html")).substitute(
        style=style, script=script, still=still, data=data, checksum=checksum
    )


def _still(summary: Summary) -> "Png | None":
    try:
        from mrlib.viz.plots.shuffle import plot_shuffle
    except ImportError:  # the player itself needs no library
        return None
    return plot_shuffle(summary, STILL_PAIRS).as_png(small=True)


def _still_html(summary: Summary, png: "Png | None", advice: str) -> str:
    view = png.as_img() if png else f"<p>{escape(' '.join(sentences.steps(summary)))}</p>"
    return f"<p>{NO_SCRIPTS} {advice}</p>{view}"
