"""How many processes may work at once."""

from __future__ import annotations

import os
import sys

_MOST_WORKERS = 16


def usable_cores(sharers: int = 1) -> int:
    """Return how many workers to run.

    Args:
        sharers: How many processes of a training run share this machine's cores.

    Returns:
        What HOPTRAIL_WORKERS says, or else this process's part of the cores, from 1 to 16.
    """
    chosen = os.environ.get("HOPTRAIL_WORKERS", "")
    if chosen.isdecimal():
        return max(int(chosen), 1)
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return max(min(cores // sharers, _MOST_WORKERS), 1)
