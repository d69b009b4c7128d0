"""Join the processes that `accelerate launch` started."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from importlib.util import find_spec
from typing import Any, TypeVar

import torch
from torch import Tensor, distributed

from hoptrail.errors import HoptrailError, InputError
from hoptrail.processes.group import ProcessGroup, use_process_group

T = TypeVar("T")

_TIMEOUT = timedelta(hours=24)  # one process may wait out the whole of another's search


class DistributedGroup(ProcessGroup):
    """A launch's processes. Gradients go by the devices' own backend, Python objects by Gloo."""

    def __init__(self, cpu: bool) -> None:
        from accelerate import PartialState

        state = PartialState(cpu=cpu, timeout=_TIMEOUT)
        self.size, self.rank, self.device = state.num_processes, state.process_index, state.device
        self.local_size = int(os.environ.get("LOCAL_WORLD_SIZE", 1))
        self._objects = distributed.new_group(backend="gloo", timeout=_TIMEOUT)

    def gather(self, item: T) -> list[T]:
        items: list[Any] = [None] * self.size
        distributed.all_gather_object(items, item, self._objects)
        return items

    def add_gradients(self, weights: Sequence[Tensor], numbers: Sequence[float]) -> list[float]:
        # A weight that no process used must keep no gradient, or the optimizer would decay it.
        marks = [*(float(weight.grad is not None) for weight in weights), *numbers]
        parts = [(torch.zeros_like(w) if w.grad is None else w.grad).flatten() for w in weights]
        flat = torch.cat([*parts, torch.tensor(marks, device=self.device)])
        distributed.all_reduce(flat)
        *sums, tail = torch.split(flat, [*map(len, parts), len(marks)])
        totals: list[float] = tail.tolist()
        for weight, summed, used in zip(weights, sums, totals, strict=False):
            weight.grad = summed.view_as(weight).to(weight.dtype) if used else None
        return totals[len(weights) :]


@contextmanager
def join_launch(device: str) -> Iterator[str]:
    """Work with the other processes of a launch, if there are any, within a block.

    Args:
        device: The user's choice. With several processes it must not name one GPU.

    Yields:
        This process's device.

    Raises:
        HoptrailError: There are several processes, and accelerate is not installed.
    """
    if int(os.environ.get("WORLD_SIZE", 1)) < 2 or "RANK" not in os.environ:
        yield device
        return
    if find_spec("accelerate") is None:
        raise HoptrailError(
            "training on several processes needs accelerate.\n"
            "Install the extra, with pip install '.[distributed]' in hoptrail's folder."
        )
    if device not in ("auto", "cpu", "cuda"):
        raise InputError(
            f"several processes cannot share the device {device!r}.\n"
            "Leave out --device, and each takes a GPU of its own."
        )
    cpu = device == "cpu" or (device == "auto" and not torch.cuda.is_available())
    group = DistributedGroup(cpu)
    log = logging.getLogger("hoptrail")
    level = log.level
    log.setLevel(logging.ERROR if group.rank else level)
    try:
        with use_process_group(group):
            yield str(group.device)
    finally:
        log.setLevel(level)
