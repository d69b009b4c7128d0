"""Which files a graph comes from, and whether they have changed since."""

from __future__ import annotations

import hashlib
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from hoptrail.errors import InputError
from hoptrail.graph.facts import Facts
from hoptrail.storage import MANIFEST, unreadable

if TYPE_CHECKING:
    from hoptrail.graph.readers.options import ReadOptions

logger = logging.getLogger("hoptrail")

_SUFFIXES = {".nt", ".ntriples", ".ttl", ".turtle", ".csv", ".tsv", ".tab", ".psv", ".txt"}
_OTHER_FORMATS = {
    *(".nq", ".trig", ".n3", ".rdf", ".owl", ".xml", ".jsonld", ".graphml", ".parquet"),
    *(".xlsx", ".xls", ".ods", ".zip", ".bz2", ".xz", ".zst", ".tar", ".tgz"),
}
_NOT_GRAPHS = {".json", ".jsonl", ".md", ".pdf", ".html", ".toml"}
_NOTES = ("readme", "license", "licence", "notice", "changelog")
_FORMATS = (
    "hoptrail reads triples (.csv, .tsv, .txt), N-Triples (.nt), Turtle (.ttl) and neo4j-admin "
    "CSV, plain or gzipped."
)


class Stamp(NamedTuple):
    """A file as it was when it was read."""

    path: str
    size: int
    times: str
    digest: str


class Reading(NamedTuple):
    """What some sources hold, and what the user should know about how they were read.

    Attributes:
        warnings: Whole sentences, each with its file and its remedy.
        skipped: How many broken lines `skip_broken` left out.
        skipped_lines: The first of them, each as "FILE, line N: cause".
    """

    facts: Facts
    warnings: tuple[str, ...] = ()
    skipped: int = 0
    skipped_lines: tuple[str, ...] = ()


def read_graph(sources: Sequence[object], options: ReadOptions | None = None) -> Reading:
    """Read files, folders and objects in memory as one graph.

    Warnings and skipped lines are logged here, once. They are also returned, to be stored with the
    graph; a caller need not log them again.

    Values are parsed later, by `parse_value(literal, settle_day_first(texts, facts.day_first))`.
    `facts.day_first` holds the date order that an option or a table settled. The decimal mark needs
    no argument: a literal that is not in the usual notation, such as "1.234,5", carries its
    notation as its datatype.

    Args:
        sources: Paths (`str` or `os.PathLike`), data frames, NetworkX graphs and rdflib graphs.
            Only paths can be stamped: give those to `graph_files`.

    Raises:
        InputError: A source is broken, ambiguous or over a limit, or there are no triples.
    """
    from hoptrail.graph.readers.dispatch import read_files

    return Reading(read_files(graph_files([Path(str(source)) for source in sources], warn=True)))


def graph_files(sources: Sequence[Path], warn: bool = False) -> list[Path]:
    """The files that some files and folders stand for, each once, in a repeatable order."""
    if not sources:
        raise InputError(f"No graph file was given.\n{_FORMATS}")
    files: dict[Path, Path] = {}
    for source in sources:
        try:
            for path in _files_of(source, warn):
                files.setdefault(path.resolve(), path)
        except OSError as error:
            raise unreadable(source, error) from error
    return list(files.values())


def format_suffix(path: Path) -> str:
    """A file's suffix in lower case, looking through `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def stamp(path: Path) -> Stamp:
    """Record a file's present state."""
    try:
        times = _times(path)
        with path.open("rb") as stream:
            digest = hashlib.file_digest(stream, "sha256").hexdigest()
        return Stamp(str(path.resolve()), path.stat().st_size, times, digest)
    except OSError as error:
        raise unreadable(path, error) from error


def have_changed(sources: Sequence[Path], stamps: Sequence[Stamp]) -> bool:
    """Whether the sources' files differ from their stamps. Only touched files are read."""
    files = [path.resolve() for path in graph_files(sources)]
    if [str(path) for path in files] != [old.path for old in stamps]:
        return True
    return any(
        path.stat().st_size != old.size
        or (_times(path) != old.times and stamp(path).digest != old.digest)
        for path, old in zip(files, stamps, strict=True)
    )


def _times(path: Path) -> str:
    status = path.stat()
    return f"{status.st_mtime_ns} {status.st_ctime_ns}"


def _files_of(source: Path, warn: bool) -> list[Path]:
    if not source.exists():
        raise InputError(f"{source} does not exist.\nGive a graph file, or a folder of them.")
    if source.is_file():
        if format_suffix(source) in _OTHER_FORMATS | _NOT_GRAPHS:
            raise InputError(
                f"{source}: {format_suffix(source)} files are not supported.\n{_FORMATS}"
            )
        return [source]
    if not source.is_dir():
        raise InputError(f"{source} is a pipe or a device.\nSave the graph to a file first.")
    if (source / MANIFEST).exists():
        raise InputError(f"{source} was written by hoptrail.\nImport the original files instead.")
    found = list(_walk(source))
    files = [path for path in found if format_suffix(path) in _SUFFIXES]
    if not files:
        raise InputError(f"{source} holds no graph files.\n{_FORMATS}")
    for path in found:
        if warn and format_suffix(path) in _OTHER_FORMATS:
            logger.warning("%s is left out. %s", path, _FORMATS)
    return files


def _walk(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "__")):
            continue
        if path.is_file():
            if path.name.lower().partition(".")[0] not in _NOTES:
                yield path
        elif path.is_dir() and not path.is_symlink() and not (path / MANIFEST).exists():
            yield from _walk(path)
