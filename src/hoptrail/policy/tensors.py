"""Weights on disk, as safetensors. Files are written by Python, so a full disk is an `OSError`."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

import safetensors.torch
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
