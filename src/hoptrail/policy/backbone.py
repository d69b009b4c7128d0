"""Load a pretrained model, by name or from a folder, if the machine has room for it."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import torch
import transformers
from transformers import AutoConfig, AutoModel, AutoModelForCausalLM, AutoTokenizer
from transformers.models.auto import modeling_auto

from hoptrail.errors import HoptrailError, InputError

T = TypeVar("T")

# Memory needed, as a multiple of the weights. Training adds activations, and for an encoder the
# gradients and moments of its tuned layers; LoRA's are negligible.
_TO_ANSWER, _TO_TRAIN_ADAPTERS, _TO_TRAIN_LAYERS = 1.2, 1.5, 3.0
_CPU = torch.device("cpu")
_MEMINFO = Path("/proc/meminfo")
_CONTAINER_LIMITS = (  # cgroups, versions 2 and 1
    Path("/sys/fs/cgroup/memory.max"),
    Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"),
)


def load_pretrained(name: str, kind: Any, dtype: torch.dtype) -> tuple[Any, Any]:
    """Return a pretrained model and its tokenizer, downloading them if needed.

    Args:
        name: A name on the Hugging Face hub, or a folder.
        kind: One of transformers' Auto classes.
        dtype: What the weights are converted to.

    Raises:
        HoptrailError: The folder holds no such model, or the download failed.
    """

    def load(offline: bool) -> tuple[Any, Any]:
        # Where peft is installed, transformers looks for an adapter too, and must be told again.
        where = {"local_files_only": offline}
        model = kind.from_pretrained(name, dtype=dtype, adapter_kwargs=where, **where)
        return model, AutoTokenizer.from_pretrained(name, local_files_only=offline)

    return _fetch(name, load)


def read_config(name: str) -> Any:
    """Return a model's transformers configuration, without reading its weights.

    Args:
        name: A name on the Hugging Face hub, or a folder.

    Raises:
        HoptrailError: The folder holds no model, or the download failed.
    """
    return _fetch(name, lambda offline: AutoConfig.from_pretrained(name, local_files_only=offline))


def is_causal_config(config: Any) -> bool:
    """Return whether a model was made to predict the next token. BERT could, but was not.

    Args:
        config: From `read_config`.
    """
    kind = config.model_type
    return (
        kind in modeling_auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES
        and kind not in modeling_auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES
        and not getattr(config, "is_encoder_decoder", False)
    )


def causal_dtype(device: torch.device) -> torch.dtype:
    """Return the type of a language model's frozen weights.

    Args:
        device: A GPU that supports bf16 gets that, and any other device float32.
    """
    halved = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.bfloat16 if halved else torch.float32


def check_memory(name: str, training: bool, device: torch.device = _CPU) -> None:
    """Refuse a model that is too large for the device's free memory. Only its config is read.

    Args:
        name: A name on the Hugging Face hub, or a folder.
        training: Allow for the memory that training adds.
        device: Where it would run.

    Raises:
        InputError: With the model's size, and the memory needed and free.
    """
    config = read_config(name)
    causal = is_causal_config(config)
    kind: Any = AutoModelForCausalLM if causal else AutoModel
    try:
        with torch.device("meta"):
            skeleton = kind.from_config(config)
    except Exception:  # loading will say what is wrong with it
        return
    count = sum(weight.numel() for weight in skeleton.parameters())
    weights = count * (causal_dtype(device) if causal else torch.float32).itemsize
    factor = (_TO_TRAIN_ADAPTERS if causal else _TO_TRAIN_LAYERS) if training else _TO_ANSWER
    free = free_memory(device)
    if free is not None and factor * weights > free:
        size = f"{count / 1e9:.1f} billion" if count >= 1e9 else f"{count / 1e6:.0f} million"
        raise InputError(
            f"{name} is too large: its {size} parameters take {weights / 1e9:.1f} GB, and "
            f"{'training' if training else 'running'} it needs about "
            f"{factor * weights / 1e9:.1f} GB, but {device} has {free / 1e9:.1f} GB free.\n"
            "Choose a smaller model, free some memory, or use a GPU with --device."
        )


def free_memory(device: torch.device) -> int | None:
    """Return a device's free bytes, or None if the system does not say. Off Linux, all count."""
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


def _fetch(name: str, load: Callable[[bool], T]) -> T:
    """Call `load(offline)`, offline first, so that a downloaded copy needs no request."""
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")  # search forks
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return load(True)
    except Exception as error:  # the libraries raise many unrelated types
        if Path(name).exists():
            raise InputError(
                f"{name} does not hold an encoder or a causal language model that can be loaded: "
                f"{first_line(error)}\n"
                "Give a folder written by save_pretrained, with the model and its tokenizer."
            ) from error
    try:
        return load(False)
    except Exception as error:
        raise HoptrailError(
            f"could not download the backbone {name}: {first_line(error)}\n"
            "Check the name and the connection to huggingface.co, or download the model elsewhere "
            "and give its folder with --backbone."
        ) from error


def first_line(error: Exception) -> str:
    """Return the first line of a library's error message."""
    return (str(error).strip() or type(error).__name__).splitlines()[0]


def choose_device(name: str) -> torch.device:
    """Return a torch device that works.

    Args:
        name: Such as "cpu" or "cuda:1". "auto" is CUDA where there is one, and otherwise the CPU.

    Raises:
        InputError: The device cannot be used.
    """
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(
            f"the device {name!r} cannot be used: {first_line(error)}\nUse --device cpu."
        ) from error
