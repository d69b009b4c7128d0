"""The untrained policy that answers when no model is given. It is made once, and cached."""

from __future__ import annotations

import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from hoptrail import array_cache, storage
from hoptrail.errors import HoptrailError, InputError
from hoptrail.policy.encoder.compiled.choice import file_checksums, is_compilable, may_compile
from hoptrail.policy.encoder.compiled.policy import CompiledPolicy
from hoptrail.policy.protocol import Policy

_FORMAT = storage.Format("guess")
_PRIORS = ("head.py", "features.py", "scoring/formulas.py")  # which set the first weights


def zero_shot_policy(settings: Mapping[str, Any], device: str) -> Policy:
    """Return the pretrained backbone under a head that goes by words alone.

    Args:
        settings: A run's, as a dictionary. The backbone and the seed decide the weights.
        device: A torch device's name, or "auto".

    Raises:
        HoptrailError: The backbone cannot be had, or does not fit on the device.
    """
    backbone, seed = settings["backbone"], settings["seed"]
    priors = [zlib.crc32((Path(__file__).parent / "encoder" / n).read_bytes()) for n in _PRIORS]
    folder = array_cache.entry(_FORMAT.kind, [_identity(backbone), seed, priors])
    if may_compile(device):
        with suppress(InputError, OSError, ValueError, KeyError):
            files = _FORMAT.open(folder).path
            array_cache.mark_used(folder)
            return CompiledPolicy(files, file_checksums(files))

    from hoptrail.policy.encoder.policy import EncoderPolicy
    from hoptrail.policy.loading import untrained_policy

    policy = untrained_policy(settings, device)
    if not isinstance(policy, EncoderPolicy):
        return policy
    policy.head.prepare_for_zero_shot()
    if not (may_compile(device) and is_compilable(policy.backbone.config.to_dict())):
        return policy
    try:
        with _FORMAT.replace(folder) as new:
            policy.save(new)
    except HoptrailError as error:
        array_cache.warn_not_cached(error)
        return policy
    files = _FORMAT.open(folder).path
    return CompiledPolicy(files, file_checksums(files))


def _identity(backbone: str) -> object:
    """Return the cache's key for a backbone: its name, or its folder's files as they are now."""
    with suppress(OSError):
        files = sorted(Path(backbone).resolve().iterdir())
        return [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return backbone
