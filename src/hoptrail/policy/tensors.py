"""Tensors from ragged arrays, and to and from safetensors files."""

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
    """Write tensors from any device to a safetensors file.

    Args:
        path: It is overwritten in place.
        tensors: By name. They may share memory.

    Raises:
        OSError: Such as for a full disk. Python writes the file so that this is the error.
    """
    plain = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()}
    path.write_bytes(safetensors.torch.save(plain, {"format": "pt"}))


def read_tensors(path: Path) -> dict[str, Tensor]:
    """Read a safetensors file onto the CPU.

    Args:
        path: What `write_tensors` wrote.

    Raises:
        ValueError: The file is damaged.
    """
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
