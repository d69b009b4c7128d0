"""How much memory a device has free."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path

import torch

_MEMINFO = Path("/proc/meminfo")
_CONTAINER_LIMITS = (  # cgroups, versions 2 and 1
    Path("/sys/fs/cgroup/memory.max"),
    Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"),
)


def free_memory(device: torch.device) -> int | None:
    """In bytes, or None where the system does not say. Off Linux, all of the memory counts."""
    if device.type == "cuda":
        return torch.cuda.mem_get_info(device)[0]
    bounds = []
    with suppress(AttributeError, OSError, ValueError):
        bounds.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    with suppress(OSError):
        bounds += [1024 * int(n) for n in re.findall(r"MemAvailable: *(\d+)", _MEMINFO.read_text())]
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # "max" is no limit
            bounds.append(int(path.read_text()))
    return min(bounds, default=None)
