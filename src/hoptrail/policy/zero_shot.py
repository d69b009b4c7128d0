"""The untrained policy that answers when no model is given. It is made once, and kept."""

from __future__ import annotations

import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from hoptrail import storage
from hoptrail.errors import HoptrailError, InputError
from hoptrail.policy.encoder.compiled.choice import file_checksums, is_compilable, may_compile
from hoptrail.policy.encoder.compiled.policy import CompiledPolicy
from hoptrail.policy.protocol import Policy
from hoptrail.store import array_cache

_KIND, _FORMAT = "guess", 1
_SOURCES = (
    "encoder/head.py",
    "encoder/features.py",
    "encoder/outputs.py",
)  # which hold the head's first weights


def zero_shot_policy(settings: Mapping[str, Any], device: str) -> Policy:
    """The pretrained backbone under a head that goes by words alone. Takes a run's settings."""
    backbone, seed = settings["backbone"], settings["seed"]
    folder = array_cache.entry(_KIND, [_identity(backbone), seed, _code()])
    if may_compile(device):
        with suppress(InputError, OSError, ValueError, KeyError):
            storage.open_folder(folder, _KIND, _FORMAT)
            array_cache.mark_used(folder)
            return CompiledPolicy(folder, file_checksums(folder))

    from hoptrail.policy.encoder.policy import EncoderPolicy
    from hoptrail.policy.loading import untrained_policy

    policy = untrained_policy(settings, device)
    if not isinstance(policy, EncoderPolicy):
        return policy
    policy.head.prepare_to_guess()
    if not (may_compile(device) and is_compilable(policy.backbone.config.to_dict())):
        return policy
    try:
        with storage.replace_folder(folder, _KIND, _FORMAT) as new:
            policy.save(new)
    except HoptrailError as error:
        array_cache.warn_not_cached(error)
        return policy
    return CompiledPolicy(folder, file_checksums(folder))


def _identity(backbone: str) -> object:
    """A name stands for itself, and a folder for its files as they are now."""
    with suppress(OSError):
        files = sorted(Path(backbone).resolve().iterdir())
        return [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return backbone


def _code() -> list[int]:
    return [zlib.crc32((Path(__file__).parent / name).read_bytes()) for name in _SOURCES]
