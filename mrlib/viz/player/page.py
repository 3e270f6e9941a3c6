"""The player as a page of its own, and as a notebook's output."""

import json
from html import escape
from importlib.resources import files
from string import Template

from mrlib.viz.model.summary import Summary
from mrlib.viz.player.stage import Stage, best_stage

CONTROLS = 156  # pixels that the page needs besides its stage; see player.css
STILL_PAIRS = 24  # past which totals are drawn: every notebook stores the still, and few show it


def _asset(name: str) -> str:
    lines = files(__package__).joinpath(name).read_text(encoding="utf-8").splitlines()
    return "\n".join(filter(None, map(str.strip, lines)))


def _page(stage: Stage) -> str:
    data = json.dumps(stage.data(), separators=(",", ":"), ensure_ascii=False)
    return Template(_asset("player.html")).substitute(
        style=_asset("player.css"),
        script=_asset("player.js"),
        data=data.replace("<", "\\u003c"),  # so that no key can end the script element
    )


def page(summary: Summary) -> str:
    return _page(best_stage(summary))


def embed(summary: Summary) -> str:
    """An untrusted notebook strips the frame and the style, which leaves a still picture."""
    from mrlib.viz.plots.shuffle import plot_shuffle

    still = plot_shuffle(summary, STILL_PAIRS).as_png(small=True).as_img()
    stage = best_stage(summary)
    # In single quotes, the page's many double ones need no escaping.
    source = escape(_page(stage), quote=False).replace("'", "&#39;")
    height = f"calc({CONTROLS}px + min(100cqw, {stage.width}px) * {stage.height / stage.width:.4f})"
    return (
        f'<div class="mrlib-player"><style>{_asset("embed.css")}</style>'
        '<iframe title="The MapReduce run, step by step" sandbox="allow-scripts" '
        f'height="{CONTROLS + stage.height}" style="width:100%;max-width:{stage.width}px;'
        f"height:{height};border:0\" srcdoc='{source}'></iframe>{still}</div>"
    )
