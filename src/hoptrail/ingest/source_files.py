"""Read a graph's sources, and tell whether its files have changed since."""

from __future__ import annotations

import bz2
import gzip
import hashlib
import logging
import lzma
import os
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from hoptrail.description.warning_groups import group_warnings
from hoptrail.errors import InputError
from hoptrail.ingest.files import formats
from hoptrail.ingest.sources.databases import detection
from hoptrail.storage import MANIFEST, unreadable
from hoptrail.store.folder import FileStamp, Origin

if TYPE_CHECKING:
    from hoptrail.description.read_options import ReadOptions
    from hoptrail.description.table_entries import TableEntry
    from hoptrail.ingest.facts import Facts

logger = logging.getLogger("hoptrail")

_SHOWN_LINES = 20
_UNPACKERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


class ReadResult(NamedTuple):
    """What some sources hold, and what the user should know about how they were read.

    Attributes:
        facts: Their triples, unsorted.
        warnings: Whole sentences, each with its file and its remedy.
        skipped: How many broken lines `skip_broken` left out.
        skipped_lines: The first of them, each as "FILE, line N: cause".
        decisions: Those of the warnings that ask the user to choose.
    """

    facts: Facts
    warnings: tuple[str, ...] = ()
    skipped: int = 0
    skipped_lines: tuple[str, ...] = ()
    decisions: tuple[str, ...] = ()

    def stored_warnings(self) -> list[str]:
        """Return the warnings to store with the graph, with one more for any skipped lines."""
        summary = f"{_skipped_phrase(self.skipped)}. Correct the source and import it again."
        skipped = ["\n".join([summary, *self.skipped_lines])] if self.skipped else []
        return [*self.warnings, *skipped]


def read_graph(
    sources: Sequence[object],
    options: ReadOptions | None = None,
    scratch: Path | None = None,
    tables: Mapping[str, TableEntry] | None = None,
) -> ReadResult:
    """Read files, folders and objects in memory as one graph.

    Warnings and skipped lines are logged here, once. They are also returned, to be stored with the
    graph. Values are parsed later: `Facts.day_first` holds a date order that an option or a table
    settled, and a literal such as "1.234,5" carries its notation as its datatype.

    Args:
        sources: Paths (`str` or `os.PathLike`), `DatabaseUrl`s, data frames, NetworkX graphs and
            rdflib graphs.
        options: The description's `[read]` table.
        scratch: The folder for spill files, if not the system's temporary one.
        tables: The description's `[tables]`.

    Raises:
        InputError: A source is broken, ambiguous or over a limit, or there are no triples.
    """
    from hoptrail.description.read_options import ReadOptions
    from hoptrail.ingest.files.messages import ReadLog
    from hoptrail.ingest.sources.dispatch import read_sources

    paths = [Path(source) for source in sources if isinstance(source, str | os.PathLike)]
    objects = [source for source in sources if not isinstance(source, str | os.PathLike)]
    notes = ReadLog()
    files = graph_files(paths) if paths or not objects else []
    for folder in filter(Path.is_dir, paths):
        for path in _walk(folder):
            remedy = formats.OTHER_FORMATS.get(formats.format_suffix(path))
            if remedy and not _is_database(path):
                notes.warnings[f"{path} is left out, as its format is not read. {remedy}"] = None
    try:
        listed = {path: path not in paths for path in files}
        facts = read_sources(
            listed, objects, options or ReadOptions(), tables or {}, notes, scratch
        )
    finally:
        # An earlier warning often explains an error.
        for group in group_warnings(notes.warnings, notes.decisions):
            logger.warning("%s", group.text())
        skipped = notes.skipped_lines()
        log_skipped(skipped)
    shown, decisions = tuple(skipped[:_SHOWN_LINES]), tuple(sorted(notes.decisions))
    return ReadResult(facts, tuple(notes.warnings), len(skipped), shown, decisions)


def log_skipped(lines: Sequence[str]) -> None:
    """Log how many broken lines were left out, and show the first of them.

    Args:
        lines: Each as "FILE, line N: cause". With none, nothing is logged.
    """
    if lines:
        more = [f"and {len(lines) - _SHOWN_LINES:,} more"] if lines[_SHOWN_LINES:] else []
        shown = "\n  ".join([*lines[:_SHOWN_LINES], *more])
        logger.warning("%s:\n  %s", _skipped_phrase(len(lines)), shown)


def _skipped_phrase(count: int) -> str:
    return "1 broken line was skipped" if count == 1 else f"{count:,} broken lines were skipped"


def graph_files(sources: Sequence[Path]) -> list[Path]:
    """Return the files that some files and folders stand for, each once, in a repeatable order."""
    if not sources:
        raise InputError(f"No graph file was given.\n{formats.FORMATS}")
    files: dict[Path, Path] = {}
    for source in sources:
        try:
            for path in _files_of(source):
                files.setdefault(path.resolve(), path)
        except OSError as error:
            raise unreadable(source, error) from error
    return list(files.values())


def with_logs(files: Sequence[Path]) -> list[Path]:
    """Return files, each followed by its write-ahead log if it is a database with changes there.

    Args:
        files: From `graph_files`. They are returned with links resolved.
    """
    found = []
    for path in map(Path.resolve, files):
        found.append(path)
        for log in (Path(f"{path}{ending}") for ending in detection.LOG_ENDINGS):
            with suppress(OSError):  # most files have none, and it may go at any moment
                found += [log] if log.stat().st_size else []
    return found


def stamp(path: Path) -> FileStamp:
    """Return a record of a file's present state."""
    try:
        times = _times(path)
        with path.open("rb") as stream:
            digest = hashlib.file_digest(stream, "sha256").hexdigest()
        return FileStamp(str(path.resolve()), path.stat().st_size, times, digest)
    except OSError as error:
        raise unreadable(path, error) from error


def have_changed(origin: Origin) -> bool:
    """Return whether a graph's source files differ from those that were imported.

    Args:
        origin: From the imported graph. Only files whose times have changed are read.

    Raises:
        InputError: A source is gone, or cannot be read.
    """
    files = with_logs(graph_files(origin.sources)) if origin.sources else []
    if [str(path) for path in files] != [old.path for old in origin.stamps]:
        return True
    return any(
        path.stat().st_size != old.size
        or (_times(path) != old.times and stamp(path).digest != old.digest)
        for path, old in zip(files, origin.stamps, strict=True)
    )


def _times(path: Path) -> str:
    status = path.stat()
    return f"{status.st_mtime_ns} {status.st_ctime_ns}"


def _files_of(source: Path) -> list[Path]:
    if not source.exists():
        raise InputError(f"{source} does not exist.\nGive a graph file, or a folder of them.")
    if source.is_file():
        suffix = formats.format_suffix(source)
        is_refused = suffix in formats.OTHER_FORMATS or suffix in formats.NOT_GRAPHS
        if is_refused and not _is_database(source):
            remedy = formats.OTHER_FORMATS.get(suffix, formats.FORMATS)
            raise InputError(f"{source}: {suffix} files are not supported.\n{remedy}")
        return [source]
    if not source.is_dir():
        raise InputError(f"{source} is a pipe or a device.\nSave the graph to a file first.")
    if (source / MANIFEST).exists():
        raise InputError(f"{source} was written by hoptrail.\nImport the original files instead.")
    files = list(filter(_may_be_source, _walk(source)))
    if not files:
        raise InputError(f"{source} holds no graph files.\n{formats.FORMATS}")
    return files


def _may_be_source(path: Path) -> bool:
    """Return whether a folder's file is to be read, or is worth a note if it cannot be."""
    suffix = formats.format_suffix(path)
    return (
        suffix in formats.GRAPH_SUFFIXES or detection.has_database_name(path) or _is_database(path)
    )


def _is_database(path: Path) -> bool:
    unpack = _UNPACKERS.get(path.suffix.lower(), open)
    try:
        with unpack(path, "rb") as stream:
            return detection.database_engine(stream.read(detection.SIGNATURE_BYTES)) is not None
    except (OSError, EOFError, lzma.LZMAError, zlib.error):
        return False


def _walk(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "__")):
            continue
        if path.is_file():
            if not formats.is_readme_or_lock(path):
                yield path
        elif path.is_dir() and not path.is_symlink() and not (path / MANIFEST).exists():
            yield from _walk(path)
