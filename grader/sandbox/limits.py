"""What one piece of a submission may use."""

from dataclasses import dataclass

MEGABYTE = 2**20


@dataclass(frozen=True)
class Limits:
    """Seconds count while the code computes or sleeps, and not while it waits for a free core."""

    cell_seconds: float = 20  # for a statement of a cell, if an answer depends on it
    scratch_seconds: float = 2  # for any other statement
    notebook_seconds: float = 60  # for all cells together; at least twice `cell_seconds`
    case_seconds: float = 2  # twice what `mr.check` allows
    exercise_seconds: float = 20  # for all its cases together
    memory_mb: int = 512  # for the cells, and as much again for each exercise
    output_mb: int = 50  # printed, or written to files
    processes: int = 32  # and threads, alive at once
