"""Folders and files that are replaced whole or not at all.

A stored folder holds a manifest with its kind, its format version and the size of each file. While
`NAME` is being replaced, the hidden `.NAME.hoptrail-new`, `-old` and `-lock` lie beside it.
"""

from __future__ import annotations

import errno
import json
import logging
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from hoptrail.errors import HoptrailError, InputError

MANIFEST = "hoptrail.json"

# File managers leave these behind, and nobody misses them.
_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}

logger = logging.getLogger("hoptrail")


class _Manifest(NamedTuple):
    kind: str
    format: int
    files: dict[str, int]


@contextmanager
def replace_folder(target: Path, kind: str, version: int) -> Iterator[Path]:
    """Yield an empty folder that takes the target's place if the block ends without an error."""
    check_target(target, kind)
    place = target.resolve()
    new, old = _beside(place, "new"), _beside(place, "old")
    with locked(target), _writing(target):
        _recover(place)
        for stale in (new, old):
            shutil.rmtree(stale, ignore_errors=True)
        new.mkdir()
        try:
            yield new
            _seal(new, kind, version)
            check_target(target, kind)
            if place.exists():
                place.rename(old)
            new.rename(place)
            _sync(place.parent)
            if old.exists():
                # A half-deleted folder must never bear the name that is recovered from.
                old.rename(new)
        finally:
            _recover(place)
            shutil.rmtree(new, ignore_errors=True)


@contextmanager
def replace_file(path: Path) -> Iterator[Path]:
    """Yield a path to write, which takes the file's place if the block ends without an error."""
    with _writing(path):
        if path.is_dir():
            raise InputError(f"{path} is a folder.\nGive the name of a file to write.")
        if path.exists() and not path.is_file():
            yield path  # a device or a pipe can only be written to
            return
        place = path.resolve()
        place.parent.mkdir(parents=True, exist_ok=True)
        new = _beside(place, secrets.token_hex(4))
        try:
            new.touch()
            yield new
            _sync(new)
            new.replace(place)
            _sync(place.parent)
        finally:
            new.unlink(missing_ok=True)


def check_target(target: Path, kind: str) -> None:
    """Refuse a target unless it is absent, empty, or holds only a stored thing of this kind."""
    remedy = "Choose a new or empty folder."
    with _writing(target):
        if not target.exists():
            return
        if not target.is_dir():
            raise InputError(f"{target} is a file, and a {kind} is saved as a folder.\n{remedy}")
        if all(entry.name in _LITTER for entry in target.iterdir()):
            return
        manifest = _read_manifest(target)
        if manifest is None:
            raise InputError(f"{target} is not empty, and is not a hoptrail {kind}.\n{remedy}")
        if manifest.kind != kind:
            raise InputError(f"{target} holds a {manifest.kind}, not a {kind}.\n{remedy}")
        if extra := sorted(_sizes(target).keys() - manifest.files.keys()):
            shown = ", ".join(extra[:3]) + (", ..." if len(extra) > 3 else "")
            raise InputError(
                f"{target} holds files that replacing the {kind} would delete: {shown}.\n"
                "Move them elsewhere, or choose another folder."
            )


def is_stored(path: Path) -> bool:
    """Whether a path is a folder that hoptrail wrote. One whose swap was cut short is restored."""
    place = path.resolve()
    if not place.exists() and _beside(place, "old").exists():
        with locked(path), _writing(path):
            _recover(place)
    return (path / MANIFEST).exists()


def open_folder(path: Path, kind: str, version: int) -> Path:
    """Check that a folder holds a whole stored thing of this kind and format, and return it."""
    again = f"Make the {kind} again, or restore it from a copy."
    try:
        if not is_stored(path):
            cause = "is not a hoptrail" if path.exists() else "does not exist, so there is no"
            raise InputError(f"{path} {cause} {kind}.\nGive the folder that a {kind} was saved to.")
        manifest = _read_manifest(path)
        if manifest is None:
            raise InputError(f"{path} is damaged: {MANIFEST} cannot be understood.\n{again}")
        if manifest.kind != kind:
            raise InputError(
                f"{path} holds a {manifest.kind}, not a {kind}.\nGive the folder of a {kind}."
            )
        if manifest.format != version:
            raise InputError(
                f"{path} is in format {manifest.format}, and this hoptrail reads {version}.\n"
                + ("Upgrade hoptrail." if manifest.format > version else f"Make the {kind} again.")
            )
        for name, size in manifest.files.items():
            if not (path / name).is_file():
                raise InputError(f"{path} is damaged: {name} is missing.\n{again}")
            if (found := (path / name).stat().st_size) != size:
                raise InputError(
                    f"{path} is damaged: {name} has {found:,} bytes, not {size:,}.\n{again}"
                )
    except OSError as error:
        raise unreadable(path, error) from error
    return path


@contextmanager
def locked(target: Path) -> Iterator[None]:
    """Keep other processes from replacing a folder. A thread that holds the lock may nest it."""
    from filelock import FileLock, Timeout

    place = target.resolve()
    path = _beside(place, "lock")
    with _writing(target):
        place.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(path, is_singleton=True)
        try:
            lock.acquire(timeout=1)
        except Timeout:
            logger.warning("Waiting for another process that is writing %s.", target)
            lock.acquire()
    try:
        yield
    finally:
        if lock.lock_counter == 1:
            with suppress(OSError):  # Windows keeps a file that is open
                path.unlink()
        lock.release()


def unreadable(path: Path, error: OSError) -> InputError:
    """The error to raise when the system refuses to read a path."""
    return InputError(
        f"{path} cannot be read: {error.strerror or error}.\nCheck the path and its permissions."
    )


@contextmanager
def _writing(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        failed = f"{target} cannot be written"
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise HoptrailError(
                f"{failed}: the disk is full.\nFree some space, or write to another disk."
            ) from error
        if error.errno in (errno.EEXIST, errno.ENOTDIR):
            raise InputError(
                f"{failed}: part of its path is a file, not a folder.\nChoose another place."
            ) from error
        cause = f"{failed}: {error.strerror or error}."
        if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENAMETOOLONG):
            raise InputError(f"{cause}\nChoose a place that you may write to.") from error
        raise HoptrailError(f"{cause}\nCheck that the disk has space, and try again.") from error


def _beside(place: Path, role: str) -> Path:
    return place.parent / f".{place.name}.hoptrail-{role}"


def _recover(place: Path) -> None:
    old = _beside(place, "old")
    if old.exists() and not place.exists():
        old.rename(place)


def _sizes(folder: Path) -> dict[str, int]:
    return {
        path.relative_to(folder).as_posix(): path.stat().st_size
        for path in sorted(folder.rglob("*"))
        if path.is_file() and path != folder / MANIFEST and path.name not in _LITTER
    }


def _seal(folder: Path, kind: str, version: int) -> None:
    manifest = _Manifest(kind, version, _sizes(folder))
    (folder / MANIFEST).write_text(json.dumps(manifest._asdict(), indent=1), encoding="utf-8")
    for path in (*folder.rglob("*"), folder):
        _sync(path)


def _read_manifest(folder: Path) -> _Manifest | None:
    try:
        fields = json.loads((folder / MANIFEST).read_bytes())
        return _Manifest(str(fields["kind"]), int(fields["format"]), dict(fields["files"]))
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return None


def _sync(path: Path) -> None:
    if os.name == "nt" and path.is_dir():
        return
    descriptor = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
