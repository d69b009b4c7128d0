"""File suffixes, and the formats that they stand for."""

from __future__ import annotations

from pathlib import PurePath

RDF_SUFFIXES = {
    **dict.fromkeys((".nt", ".ntriples"), "N-Triples"),
    **dict.fromkeys((".nq", ".nquads"), "N-Quads"),
    **dict.fromkeys((".ttl", ".turtle", ".n3"), "Turtle"),
    ".trig": "TriG",
    ".jsonld": "JSON-LD",
}
# These may hold any of several formats, or no graph at all.
DOCUMENT_SUFFIXES = {".rdf", ".rdfs", ".owl", ".xml", ".graphml", ".json"}
GRAPH_SUFFIXES = {
    *RDF_SUFFIXES,
    *DOCUMENT_SUFFIXES,
    *(".csv", ".tsv", ".tab", ".psv", ".txt", ".parquet", ".pq", ".xlsx", ".xlsm", ".zip"),
}
AS_RDF = "Save it as Turtle or RDF/XML, with an ontology editor such as Protégé."
# Formats that may hold a graph but are not read, each with its remedy.
OTHER_FORMATS = {
    **dict.fromkeys((".xls", ".xlsb", ".ods", ".numbers"), "Save it as .xlsx or .csv."),
    **dict.fromkeys((".tar", ".tgz", ".7z", ".rar", ".zst"), "Unpack it first."),
    **dict.fromkeys(
        (".gexf", ".gml", ".dot", ".gv", ".hdt", ".trix"), "Export it as GraphML or N-Triples."
    ),
    **dict.fromkeys((".obo", ".owx", ".ofn", ".omn"), AS_RDF),
    **dict.fromkeys((".mdb", ".accdb"), "Export its tables as .csv, or to an SQLite file."),
    **dict.fromkeys((".cypher", ".cql"), "Export the graph with apoc.export.csv.all."),
}
NOT_GRAPHS = {".jsonl", ".md", ".pdf", ".html", ".toml", ".docx"}
FORMATS = (
    "hoptrail reads RDF (.ttl, .nt, .nq, .trig, .rdf, .jsonld), tables (.csv, .tsv, .txt, .xlsx, "
    ".parquet), .graphml, and SQLite and DuckDB files, plain or in .gz, .bz2, .xz or .zip."
)

_PACKING = (".gz", ".bz2", ".xz")
_NOTES = ("readme", "license", "licence", "notice", "changelog")


def format_suffix(path: PurePath) -> str:
    """Return a file's format suffix in lower case: ".ttl" for `Graph.TTL.gz`.

    Args:
        path: Only its name is looked at, so the file need not exist.
    """
    return _unpacked(path).suffix.lower()


def bare_name(path: PurePath) -> str:
    """Return a file's name without its suffixes of format and compression: "a" for `a.csv.gz`."""
    return _unpacked(path).stem


def is_readme_or_lock(path: PurePath) -> bool:
    """Return whether a file is a README, a licence or the like, or Excel's lock on a workbook.

    Args:
        path: Only its name is looked at.
    """
    return path.name.lower().partition(".")[0] in _NOTES or path.name.startswith("~$")


def _unpacked(path: PurePath) -> PurePath:
    return PurePath(path.stem) if path.suffix.lower() in _PACKING else path
