"""Recognise each source's format, and hand it to its reader."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from hoptrail.description.read_options import ReadOptions
from hoptrail.description.table_entries import TableEntry
from hoptrail.errors import InputError
from hoptrail.garbage import gc_paused
from hoptrail.ingest.facts import Facts
from hoptrail.ingest.files import formats
from hoptrail.ingest.files.messages import Origin, ReadLog
from hoptrail.ingest.files.text import utf8_chunks
from hoptrail.ingest.files.unpacking import File, disk_file, is_zip, members, memory_file, open_zip
from hoptrail.ingest.sources.databases import detection
from hoptrail.ingest.sources.databases.catalog import find_name
from hoptrail.ingest.sources.databases.urls import DatabaseUrl
from hoptrail.ingest.sources.delimited import text_grid
from hoptrail.ingest.sources.frames import read_frame, read_parquet
from hoptrail.ingest.sources.neo4j.header import Header, find_headers
from hoptrail.ingest.sources.networks.graphml import read_graphml
from hoptrail.ingest.sources.networks.objects import read_networkx
from hoptrail.ingest.sources.partitions import join_parts
from hoptrail.ingest.sources.rdf.reader import read_rdf
from hoptrail.ingest.sources.rdf.triple_tables import holds_rdf_triples, read_triple_tables
from hoptrail.ingest.sources.workbook.reader import is_workbook, read_sheets
from hoptrail.ingest.spill.triples import SpilledTriples
from hoptrail.ingest.tables.grid import Grid
from hoptrail.ingest.tables.layout.finding import find_tables
from hoptrail.ingest.tables.layout.table import Table

# The first bytes of files that are often given by mistake, each with its cause and remedy.
_NOT_READ = {
    b"\xd0\xcf\x11\xe0": (
        "this is an old .xls workbook, or one with a password",
        "Save it as .xlsx or .csv, with no password.",
    ),
    b"version https://git-lfs.": (
        "this is a Git LFS pointer, and not the data that it stands for",
        "Run `git lfs pull` in its repository.",
    ),
}
_HEAD_BYTES = 2**16
_XML = re.compile(rb"\s*<(\?xml|!--|!DOCTYPE|graphml[\s>]|(\w+:)?(?i:RDF)[\s/>])")
_WEB_PAGE = re.compile(rb"\s*<(!doctype html|html[\s>])", re.IGNORECASE)
_OTHER_OWL = re.compile(rb"\s*(Prefix\(|Ontology\(|Prefix: |(<\?xml[^>]*>\s*)?<Ontology\s)")
_JSON = re.compile(rb'\s*(\[\s*)?\{\s*"')
_TURTLE = re.compile(
    rb"\s*+(#[^\r\n]*+\s*+)*+"
    rb"(@?(?i:prefix\s+[\w.-]*:|base)\s*<|(<[^\s<>]*>|_:\S+)[ \t]+<[^\s<>]*>[ \t]+[^\r\n]*[.;,]\s)"
)


@dataclass
class _Opened:
    """The sources that wait to be read.

    Attributes:
        rdf: Each file with its syntax.
        databases: Each file with the others of its archive, among which its log may be.
        urls: Of databases on servers.
        grids: All other sources.
    """

    rdf: list[tuple[File, str]] = field(default_factory=list)
    databases: list[tuple[File, Sequence[File]]] = field(default_factory=list)
    urls: list[tuple[DatabaseUrl, Origin]] = field(default_factory=list)
    grids: list[Grid] = field(default_factory=list)


def read_sources(
    paths: Mapping[Path, bool],
    objects: Sequence[object],
    options: ReadOptions,
    entries: Mapping[str, TableEntry],
    log: ReadLog,
    scratch: Path | None,
) -> Facts:
    """Read files and objects, in any mix of formats, as the facts of one graph.

    Args:
        paths: Each file, and whether it was found in a folder rather than named by the user.
        objects: Database URLs, data frames, NetworkX graphs and rdflib graphs.
        options: They apply to every source, unless `options.files` overrides them.
        entries: The description's `[tables]`.
        log: Takes the warnings and skipped lines, also when an error is raised.
        scratch: The folder for temporary files, or None for the system's.

    Raises:
        InputError: A source is broken, ambiguous or over a limit, or there are no triples.
    """
    facts, opened = Facts(SpilledTriples(scratch)), _Opened()
    labels = []
    with ExitStack() as stack, gc_paused():
        for path, discovered in paths.items():
            labels.append(str(path))
            file = disk_file(path, Origin(str(path), options.for_file(str(path)), log), discovered)
            if not _is_excluded(file):
                _open_file(file, opened, stack)
        for number, source in enumerate(objects, 1):
            name = type(source).__name__
            label = f"the {name}" if len(objects) == 1 else f"{name} {number}"
            labels.append(str(source) if isinstance(source, DatabaseUrl) else label)
            _open_object(source, Origin(labels[-1], options, log), opened)
        skipped = [name for name, entry in entries.items() if entry.skip]
        opened.grids = join_parts(opened.grids)
        left_out = [grid.name for grid in opened.grids if find_name(grid.name, skipped)]
        headers, grids = find_headers([g for g in opened.grids if g.name not in left_out])
        read_rdf(opened.rdf, facts)
        tables = find_tables(
            grids, bool(opened.databases or opened.urls or entries.keys() - skipped)
        )
        if all(map(holds_rdf_triples, tables)):
            read_triple_tables(tables, facts)
            tables = []
        if headers or tables or entries or opened.databases or opened.urls:
            _read_tables(opened, headers, tables, left_out, entries, facts)
    if facts.day_first is None and options.dates:
        facts.day_first = options.dates == "day-first"
    if not facts.spill.count:
        raise InputError(
            f"{', '.join(labels[:10])}: there are no triples.\n"
            + (
                "Its tables are all empty or left out."
                if opened.databases or opened.urls
                else "Add rows below the header, with a label, a property or a relationship."
            )
        )
    return facts


def _read_tables(
    opened: _Opened,
    headers: Sequence[Header],
    tables: Sequence[Table],
    skipped: Sequence[str],
    entries: Mapping[str, TableEntry],
    facts: Facts,
) -> None:
    """Stage the databases and the tables, and map them. Only this imports DuckDB."""
    from hoptrail.ingest.mapping.described import SKIPPED, Catalog
    from hoptrail.ingest.mapping.tables import map_tables
    from hoptrail.ingest.sources.databases.reader import copy_file, copy_url
    from hoptrail.ingest.staging.database import open_staging

    scratch = facts.spill.folder
    with open_staging(scratch) as staging:
        copies = [
            (file.path.name.partition(".")[0], copy_file(file, staging, entries, scratch, siblings))
            for file, siblings in opened.databases
        ]
        copies += [(url.database, copy_url(url, at, staging, entries)) for url, at in opened.urls]
        catalog = Catalog(left_out=dict.fromkeys(skipped, SKIPPED))
        map_tables(staging, copies, headers, tables, catalog, entries, facts)


def _is_excluded(file: File) -> bool:
    patterns = filter(None, file.origin.options.exclude)
    within = (file.path, *file.path.parents)
    return file.discovered and any(path.match(pattern) for pattern in patterns for path in within)


def _open_file(
    file: File, opened: _Opened, stack: ExitStack, siblings: Sequence[File] = ()
) -> None:
    """Add a file, or an archive's files, to `opened`. Content counts before the suffix."""
    if is_zip(file):
        archive = open_zip(file, stack)
        if is_workbook(archive):
            opened.grids += read_sheets(file, archive)
            archive.close()
        elif siblings:
            raise file.origin.error("this is an archive in an archive", "Unpack the outer one.")
        else:
            files = list(members(file, archive))
            for member in _graph_members(file, files):
                _open_file(member, opened, stack, files)
    elif detection.is_database(file):
        opened.databases.append((file, siblings))
    elif detection.refuse_lookalike(file):
        return
    elif file.head.startswith(b"PAR1") and not file.head[4:8].isalnum():
        opened.grids.append(read_parquet(file))
    elif magic := next(filter(file.head.startswith, _NOT_READ), None):
        raise file.origin.error(*_NOT_READ[magic])
    elif _WEB_PAGE.match(file.head) and not file.discovered:
        remedy = "If you downloaded it, use the link to the raw file, and sign in if need be."
        raise file.origin.error("this is a web page", remedy)
    elif formats.format_suffix(file.path) == ".owl" and _OTHER_OWL.match(file.head):
        if not file.discovered:
            raise file.origin.error("this is OWL in a syntax that is not RDF", formats.AS_RDF)
        file.origin.leave_out(f"it is OWL in a syntax that is not RDF. {formats.AS_RDF[:-1]}")
    elif formats.format_suffix(file.path) in (".xlsx", ".xlsm", ".zip", ".parquet", ".pq"):
        cause = "its content is not what its suffix says"
        raise file.origin.error(cause, "Copy it again, or give it its real format's suffix.")
    elif (syntax := _text_format(file)) == "table":
        opened.grids.append(text_grid(file))
    elif syntax == "GraphML":
        opened.grids += read_graphml(file)
    elif syntax:
        opened.rdf.append((file, syntax))
    elif file.discovered:
        file.origin.leave_out("it is not RDF/XML, GraphML or JSON-LD")
    else:
        raise file.origin.error("this is not RDF/XML, GraphML or JSON-LD", formats.FORMATS)


def _graph_members(archive: File, files: Sequence[File]) -> list[File]:
    kept = []
    for file in files:
        suffix = formats.format_suffix(file.path)
        if suffix not in formats.GRAPH_SUFFIXES and detection.holds_database(file):
            kept += [] if _is_excluded(file) else [file]
        elif suffix in formats.OTHER_FORMATS:
            file.origin.leave_out(f"its format is not read. {formats.OTHER_FORMATS[suffix][:-1]}")
        elif suffix in formats.GRAPH_SUFFIXES and not (
            formats.is_readme_or_lock(file.path) or _is_excluded(file)
        ):
            kept.append(file)
    if not kept and not archive.discovered:
        raise archive.origin.error("it holds no graph files", formats.FORMATS)
    return [replace(kept[0], discovered=archive.discovered)] if len(kept) == 1 else kept


def _text_format(file: File) -> str | None:
    """Return an RDF syntax, "GraphML", "table", or None for other XML and JSON."""
    suffix = formats.format_suffix(file.path)
    if suffix in formats.RDF_SUFFIXES:
        return formats.RDF_SUFFIXES[suffix]
    with closing(utf8_chunks(file)) as chunks:
        head = next(chunks)[:_HEAD_BYTES]
    if _XML.match(head) or suffix in (".graphml", ".xml"):
        if b"<graphml" in head or suffix == ".graphml":
            return "GraphML"
        return "RDF/XML" if b"22-rdf-syntax-ns#" in head else None
    if _JSON.match(head) or suffix == ".json":
        return "JSON-LD" if re.search(rb'"@(context|id|graph)"', head) else None
    return "TriG" if _TURTLE.match(head) or suffix in formats.DOCUMENT_SUFFIXES else "table"


def _open_object(source: Any, origin: Origin, opened: _Opened) -> None:
    if isinstance(source, DatabaseUrl):
        opened.urls.append((source, origin))
    # By what it can do, so that none of these libraries has to be installed.
    elif hasattr(source, "namespace_manager") and hasattr(source, "serialize"):
        opened.rdf.append((_rdflib_file(source, origin), "N-Quads"))
    elif hasattr(source, "is_multigraph"):
        opened.grids += read_networkx(source, origin)
    elif hasattr(source, "itertuples") or hasattr(source, "__arrow_c_stream__"):
        opened.grids.append(read_frame(source, origin))
    else:
        raise InputError(
            f"A graph cannot be read from a value of type {type(source).__name__}.\n"
            "Give a path, a data frame, a NetworkX graph or an rdflib graph."
        )


def _rdflib_file(graph: Any, origin: Origin) -> File:
    try:
        content = graph.serialize(
            format="nquads" if graph.context_aware else "nt", encoding="utf-8"
        )
    except Exception as error:  # rdflib raises a bare one for an IRI that it cannot write
        raise origin.error(f"it is not valid RDF ({error})", "Correct that term.") from error
    return memory_file(b"\n".join(sorted(content.split(b"\n"))), "graph.nq", origin)
