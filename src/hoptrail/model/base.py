"""The base: weights that suit any graph. The package ships one, without its backbone.

On first use the shipped weights and the hub's backbone are joined into an ordinary model folder, in
the cache. This imports no torch.
"""

from __future__ import annotations

import hashlib
import json
import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from hoptrail import array_cache, storage
from hoptrail.errors import HoptrailError, InputError
from hoptrail.model.folder import FORMAT, MODEL_FILE, PROFILE_FILE, read_model
from hoptrail.policy.encoder.base import BACKBONE, LAYOUT, PHRASES, WEIGHTS
from hoptrail.policy.encoder.compiled.choice import file_checksums

SHIPPED = Path(__file__).with_name("shipped")

_RECORD = "base.json"
_CHECKED = ("config.json", "model.safetensors", "tokenizer.json")
_BACKBONE_FILES = (*_CHECKED, "tokenizer_config.json", "special_tokens_map.json", "vocab.txt")


def base_folder(settings: Mapping[str, Any]) -> Path | None:
    """Return the model folder of the base that some settings choose, or None for no base.

    Args:
        settings: A run's, as a dictionary. Its `base` is a folder, "none" or "auto". That last is
            what `HOPTRAIL_BASE` says, or else the shipped base; but none if that was trained with
            another `backbone` or other `tuned_layers`.

    Raises:
        HoptrailError: The backbone cannot be downloaded, or is not the one that was trained on.
    """
    if settings["base"] != "auto":
        return None if settings["base"] == "none" else Path(settings["base"])
    if (name := os.environ.get("HOPTRAIL_BASE") or "auto") == "none":
        return None
    record = json.loads((SHIPPED / _RECORD).read_bytes()) if name == "auto" else None
    trained = record["model"]["training"] if record else read_model(Path(name)).settings
    if any(trained[key] != settings[key] for key in ("backbone", "tuned_layers")):
        return None
    return _assembled(record) if record else Path(name)


def pack_base(model: Path, out: Path) -> None:
    """Write a base in the form that the package ships: in half precision, and with no backbone.

    Args:
        model: What `pretrain` saved. Its backbone is named as on the hub.
        out: A folder, which takes the place of `SHIPPED`.
    """
    import safetensors.numpy

    record = json.loads((model / MODEL_FILE).read_bytes())
    weights = array_cache.map_arrays(model / WEIGHTS)
    del weights["phrases"], record["checksums"]
    backbone = _download(record["training"]["backbone"])
    packed = {
        "model": record,
        "profile": json.loads((model / PROFILE_FILE).read_bytes()),
        "layout": json.loads((model / LAYOUT).read_bytes()),
        "zeros": {name: array.shape for name, array in weights.items() if not array.any()},
        "backbone": {name: _sha256(backbone / name) for name in _CHECKED},
    }
    halved = {
        name: x.astype(np.float16) for name, x in weights.items() if name not in packed["zeros"]
    }
    out.mkdir(exist_ok=True)
    safetensors.numpy.save_file(halved, out / WEIGHTS)
    (out / _RECORD).write_text(
        json.dumps(packed | {"weights": _sha256(out / WEIGHTS)}), encoding="utf-8"
    )


def _assembled(record: dict[str, Any]) -> Path:
    """Return the shipped base's model folder in the cache, making it if it is absent or damaged."""
    folder = array_cache.entry("base", record)

    def is_whole() -> bool:
        with suppress(InputError):
            return bool(FORMAT.open(folder))
        return False

    if not is_whole():
        with storage.locked(folder):
            if not is_whole():  # another process may have made it while this one waited
                storage.discard_if_damaged(folder, FORMAT.kind)
                with FORMAT.replace(folder) as new:
                    _write_model(record, new)
    array_cache.mark_used(folder)
    return folder


def _write_model(record: dict[str, Any], folder: Path) -> None:
    import safetensors.numpy

    name = record["model"]["training"]["backbone"]
    backbone = _download(name)
    for file, digest in record["backbone"].items():
        if _sha256(backbone / file) != digest:
            raise HoptrailError(
                f"{file} of {name} is not the one that hoptrail's base was trained on.\n"
                f"Delete {backbone} to download it again, or upgrade hoptrail. "
                "To do without a base, set HOPTRAIL_BASE=none."
            )
    (folder / BACKBONE).mkdir()
    for file in _BACKBONE_FILES:
        shutil.copyfile(backbone / file, folder / BACKBONE / file)
    weights = {
        n: x.astype(np.float32) for n, x in array_cache.map_arrays(SHIPPED / WEIGHTS).items()
    }
    weights |= {name: np.zeros(shape, np.float32) for name, shape in record["zeros"].items()}
    safetensors.numpy.save_file(weights | {"phrases": np.zeros(0, np.float16)}, folder / WEIGHTS)
    (folder / PROFILE_FILE).parent.mkdir()
    (folder / record["profile"]["examples"]).touch()
    for file, content in (
        (PROFILE_FILE, record["profile"]),
        (LAYOUT, record["layout"]),
        (PHRASES, []),
    ):
        (folder / file).write_text(json.dumps(content), encoding="utf-8")
    model = record["model"] | {"checksums": file_checksums(folder)}
    (folder / MODEL_FILE).write_text(json.dumps(model), encoding="utf-8")


def _download(name: str) -> Path:
    """Return the folder of a backbone's files in the hub's cache. A copy there needs no request."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        for file in _BACKBONE_FILES:
            cached = try_to_load_from_cache(name, file)
            path = cached if isinstance(cached, str) else hf_hub_download(name, file)
    except Exception as error:  # the library raises many unrelated types
        cause = (str(error).strip() or type(error).__name__).splitlines()[0]
        raise HoptrailError(
            f"could not download the backbone {name}: {cause}\n"
            "Check the connection to huggingface.co, or copy the hub's cache from another machine."
        ) from error
    return Path(path).parent


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
