"""Give rows and types their node ids, and find the node that a cell refers to."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from hoptrail.english.inflection import heading_stem
from hoptrail.graph.iris import RDF_TYPE
from hoptrail.graph.vocabulary import split_words
from hoptrail.ingest.facts import Facts
from hoptrail.ingest.files.messages import quote
from hoptrail.ingest.tables.cells import composed, folded, is_missing, mostly_values
from hoptrail.ingest.tables.columns import Column
from hoptrail.ingest.tables.layout.headings import find_column, heading_words, stem_key
from hoptrail.ingest.tables.node_tables import NodeTable

# A column of numbers is one of ids only if its heading ends so, or names another table.
_LINK_WORDS = {
    *("id", "ids", "key", "ref", "to", "by", "of"),
    *("parent", "manager", "supervisor", "owner"),
}
_WHOLE_FLOAT = re.compile(r"\d+\.0", re.ASCII)

# From what a cell may hold to the nodes that it could mean.
_Index = dict[str, dict[str, None]]


class NodeIndex:
    """Gives every row of some node tables its node, and finds it again by its id or its name.

    Attributes:
        ids: Every row's id as written.
    """

    def __init__(self, tables: Sequence[NodeTable]) -> None:
        self.ids = {id for table in tables for id in table.ids}
        _assign_nodes(tables, set(self.ids))
        self._by_id = {table: _index(table.ids, table.nodes) for table in tables}
        self._by_name: dict[NodeTable, _Index] = {}

    def resolve_ends(self, columns: Sequence[Column], linking: Sequence[Column]) -> dict[str, str]:
        """Return the node that each end of some edges refers to, by its text.

        Args:
            columns: The edges, whose subjects are resolved.
            linking: Those of them whose objects are nodes, and are resolved too.

        Raises:
            InputError: A text fits several nodes.
        """
        cells = [(column, column.subjects) for column in columns]
        cells += [(column, column.texts) for column in linking]
        nodes: dict[str, str] = {}
        spellings: dict[str, str] = {}
        for column, texts in cells:
            for text in dict.fromkeys(texts):
                if text in nodes:
                    continue
                found = self._find(text, self._by_id) if self._by_id else ()
                if len(found) > 1:
                    raise column.grid.origin.error(
                        f"{quote(text)} may be any of {', '.join(map(quote, list(found)[:3]))}",
                        "Give each node an id that no other has, and use those here.",
                        column.lines[texts.index(text)],
                    )
                nodes[text] = min(found) if found else spellings.setdefault(composed(text), text)
        return nodes

    def resolve_column(self, table: NodeTable, col: int, texts: Collection[str]) -> dict[str, str]:
        """Return the node for each of a column's distinct `texts`, or {} if it holds literals."""
        words = heading_words(table.header[col]) or ("",)
        noun = words[:-1] if words[1:] and words[-1] in _LINK_WORDS else words
        stem = heading_stem("".join(noun))
        named = [other for other in self._by_id if stem and stem_key(other.noun) == stem]
        chosen = any(find_column(table.header, name) == col for name in table.origin.options.links)
        texts = [text for text in texts if text in self.ids or not is_missing(text)]
        numeric = mostly_values(texts[:200], 0.5)
        if numeric and not (chosen or named or words[-1] in _LINK_WORDS):
            return {}
        best: dict[str, str] = {}
        # Of tables that fit equally, a column means its own: `manager_id` beside `id`.
        for other in named or [table, *self._by_id]:
            found = {text: self._find(text, [other], by_name=not numeric) for text in texts}
            nodes = {text: next(iter(own)) for text, own in found.items() if len(own) == 1}
            if len(nodes) > len(best) and not (other is table and _repeats_rows(table, col, nodes)):
                best = nodes
        if not chosen and 2 * len(best) < max(len(texts), 1):
            return {}
        if numeric and not (chosen or named) and len(best) < len(texts):
            return {}
        if unknown := [text for text in texts if text not in best]:
            table.origin.warn(
                f"the column {quote(table.header[col])} links rows, but {quote(unknown[0])} "
                f"matches no single row. Such cells, {len(unknown):,} in all, become new nodes."
            )
        taken = self.ids if numeric else ()
        return {text: f"{stem}:{text}" if text in taken else text for text in unknown} | best

    def _find(
        self, text: str, tables: Collection[NodeTable], by_name: bool = True
    ) -> Collection[str]:
        # pandas saves a column of whole numbers as 1.0, 2.0 and so on if it has an empty cell.
        for id in (text, text[:-2]) if _WHOLE_FLOAT.fullmatch(text) else (text,):
            if found := {node: None for t in tables for node in self._by_id[t].get(id, ())}:
                return found
        if not by_name:
            return ()
        for table in tables:
            if table not in self._by_name:
                spellings = [folded(text) for text in (*table.ids, *table.names)]
                self._by_name[table] = _index(spellings, table.nodes * 2)
        return {
            node: None for table in tables for node in self._by_name[table].get(folded(text), ())
        }


def _index(texts: Sequence[str], nodes: Sequence[str]) -> _Index:
    index: _Index = defaultdict(dict)
    for text, node in zip(texts, nodes, strict=True):
        index[text][node] = None
    return index


def _repeats_rows(table: NodeTable, col: int, nodes: dict[str, str]) -> bool:
    """Return whether most cells refer to their own row, as an original title does."""
    pairs = zip(table.rows, table.nodes, strict=True)
    own = [nodes[cells[col]] == node for (_, cells), node in pairs if cells[col] in nodes]
    return 2 * sum(own) > len(own)


def _assign_nodes(tables: Sequence[NodeTable], taken: set[str]) -> None:
    """Fill each table's `nodes`. An id that tables use for different nodes gets a prefix."""
    uses: defaultdict[str, dict[str, str]] = defaultdict(dict)
    prefixes = {t: t.noun or t.grid.name or t.origin.label for t in tables}
    id_spaces = {table: stem_key(prefix) for table, prefix in prefixes.items()}
    for table in tables if len(tables) > 1 else ():
        for id, name in zip(table.ids, table.names, strict=True):
            uses[id][id_spaces[table]] = name
    clashing = {id for id, names in uses.items() if _are_different(id, list(names.values()))}
    prefixed: dict[tuple[str, str], str] = {}
    for table in tables:
        for id in table.ids:
            if id in clashing and (id_spaces[table], id) not in prefixed:
                prefixed[id_spaces[table], id] = unique_id(f"{prefixes[table]}:{id}", taken)
            table.nodes.append(prefixed.get((id_spaces[table], id), id))


def _are_different(id: str, names: Sequence[str]) -> bool:
    """Return whether rows of several tables, with one id and these names, are different nodes."""
    if len(names) < 2:
        return False
    stated = {name for name in names if name not in ("", id)}
    return len(stated) > 1 or (id.isdigit() and len(set(names)) + (not stated) > 1)


def unique_id(id: str, taken: set[str]) -> str:
    """Return an id that is not in `taken`, with colons before it if need be, and add it there."""
    while id in taken:
        id = ":" + id
    taken.add(id)
    return id


class NodeTypes:
    """Gives nodes their types. A type's id is its label, unless that is among the ids `taken`."""

    def __init__(self, facts: Facts, taken: set[str]) -> None:
        self._facts = facts
        self._taken = taken
        self._types: dict[str, str] = {}

    def add(self, nodes: Sequence[str], labels: Sequence[str]) -> None:
        """Make each node an instance of the type with its label, in any letter case."""
        facts, types = self._facts, {}
        for label, _ in Counter(labels).most_common():
            if (key := folded(label)) not in self._types:
                self._types[key] = unique_id(label, self._taken)
                facts.names[facts.nodes[self._types[key]]] = split_words(label)
                facts.words[RDF_TYPE] = "instance of"  # "type" is a common name for a property
            types[label] = self._types[key]
        facts.add_edges(nodes, RDF_TYPE, [types[label] for label in labels])
