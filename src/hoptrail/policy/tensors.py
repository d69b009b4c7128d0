"""Weights on disk, as safetensors. Files are written by Python, so a full disk is an `OSError`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import Tensor


def write_tensors(path: Path, tensors: Mapping[str, Tensor]) -> None:
    """Write tensors from any device."""
    plain = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()}
    path.write_bytes(safetensors.torch.save(plain, {"format": "pt"}))


def read_tensors(path: Path) -> dict[str, Tensor]:
    """Read tensors onto the CPU. Raises `ValueError` for a damaged file."""
    try:
        return safetensors.torch.load_file(path)
    except SafetensorError as error:
        raise ValueError(f"{path.name} cannot be read: {error}") from error


def padded(arrays: Sequence[Any], device: torch.device) -> Tensor:
    """Stack arrays, filling each out with zeros along every axis.

    Args:
        arrays: Arrays or nested lists, with the same type and number of axes.
        device: Where the result goes.

    Returns:
        [arrays, *largest size along each axis].
    """
    arrays = [np.asarray(array) for array in arrays]
    shape = np.max([array.shape for array in arrays], 0)
    stacked = np.zeros((len(arrays), *shape), arrays[0].dtype)
    for row, array in zip(stacked, arrays, strict=True):
        row[tuple(map(slice, array.shape))] = array
    return torch.from_numpy(stacked).to(device)
