"""Where the work falls: pairs per reducer, the hottest keys, and what the combiner saved."""

from heapq import nlargest
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, MaxNLocator

from mrlib.viz.model import sentences
from mrlib.viz.model.labels import counted, key_names, percent
from mrlib.viz.model.palette import INK, MUTED, OTHER, PAPER, tint
from mrlib.viz.model.summary import HOTTEST, Summary
from mrlib.viz.plots import fonts
from mrlib.viz.plots.canvas import MARGIN, RIGHT, Canvas, chip_width, house_style
from mrlib.viz.plots.image import Picture
from mrlib.viz.plots.shuffle import plot_shuffle

MOST_BARS = 16
BAR_ROW, CHART_TOP, SCALE = 28, 40, 50  # a bar's row; the room above a chart, and below it
KEYS_X, SAVINGS_TOP = 500, 26
FILLED = 0.8  # of a chart's width, by its longest bar; the rest is for the bar's number


@house_style
def plot_load(summary: Summary) -> Picture:
    trace = summary.trace
    if not trace.reduce_tasks or not summary.pairs:  # there is no load, so show why
        return plot_shuffle(summary)
    numbers = sorted(nlargest(MOST_BARS, range(trace.partitions), key=summary.loads.__getitem__))
    keys = summary.hottest[:HOTTEST]
    height = max(len(numbers), len(keys), 3) * BAR_ROW
    savings_top = CHART_TOP + height + SCALE + 14
    bottom = (
        savings_top + SAVINGS_TOP + 2 * BAR_ROW + SCALE if trace.has_combiner else savings_top - 14
    )
    note = _note(summary, numbers, keys)
    canvas = Canvas(_finding(summary), _lead(summary), bottom, note, sentences.failure(summary))
    _reducers(canvas, summary, numbers, keys, height)
    _hottest(canvas, summary, keys, height)
    if trace.has_combiner:
        _savings(canvas, summary, keys, savings_top)
    return canvas.finish()


def _finding(summary: Summary) -> str:
    if summary.trace.has_combiner and summary.sent < summary.pairs:
        saved = percent(summary.pairs - summary.sent, summary.pairs)
        return (
            f"The combiner cuts the shuffle by {saved}: {summary.pairs:,} pairs to {summary.sent:,}"
        )
    return _balance(summary)


def _balance(summary: Summary) -> str:
    loads, most = summary.loads, max(summary.loads)
    if len(loads) == 1:
        return f"One reducer does all the work: {counted(most, 'pair')}"
    if most == min(loads):
        return f"The load is even: each reducer gets {counted(most, 'pair')}"
    times = most * len(loads) / summary.sent
    if times < 1.1:
        return f"The load is nearly even: {min(loads):,} to {most:,} pairs per reducer"
    share = percent(most, summary.sent)
    return f"Reducer {loads.index(most)} gets {share} of the pairs, {times:.1f} times an even share"


def _lead(summary: Summary) -> str:
    key = summary.hottest[0]
    count = summary.emitted[key]
    tied = len(summary.hottest) > 1 and summary.emitted[summary.hottest[1]] == count
    hottest = "No key is hotter than" if tied else "The hottest key is"
    pairs = counted(summary.pairs, "pair")
    lead = f"{hottest} {summary.name(key)}, with {count:,} of {pairs} emitted."
    return lead if _finding(summary) == _balance(summary) else f"{_balance(summary)}. {lead}"


def _note(summary: Summary, numbers: list[int], keys: list[Any]) -> str:
    notes = []
    if len(numbers) < len(summary.loads):
        notes.append(f"The busiest {len(numbers)} of {len(summary.loads):,} reducers are shown.")
    if len(keys) < len(summary.emitted):
        total = len(summary.emitted)
        notes.append(
            f"The hottest {len(keys)} of {total:,} keys are named; grey is all the others."
        )
    if not summary.trace.has_combiner:
        notes.append("There is no combiner, so every pair emitted is shuffled.")
    return " ".join(notes)


def _chart(canvas: Canvas, box: tuple[float, float, float, float], label: str, most: int) -> Axes:
    axes = canvas.axes(*box, label)
    axes.set_xlim(0, max(most, 1) / FILLED)
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=True, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.grid(False)
    return axes


def _bar(
    canvas: Canvas, axes: Axes, y: float, parts: list[tuple[int, str]], line: float = 0
) -> None:
    """A bar of coloured parts. Its total follows it, clear of any upright `line`."""
    total = 0
    for count, colour in parts:
        if count:
            thin = count < axes.get_xlim()[1] / 100
            axes.barh(y, count, 20, total, color=colour, edgecolor=PAPER, lw=0 if thin else 0.6)
        total += count
    label = f"{total:,}"
    end, obstacle = axes.transData.transform([(total, y), (line, y)])[:, 0]
    if end < obstacle < end + 10 + 8 * len(label):
        end = obstacle
    canvas.text(end + 6, y, label, 12, INK, room=axes.bbox.x1 + 16 - end - 6)


def _by_key(summary: Summary, counts: dict[Any, int], total: int) -> list[tuple[int, str]]:
    named = [(count, summary.colour(key)) for key, count in counts.items()]
    return [*named, (total - sum(counts.values()), OTHER)]


def _reducers(
    canvas: Canvas, summary: Summary, numbers: list[int], keys: list[Any], height: int
) -> None:
    x, even = MARGIN + 100, summary.sent / len(summary.loads)
    canvas.text(MARGIN, 10, "Pairs per reducer", bold=True)
    axes = _chart(canvas, (x, CHART_TOP, 340, height), "Pairs received", max(summary.loads))
    for row, number in enumerate(numbers):
        y, load = CHART_TOP + (row + 0.5) * height / len(numbers), summary.loads[number]
        groups = summary.trace.reduce_tasks[number].groups
        counts = {key: len(groups.get(key, ())) for key in keys}
        canvas.text(MARGIN, y, f"Reducer {number}", room=92)
        _bar(canvas, axes, y, _by_key(summary, counts, load), even)
    if len(summary.loads) > 1 and summary.sent:
        axes.axvline(even, color=MUTED, linewidth=0.8, linestyle=(0, (3, 3)), zorder=0)
        at = axes.transData.transform((even, 0))[0]
        canvas.text(at, CHART_TOP - 9, "even share", 11, MUTED, align="center")


def _hottest(canvas: Canvas, summary: Summary, keys: list[Any], height: int) -> None:
    names = key_names(keys, 18, fonts.spell)
    width = chip_width(names[key] for key in keys)
    x = KEYS_X + width + 8
    label = "Pairs emitted" + (" (solid: sent)" if summary.trace.has_combiner else "")
    canvas.text(KEYS_X, 10, "Hottest keys", bold=True)
    axes = _chart(canvas, (x, CHART_TOP, RIGHT - x - 10, height), label, summary.emitted[keys[0]])
    for row, key in enumerate(keys):
        y, colour = CHART_TOP + (row + 0.5) * height / len(keys), summary.colour(key)
        emitted = summary.emitted[key]
        sent = min(emitted, summary.received(key))
        canvas.chip(KEYS_X, y, width, names[key], colour)
        _bar(canvas, axes, y, [(sent, colour), (emitted - sent, tint(colour, 0.4))])


def _savings(canvas: Canvas, summary: Summary, keys: list[Any], top: float) -> None:
    x = MARGIN + 100
    canvas.text(MARGIN, top + 10, "What the combiner saved", bold=True)
    box = (x, top + SAVINGS_TOP, RIGHT - x - 10, 2 * BAR_ROW)
    axes = _chart(canvas, box, "Pairs", max(summary.pairs, summary.sent))
    rows = [
        ("Emitted", {key: summary.emitted[key] for key in keys}, summary.pairs),
        ("Shuffled", {key: summary.received(key) for key in keys}, summary.sent),
    ]
    for row, (name, counts, total) in enumerate(rows):
        y = top + SAVINGS_TOP + (row + 0.5) * BAR_ROW
        canvas.text(MARGIN, y, name)
        _bar(canvas, axes, y, _by_key(summary, counts, total))
