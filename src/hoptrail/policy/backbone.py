"""Load a pretrained encoder, by name or from a folder."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers import AutoModel, AutoTokenizer

from hoptrail.errors import HoptrailError, InputError


def load_backbone(name: str) -> tuple[Any, Any]:
    """The model and its tokenizer. A copy already downloaded is used without asking the hub."""
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")  # search forks
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return _load(name, local_files_only=True)
    except Exception as error:  # the libraries raise many unrelated types
        if Path(name).exists():
            raise InputError(
                f"{name} does not hold an encoder that can be loaded: {_first_line(error)}\n"
                "Give a folder written by save_pretrained, with the model and its tokenizer."
            ) from error
    try:
        return _load(name, local_files_only=False)
    except Exception as error:
        raise HoptrailError(
            f"could not download the backbone {name}: {_first_line(error)}\n"
            "Check the name and the connection to huggingface.co, or download the model elsewhere "
            "and give its folder with --backbone."
        ) from error


def _load(name: str, local_files_only: bool) -> tuple[Any, Any]:
    model = AutoModel.from_pretrained(name, local_files_only=local_files_only, dtype=torch.float32)
    return model, AutoTokenizer.from_pretrained(name, local_files_only=local_files_only)


def _first_line(error: Exception) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0]


def choose_device(name: str) -> torch.device:
    """`auto` is CUDA where there is one, and otherwise the CPU."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(
            f"the device {name!r} cannot be used: {_first_line(error)}\nUse --device cpu."
        ) from error
