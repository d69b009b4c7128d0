"""Store folders and files atomically, and open folders that earlier releases wrote.

A stored folder holds a manifest with its kind, its format version and the size of each file. While
`NAME` is being replaced, the hidden `.NAME.hoptrail-new`, `-old` and `-lock` lie beside it.

Windows refuses to rename a folder while a file in it is open. The new files are then moved into a
subfolder, and only the manifest is replaced, with one that names that subfolder.
"""

from __future__ import annotations

import errno
import json
import logging
import os
import shutil
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from hoptrail.errors import HoptrailError, InputError

MANIFEST = "hoptrail.json"
_SUBFOLDER = "hoptrail-files-"  # how its name starts

# File managers leave these behind. They may be deleted with a folder.
_IGNORED_FILES = {".DS_Store", "Thumbs.db", "desktop.ini"}

logger = logging.getLogger("hoptrail")


class _Manifest(NamedTuple):
    kind: str
    format: int
    files: dict[str, int]
    subfolder: str = ""  # holds the files
    replaced: tuple[str, ...] = ()  # earlier files, which may have been too busy to delete

    def write(self, folder: Path) -> None:
        fields = self._asdict()
        if not self.subfolder:
            del fields["subfolder"], fields["replaced"]
        (folder / MANIFEST).write_text(json.dumps(fields, indent=1), encoding="utf-8")
        _sync(folder / MANIFEST)


@dataclass
class StoredFolder:
    """An opened folder, as its format's current version lays it out.

    Attributes:
        path: Where it lies. Files other than JSON, such as arrays and weights, are read from here.
        records: Parsed JSON by file name. A migration changes these, and never the files.
    """

    path: Path
    records: dict[str, Any] = field(default_factory=dict)

    def read_json(self, name: str) -> Any:
        """Return the content of a JSON file after all migrations: the same object each time."""
        if name not in self.records:
            self.records[name] = json.loads((self.path / name).read_bytes())
        return self.records[name]


@dataclass(frozen=True)
class Format:
    """One kind of stored folder, in all its versions. To add a version, append a migration.

    Attributes:
        kind: Its name in the manifest and in messages, such as "graph".
        migrations: The first takes version 1 to 2, the second 2 to 3, and so on. Each edits
            `StoredFolder.records` in memory, so a folder is never written to by opening it.
    """

    kind: str
    migrations: tuple[Callable[[StoredFolder], None], ...] = ()

    @property
    def version(self) -> int:
        """The version that is written, and the newest that can be read."""
        return len(self.migrations) + 1

    def open(self, path: Path) -> StoredFolder:
        """Check a folder against its manifest, and migrate it in memory to the current version.

        Args:
            path: A folder that `replace` wrote, in this release or an earlier one.

        Raises:
            InputError: It is absent, unreadable, damaged, of another kind or of a newer version.
        """
        kind, again = self.kind, f"Make the {self.kind} again, or restore it from a copy."
        with reading(path, again):
            if not is_stored(path):
                cause = "is not a hoptrail" if path.exists() else "does not exist, so there is no"
                raise InputError(
                    f"{path} {cause} {kind}.\nGive the folder that a {kind} was saved to."
                )
            manifest = _read_manifest(path)
            if manifest is None or manifest.format < 1:
                raise InputError(f"{path} is damaged: {MANIFEST} cannot be understood.\n{again}")
            if manifest.kind != kind:
                raise InputError(
                    f"{path} holds a {manifest.kind}, not a {kind}.\nGive the folder of a {kind}."
                )
            if manifest.format > self.version:
                raise InputError(
                    f"{path} is in format {manifest.format}, and this hoptrail reads a {kind} "
                    f"up to format {self.version}.\nUpgrade hoptrail."
                )
            folder = StoredFolder(path / manifest.subfolder)
            for name, size in manifest.files.items():
                if not (folder.path / name).is_file():
                    raise InputError(f"{path} is damaged: {name} is missing.\n{again}")
                if (found := (folder.path / name).stat().st_size) != size:
                    raise InputError(
                        f"{path} is damaged: {name} has {found:,} bytes, not {size:,}.\n{again}"
                    )
            for migrate in self.migrations[manifest.format - 1 :]:
                migrate(folder)
        return folder

    @contextmanager
    def replace(self, target: Path) -> Iterator[Path]:
        """Yield an empty folder that takes the target's place if the block ends without an error.

        Args:
            target: A path that `check_target` accepts. It is locked until the block ends.

        Raises:
            HoptrailError: The target holds something else, or cannot be written.
        """
        check_target(target, self.kind)
        place = target.resolve()
        new, old = _beside(place, "new"), _beside(place, "old")
        with locked(target), _writing(target):
            _recover(place)
            for stale in (new, old):
                shutil.rmtree(stale, ignore_errors=True)
            new.mkdir()
            try:
                yield new
                manifest = _Manifest(self.kind, self.version, _sizes(new))
                manifest.write(new)
                for path in (*new.rglob("*"), new):
                    _sync(path)
                check_target(target, self.kind)
                try:
                    if place.exists():
                        place.rename(old)
                except PermissionError:
                    _replace_inside(place, new, manifest)
                    return
                new.rename(place)
                _sync(place.parent)
                if old.exists():
                    # A half-deleted folder must never bear the name that is recovered from.
                    old.rename(new)
            finally:
                _recover(place)
                shutil.rmtree(new, ignore_errors=True)


def _replace_inside(place: Path, new: Path, manifest: _Manifest) -> None:
    """Replace the content of a folder that cannot be renamed, by one rename of its manifest."""
    subfolder = place / f"{_SUBFOLDER}{uuid.uuid4().hex[:8]}"
    replaced = tuple(name for name in _sizes(place) if not name.startswith(_SUBFOLDER))
    manifest._replace(subfolder=subfolder.name, replaced=replaced).write(new)
    new.rename(subfolder)
    (subfolder / MANIFEST).replace(place / MANIFEST)
    _sync(place)
    # What is still open stays, until a later replacement deletes it.
    for entry in set(place.iterdir()) - {subfolder, place / MANIFEST}:
        if entry.is_dir():
            shutil.rmtree(entry, ignore_errors=True)
        else:
            with suppress(OSError):
                entry.unlink()


@contextmanager
def replace_file(path: Path) -> Iterator[Path]:
    """Yield a path to write, which takes the file's place if the block ends without an error.

    Args:
        path: The file, which is locked until the block ends. Missing parents are made, and what a
            killed writer left beside it is removed. A device or a pipe is yielded as it is.

    Raises:
        HoptrailError: The path is a folder, or cannot be written.
    """
    with _writing(path):
        if path.is_dir():
            raise InputError(f"{path} is a folder.\nGive the name of a file to write.")
        if path.exists() and not path.is_file():
            yield path
            return
        place = path.resolve()
        new = _beside(place, "new")
        with locked(path):
            try:
                new.unlink(missing_ok=True)
                new.touch()
                yield new
                _sync(new)
                new.replace(place)
                _sync(place.parent)
            finally:
                new.unlink(missing_ok=True)


@contextmanager
def reading(path: Path, remedy: str) -> Iterator[None]:
    """Report a failure to read or parse stored files as bad input.

    Args:
        path: The file or folder that the error names.
        remedy: A sentence that says what to do if it is damaged.

    Raises:
        InputError: The block met an `OSError`, or data of an unexpected shape.
    """
    try:
        yield
    except OSError as error:
        raise unreadable(path, error) from error
    except (ValueError, LookupError, TypeError, EOFError) as error:
        raise InputError(f"{path} is damaged: its files cannot be understood.\n{remedy}") from error


def cache_folder() -> Path:
    """Return where graphs that are opened by their files, and endpoints' surveys, are kept."""
    if chosen := os.environ.get("HOPTRAIL_CACHE"):
        return Path(chosen).expanduser() / "graphs"
    usual = {"darwin": "Library/Caches", "win32": "AppData/Local"}.get(sys.platform, ".cache")
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / usual) / "hoptrail" / "graphs"


def check_target(target: Path, kind: str) -> None:
    """Refuse a target unless it is absent, empty, or holds only a stored folder of this kind.

    Args:
        target: Where a folder is about to be saved.
        kind: Its `Format.kind`.

    Raises:
        InputError: Replacing the target would delete something of the user's.
    """
    remedy = "Choose a new or empty folder."
    with _writing(target):
        if not target.exists():
            return
        if not target.is_dir():
            raise InputError(f"{target} is a file, and a {kind} is saved as a folder.\n{remedy}")
        if all(entry.name in _IGNORED_FILES for entry in target.iterdir()):
            return
        manifest = _read_manifest(target)
        if manifest is None:
            raise InputError(f"{target} is not empty, and is not a hoptrail {kind}.\n{remedy}")
        if manifest.kind != kind:
            raise InputError(f"{target} holds a {manifest.kind}, not a {kind}.\n{remedy}")
        own = manifest.replaced if manifest.subfolder else manifest.files
        others = _sizes(target).keys() - set(own)
        if extra := sorted(name for name in others if not name.startswith(_SUBFOLDER)):
            shown = ", ".join(extra[:3]) + (", ..." if len(extra) > 3 else "")
            raise InputError(
                f"{target} holds files that replacing the {kind} would delete: {shown}.\n"
                "Move them elsewhere, or choose another folder."
            )


def discard_if_damaged(entry: Path, kind: str) -> None:
    """Delete a folder of the cache if it is too damaged to be recognised, and so to be replaced.

    Args:
        entry: Never a folder of the user's.
        kind: Its `Format.kind`.
    """
    try:
        check_target(entry, kind)
    except InputError:
        shutil.rmtree(entry, ignore_errors=True)


def is_stored(path: Path) -> bool:
    """Return whether hoptrail wrote a folder. One whose replacement was cut short is restored.

    Args:
        path: It need not exist.
    """
    place = path.resolve()
    if not place.exists() and _beside(place, "old").exists():
        with locked(path), _writing(path):
            _recover(place)
    return (path / MANIFEST).exists()


@contextmanager
def locked(target: Path) -> Iterator[None]:
    """Keep other processes and threads from replacing a folder or file, waiting for any that is.

    Args:
        target: The path to lock, whose missing parents are made. The holder may lock it again.

    Raises:
        HoptrailError: The lock file cannot be written beside it.
    """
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
    """Return the error to raise when the system refuses to read a path.

    Args:
        path: As the user gave it.
        error: The system's refusal, whose reason the message repeats.
    """
    return InputError(
        f"{path} cannot be read: {error.strerror or error}.\nCheck the path and its permissions."
    )


@contextmanager
def _writing(target: Path) -> Iterator[None]:
    """Report a failure to write by its cause and remedy."""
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
    """Put back the earlier folder, if a writer was killed between its two renames."""
    old = _beside(place, "old")
    if old.exists() and not place.exists():
        old.rename(place)


def _sizes(folder: Path) -> dict[str, int]:
    return {
        path.relative_to(folder).as_posix(): path.stat().st_size
        for path in sorted(folder.rglob("*"))
        if path.is_file() and path != folder / MANIFEST and path.name not in _IGNORED_FILES
    }


def _read_manifest(folder: Path) -> _Manifest | None:
    try:
        fields = json.loads((folder / MANIFEST).read_bytes())
        required = str(fields["kind"]), int(fields["format"]), dict(fields["files"])
        subfolder = Path(fields.get("subfolder", "")).name
        return _Manifest(*required, subfolder, tuple(fields.get("replaced", ())))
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
