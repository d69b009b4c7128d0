"""Which policies answer compiled, and what identifies their weights."""

from __future__ import annotations

import json
import os
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hoptrail.policy.encoder.base import BACKBONE
from hoptrail.storage import MANIFEST

CONFIG = "config.json"
GRAPHS = tuple(Path(__file__).with_name(f"{part}.onnx") for part in ("embeddings", "layer", "head"))


def may_compile(device: str) -> bool:
    """Return whether a policy may answer compiled: on the CPU, unless `HOPTRAIL_RUNTIME=torch`.

    Args:
        device: A torch device's name. Only "auto" imports torch, to look for a GPU.
    """
    if os.environ.get("HOPTRAIL_RUNTIME") == "torch":
        return False
    if device == "auto":
        from hoptrail.policy.backbone import choose_device

        return choose_device(device).type == "cpu"
    return device == "cpu"


def is_compilable(config: Mapping[str, Any]) -> bool:
    """Return whether an encoder is a plain BERT, as the MiniLM models are.

    Args:
        config: Its transformers configuration, as a dictionary.
    """
    return (
        config.get("model_type") == "bert"
        and config.get("hidden_act") == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
        and not config.get("is_decoder")
    )


def saved_config(folder: Path) -> dict[str, Any]:
    """Return the transformers configuration of a saved policy's backbone.

    Args:
        folder: What the policy's `save` wrote.

    Raises:
        OSError, ValueError: It is missing or damaged.
    """
    return dict(json.loads((folder / BACKBONE / CONFIG).read_bytes()))


def file_checksums(folder: Path) -> dict[str, int]:
    """Return the CRC-32 of each file in a stored folder, by its path within it.

    Args:
        folder: Its manifest is left out.
    """
    checksums, block = {}, memoryview(bytearray(1 << 18))  # small enough to stay in the CPU's cache
    for path in sorted(folder.rglob("*")):
        if path.is_file() and path != folder / MANIFEST:
            with path.open("rb", buffering=0) as file:
                checksum = 0
                while size := file.readinto(block):
                    checksum = zlib.crc32(block[:size], checksum)
            checksums[path.relative_to(folder).as_posix()] = checksum
    return checksums
