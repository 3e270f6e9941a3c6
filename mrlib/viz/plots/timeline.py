"""Every attempt at every task, on the worker that ran it, over time."""

from collections import Counter
from statistics import median

from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from mrlib.job import Attempt
from mrlib.tracing import Trace
from mrlib.viz.model.labels import clip, counted, percent, printable
from mrlib.viz.model.palette import ALARM, BLUE, INK, MUTED, ORANGE, OTHER, PAPER, ink_on, tint
from mrlib.viz.plots.canvas import MARGIN, RIGHT, Canvas, house_style
from mrlib.viz.plots.image import Picture

MOST_WORKERS, MOST_RETRIES = 16, 12
LEFT, TOP, LANE, BAR = 140, 38, 52, 28
WIDE = RIGHT - LEFT - 10
# By outcome or, for an attempt that finished, by phase: the legend's words, the fill, the edge.
LOOKS = {
    "map": ("map task", BLUE, PAPER),
    "reduce": ("reduce task", ORANGE, PAPER),
    "failed": ("✕ raised an error", tint(ALARM, 0.2), ALARM),
    "killed": ("✕ worker died", ALARM, PAPER),
    "cancelled": ("cancelled", tint(OTHER, 0.45), MUTED),
}


@house_style
def plot_timeline(trace: Trace) -> Picture:
    attempts = sorted(trace.attempts, key=lambda attempt: attempt.start)
    workers = sorted({attempt.worker for attempt in attempts}, key=lambda name: (len(name), name))
    troubled = {attempt.worker for attempt in attempts if attempt.outcome != "done"}
    kept = set(sorted(workers, key=lambda worker: worker not in troubled)[:MOST_WORKERS])
    lanes = {
        w: TOP + (row + 0.5) * LANE for row, w in enumerate(filter(kept.__contains__, workers))
    }
    height = max(len(lanes), 1) * LANE
    tasks = (
        f"{counted(len(trace.map_tasks), 'map task')} and "
        f"{counted(len(trace.reduce_tasks), 'reduce task')}"
    )
    lead = f"{counted(len(attempts), 'attempt').capitalize()} at {tasks}. Each bar is one attempt."
    note = (
        f"{len(lanes)} of {len(workers):,} workers are shown." if len(workers) > len(kept) else ""
    )
    canvas = Canvas(_finding(attempts, len(workers)), lead, TOP + height + 46, note)
    # A notebook stores the alt text, so it says nothing that depends on timing.
    canvas.figure.alt = f"A timeline of the attempts at {tasks}, with a row for each worker."
    if trace.failure:
        canvas.figure.alt += f" The job failed in the {trace.failure.phase} phase."
    for worker, y in lanes.items():
        canvas.text(MARGIN, y, clip(printable(worker), 22, tail=8), room=LEFT - MARGIN - 10)
    _legend(canvas, attempts)
    _Chart(canvas, attempts, lanes, height).draw()
    return canvas.finish()


def _look(attempt: Attempt) -> str:
    return attempt.phase if attempt.outcome == "done" else attempt.outcome


def _task(attempt: Attempt) -> str:
    return f"{attempt.phase} task {attempt.task}"


def _span(attempts: list[Attempt]) -> float:
    return max(attempt.end for attempt in attempts) - attempts[0].start if attempts else 0


def _unit(seconds: float) -> tuple[float, str, str]:
    if seconds >= 1:
        return 1, "Seconds", "s"
    return (1e3, "Milliseconds", "ms") if seconds >= 1e-3 else (1e6, "Microseconds", "µs")


def _duration(seconds: float) -> str:
    factor, _, unit = _unit(seconds)
    return f"{seconds * factor:.{0 if seconds * factor >= 10 else 1}f} {unit}"


def _finding(attempts: list[Attempt], workers: int) -> str:
    done = {_task(attempt): attempt for attempt in attempts if attempt.outcome == "done"}
    lost = [attempt for attempt in attempts if attempt.outcome in ("failed", "killed")]
    if fatal := [attempt for attempt in lost if _task(attempt) not in done]:
        return f"The job stopped when {_task(fatal[0])} failed"
    if len(lost) > 1:
        return f"{len(lost):,} attempts were lost, and their tasks were run again"
    if lost and lost[0].outcome == "killed":
        return f"A worker died during {_task(lost[0])}, and the task was run again"
    if lost:
        return f"{_task(lost[0]).capitalize()} failed once, and was run again"
    for attempt in attempts:
        winner = done.get(_task(attempt))
        if attempt.outcome == "cancelled" and winner and winner.start > attempt.start:
            return f"{_task(attempt).capitalize()} was slow, and a second attempt finished first"
    summary = f"{counted(len(done), 'task')} took {_duration(_span(attempts))}"
    return _straggler(attempts) or f"{summary.capitalize()} on {counted(workers, 'worker')}"


def _straggler(attempts: list[Attempt]) -> str:
    if not attempts:
        return ""
    slowest = max(attempts, key=lambda attempt: attempt.end - attempt.start)
    took = slowest.end - slowest.start
    peers = [a.end - a.start for a in attempts if a.phase == slowest.phase and a is not slowest]
    if peers and took > max(3 * median(peers), 0.4 * _span(attempts), 0.05):
        share = percent(took, _span(attempts))
        name = _task(slowest).capitalize()
        return f"{name} holds the job up: {_duration(took)}, or {share} of the whole"
    return ""


def _legend(canvas: Canvas, attempts: list[Attempt]) -> None:
    present, x = set(map(_look, attempts)), float(LEFT)
    canvas.text(MARGIN, 12, "Worker", colour=MUTED, bold=True)
    for look, (words, fill, edge) in LOOKS.items():
        if look in present:
            canvas.box(x, 5, 22, 14, fill, edge)
            canvas.text(x + 28, 12, words.removeprefix("✕ "), 12, MUTED)
            x += 54 + 6.6 * len(words)


class _Chart:
    def __init__(
        self, canvas: Canvas, attempts: list[Attempt], lanes: dict[str, float], height: float
    ) -> None:
        self.canvas, self.lanes = canvas, lanes
        self.attempts = [attempt for attempt in attempts if attempt.worker in lanes]
        self.zero = attempts[0].start if attempts else 0
        self.span = max(_span(attempts), 1e-6) * 1.01
        self.factor, unit, _ = _unit(self.span)
        self.axes: Axes = canvas.axes(LEFT, TOP, WIDE, height, f"{unit} since the first task began")
        self.axes.set_xlim(0, self.span * self.factor)

    def draw(self) -> None:
        looks = [LOOKS.get(_look(attempt), LOOKS["cancelled"]) for attempt in self.attempts]
        bars = PolyCollection(
            [self._corners(attempt) for attempt in self.attempts],
            facecolors=[fill for _, fill, _ in looks],
            edgecolors=[edge for _, _, edge in looks],
            linewidths=[0.7 if self._width(attempt) > 5 else 0 for attempt in self.attempts],
        )
        self.axes.add_collection(bars, autolim=False)
        self._labels([fill for _, fill, _ in looks])
        self._retries()

    def _x(self, time: float) -> float:
        return LEFT + (time - self.zero) / self.span * WIDE

    def _width(self, attempt: Attempt) -> float:
        return self._x(attempt.end) - self._x(attempt.start)

    def _corners(self, attempt: Attempt) -> list[tuple[float, float]]:
        start = (attempt.start - self.zero) * self.factor
        end = start + max(self._width(attempt), 2.5) / WIDE * self.span * self.factor
        top, low = (self.lanes[attempt.worker] + side * BAR / 2 for side in (-1, 1))
        return [(start, top), (end, top), (end, low), (start, low)]

    def _labels(self, fills: list[str]) -> None:
        """Name each attempt inside its bar, as fully as there is room for."""
        tries: Counter[str] = Counter()
        free = dict.fromkeys(self.lanes, 0.0)  # a worker's attempts may overlap
        flags = free.copy()
        for attempt, fill in zip(self.attempts, fills, strict=True):
            tries[_task(attempt)] += 1
            mark = "✕ " if attempt.outcome in ("failed", "killed") else ""
            name = f"{mark}{attempt.phase} {attempt.task}"
            again = ", again" if tries[_task(attempt)] > 1 else ""
            choices = [name + again, name, f"{mark}{attempt.task}", mark.strip()]
            width, x = self._width(attempt), self._x((attempt.start + attempt.end) / 2)
            text = next((text for text in choices if len(text) * 7.6 + 6 <= width), "")
            if text and x - len(text) * 3.8 > free[attempt.worker]:
                y = self.lanes[attempt.worker]
                self.canvas.text(x, y, text, 12, ink_on(fill), align="center")
                free[attempt.worker] = x + len(text) * 3.8
            if mark and not text.startswith(name):
                self._flag(attempt, name, flags)

    def _flag(self, attempt: Attempt, name: str, free: dict[str, float]) -> None:
        """A lost attempt matters however brief it was, so name it above its bar."""
        x = min(self._x(attempt.start), RIGHT - len(name) * 7.6)
        if x >= free[attempt.worker]:
            self.canvas.text(x, self.lanes[attempt.worker] - BAR / 2 - 9, name, 12, ALARM)
            free[attempt.worker] = x + len(name) * 7.6 + 6

    def _retries(self) -> None:
        """An arrow from each lost attempt to the next try at its task."""
        waiting: dict[str, Attempt] = {}
        links = []
        for attempt in self.attempts:
            if lost := waiting.pop(_task(attempt), None):
                links.append((lost, attempt))
            if attempt.outcome in ("failed", "killed"):
                waiting[_task(attempt)] = attempt
        for lost, retry in links[:MOST_RETRIES]:
            start = ((lost.end - self.zero) * self.factor, self.lanes[lost.worker])
            end = ((retry.start - self.zero) * self.factor, self.lanes[retry.worker])
            arrow = {"arrowstyle": "-|>", "color": INK, "lw": 0.9, "shrinkA": 0, "shrinkB": 0}
            self.axes.annotate("", end, start, arrowprops=arrow)
