"""How much of this computer a run may use."""

import os


def cores() -> int:
    """Those that this process may run on, which a shared server or the grader can make fewer."""
    count = os.cpu_count() or 1
    return min(count, len(os.sched_getaffinity(0))) if hasattr(os, "sched_getaffinity") else count
