"""Designs for one problem, side by side, by what each one costs."""

from collections.abc import Mapping
from typing import Any

from mrlib.errors import JobError, brief
from mrlib.measuring import Cost
from mrlib.tracing import Trace
from mrlib.viz.model.labels import clip, counted, printable
from mrlib.viz.model.palette import INK, MUTED, RULE, STRONG
from mrlib.viz.plots.canvas import MARGIN, RIGHT, Canvas, house_style
from mrlib.viz.plots.image import Picture

SHUFFLED, LARGEST = "Pairs shuffled", "Largest group (values)"
TOP, ROW, BAR, GAP = 28, 34, 20, 18
Costs = dict[str, int]  # by the heading of its column


@house_style
def plot_costs(designs: Mapping[Any, Any]) -> Picture:
    """Compare designs. Each is a name, with the jobs from `mr.measure`, one of them, or a trace."""
    if not isinstance(designs, Mapping) or not 1 <= len(designs) <= len(STRONG):
        raise JobError(
            f"`plot_costs` compares up to {len(STRONG)} designs, and was given {brief(designs)}.\n"
            'Name each one: `mr.plot_costs({"pairs": jobs, "stripes": other_jobs})`.'
        )
    names = [clip(printable(str(name)), 28) for name in designs]
    costs = [_costs(name, design) for name, design in designs.items()]
    chained = any(cost["Jobs"] != 1 for cost in costs)
    headings = [heading for heading in costs[0] if chained or heading != "Jobs"]
    lead = "Shorter is cheaper. Each column has a scale of its own, which starts at zero."
    note = "Pairs are added up over a design's jobs. Its largest group is the largest in any job."
    canvas = Canvas(_finding(names, costs), lead, TOP + len(costs) * ROW, note if chained else "")
    left = MARGIN + 20 + 8 * max(map(len, names))
    width = (RIGHT + GAP - left) / len(headings)
    for row, name in enumerate(names):
        canvas.text(MARGIN, TOP + (row + 0.5) * ROW, name, room=left - MARGIN - 12)
    for column, heading in enumerate(headings):
        _column(canvas, left + column * width, width - GAP, heading, [c[heading] for c in costs])
    for name, cost in zip(names, costs, strict=True):
        figures = ", ".join(f"{heading.lower()} {cost[heading]:,}" for heading in headings)
        canvas.figure.alt += f" {name}: {figures}."
    return canvas.finish()


def _jobs(design: Any) -> list[Cost]:
    if isinstance(design, Trace):
        return [trace.cost for trace in design.chain]
    if isinstance(design, (list, tuple)) and not isinstance(design, Cost):
        return [job for part in design for job in _jobs(part)]
    return [design]


def _costs(name: Any, design: Any) -> Costs:
    jobs = _jobs(design)
    if not all(isinstance(job, Cost) for job in jobs):
        raise JobError(
            f"The design {brief(name)} is {brief(design)}, which says nothing of its cost.\n"
            "Run it inside `with mr.measure() as jobs:`, and pass `jobs`."
        )
    return {
        "Jobs": len(jobs),
        "Pairs emitted": sum(job.pairs for job in jobs),
        SHUFFLED: sum(job.shuffled for job in jobs),
        LARGEST: max((job.largest_group for job in jobs), default=0),
    }


def _finding(names: list[str], costs: list[Costs]) -> str:
    shuffled, largest = ([cost[heading] for cost in costs] for heading in (SHUFFLED, LARGEST))
    least, most = min(shuffled), max(shuffled)
    if len(names) == 1:
        return f"“{names[0]}” shuffles {counted(least, 'pair')}"
    if least < most:
        best, worst = names[shuffled.index(least)], names[shuffled.index(most)]
        return f"“{best}” shuffles {counted(least, 'pair')}, where “{worst}” shuffles {most:,}"
    same = f"Each design shuffles {counted(least, 'pair')}"
    if min(largest) == max(largest):
        return same
    return f"{same}, but the largest group runs from {min(largest):,} to {max(largest):,} values"


def _column(canvas: Canvas, x: float, width: float, heading: str, counts: list[int]) -> None:
    canvas.text(x, 10, heading, colour=MUTED, bold=True, room=width)
    canvas.box(x - 1, TOP, 1, len(counts) * ROW, RULE)
    longest = width - 8 - 7.7 * len(f"{max(counts):,}")
    for row, count in enumerate(counts):
        y, length = TOP + (row + 0.5) * ROW, longest * count / max(*counts, 1)
        if count:
            canvas.box(x, y - BAR / 2, max(length, 1.5), BAR, STRONG[row], radius=0)
        canvas.text(x + length + 6, y, f"{count:,}", 12, INK)
