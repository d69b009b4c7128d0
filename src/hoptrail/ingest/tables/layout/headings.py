"""The usual headings of columns, in any letter case and with any punctuation."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from hoptrail.description.read_options import ColumnRef
from hoptrail.english.inflection import heading_stem
from hoptrail.graph.vocabulary import split_words

UNNAMED_RELATION = "linked to"

# The best first.
SUBJECTS = (
    *("subject", "subj", "head", "source", "src", "node1"),
    *("entity1", "s", "h", "from", "start"),
)
OBJECTS = ("object", "obj", "tail", "target", "dst", "node2", "entity2", "o", "t", "to", "end")
RELATIONS = (
    *("predicate", "relation", "relationship", "pred", "rel", "property", "attribute"),
    *("edge", "interaction", "type", "label", "r", "p"),
)
# These head the dates of a thing, or its places, as often as the ends of an edge.
WEAK_ENDS = {"from", "start", "to", "end"}
IDS = (
    *("id", "identifier", "nodeid", "entityid", "uid", "uuid"),
    *("uri", "iri", "key", "node", "entity"),
)
NAMES = ("name", "fullname", "displayname", "nodename", "entityname", "title", "label")
DIRECTIONS = {"directed", "undirected", "mixed", ""}  # what Gephi's Type column holds
TYPES = ("kind", "type", "nodetype", "entitytype", "class", "labels")

_END_SUFFIXES = ("", "id", "node", "nodeid", "entity", "uri", "iri", "name", "label")
_RELATION_SUFFIXES = ("", "name", "type", "label", "id", "uri", "iri")
# What a file or sheet is called when its name says nothing of its rows.
_GENERIC = re.compile(
    r"(data(set)?|table|export|sheet|book|graph|kg|kb|nodes?|vertices|entities|edges?|edge ?list|"
    r"links?|relations(hips)?|triples|train|test|valid|output|input|untitled|\w?)"
)


@lru_cache(maxsize=4096)
def heading_words(heading: str) -> tuple[str, ...]:
    """Return a heading's words in lower case."""
    return tuple(split_words(unicodedata.normalize("NFKC", heading[:200])).lower().split())


def heading_key(heading: str) -> str:
    """Return a heading's words run together in lower case, for comparison.

    Args:
        heading: "Node ID", "nodeId" and "node_id" all give "nodeid".
    """
    return "".join(heading_words(heading))


def stem_key(name: str) -> str:
    """Return a `heading_key` under which "Companies" and "company" agree."""
    return heading_stem(heading_key(name))


def find_heading(
    header: Sequence[str], known: Sequence[str], suffixes: Sequence[str] = ("",)
) -> int | None:
    """Return the column with the earliest of some `known` keys, which may end in a suffix."""
    headings = list(map(heading_key, header))
    wanted = (base + suffix for base in known for suffix in suffixes)
    return next((headings.index(heading) for heading in wanted if heading in headings), None)


def without(header: Sequence[str], *cols: int | None) -> list[str]:
    """Return a header with some columns' headings blanked, so that no search finds them."""
    return ["" if col in cols else heading for col, heading in enumerate(header)]


def end_column(header: Sequence[str], known: Sequence[str]) -> int | None:
    """Return the column for one end of an edge, such as `source` or `Source Node`."""
    # One letter and a suffix spell other words.
    col = find_heading(header, [base for base in known if len(base) > 1], _END_SUFFIXES)
    return find_heading(header, known) if col is None else col


def relation_column(header: Sequence[str]) -> int | None:
    """Return the column that names an edge's relation, if there is one."""
    col = find_heading(header, RELATIONS[:-2], _RELATION_SUFFIXES)
    return find_heading(header, RELATIONS) if col is None else col


def find_column(header: Sequence[str], column: ColumnRef | None) -> int | None:
    """Return the position, from 0, of a column that an option names, if the header has it."""
    if isinstance(column, int):
        return column - 1 if column <= len(header) else None
    if column is None or column in header:
        return None if column is None else header.index(column)
    return find_heading(header, [heading_key(column)]) if heading_key(column) else None


def table_noun(name: str) -> str:
    """Return what a file's or sheet's name says that it lists: "staff" for `staff_2024`, or ""."""
    words = [word for word in heading_words(name) if word.isalpha()]
    return " ".join(word for word in words if not _GENERIC.fullmatch(word) or not word.isascii())
