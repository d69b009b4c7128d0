"""Number the terms of parsed RDF in batches, with no work in Python for each triple.

The parser writes the triples out again as N-Triples, which Arrow splits and dictionary-encodes.
"""

from __future__ import annotations

import json
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyoxigraph import Quad

from hoptrail.graph import iris
from hoptrail.graph.literals.values import BOOLEAN, canonical_boolean
from hoptrail.graph.terms import Literal
from hoptrail.graph.vocabulary import label_rank
from hoptrail.ingest.facts import Facts
from hoptrail.ingest.files.messages import Origin
from hoptrail.ingest.sources.rdf.ntriples import ntriples_batches
from hoptrail.ingest.spill import files
from hoptrail.ingest.spill.files import as_arrow, split_at
from hoptrail.ingest.spill.triples import TripleBatch
from hoptrail.store.layout import literal_key

_SKIPPED = -1
_BOOLEAN_SUFFIX = f"^^<{BOOLEAN}>"


class BatchEncoder:
    """Adds one source's triples to the facts.

    Args:
        origin: The source, for messages.
        scope: Begins the ids of its blank nodes, which no other source shares.
        scopes: The scopes in use. This one is made unique among them, and added.
        facts: Takes the triples into its spill file.
    """

    def __init__(self, origin: Origin, scope: str, scopes: set[str], facts: Facts) -> None:
        while scope in scopes:
            scope += "+"
        scopes.add(scope)
        self._place, self._scope, self._facts = origin, scope, facts
        self._blanks: dict[str, int] = {}
        self._relation = lru_cache(None)(self._number_relation)

    def add_quads(self, quads: Iterable[Quad]) -> None:
        """Add parsed triples, which belong to no named graph."""
        self.add_batches(ntriples_batches(quads, files.ROWS))

    def add_batches(self, batches: Iterable[bytes]) -> None:
        """Add N-Triples in batches of whole lines, as `ntriples_batches` writes them."""
        for text in batches:
            self._add(text)

    def _add(self, text: bytes) -> None:
        encoded = _split_terms(text).dictionary_encode()
        terms, triples = encoded.dictionary, encoded.indices.to_numpy().reshape(-1, 4)[:, :3].copy()
        numbers = np.zeros(len(terms), np.int32)
        predicates = np.flatnonzero(np.bincount(triples[:, 1]))
        numbers[predicates] = list(map(self._relation, terms.take(predicates).to_pylist()))
        triples[:, 1] = numbers[triples[:, 1]]
        triples = triples[triples[:, 1] != _SKIPPED]
        used = np.zeros(len(terms), np.bool_)
        used[triples[:, ::2]] = True

        ends = np.frombuffer(terms.buffers()[1], np.int64, len(terms))
        chars = np.frombuffer(terms.buffers()[2], np.uint8)
        first, second = chars[ends] * used, chars[ends + 1]
        if (quoted := (first == ord("<")) & (second == ord("<"))).any():
            shown = terms.filter(quoted)[0].as_py().removeprefix("<<( ").removesuffix(" )>> ")
            raise self._place.error(
                f"it makes a statement about the triple {shown[:200]}, which hoptrail cannot hold",
                "Give the statement a node of its own, and hang its details on that.",
            )
        exported = pc.starts_with(terms, f"<{iris.NODE_PREFIX}").to_numpy(zero_copy_only=False)
        literal, plain = first == ord('"'), (first == ord("<")) & ~exported
        other = used & ~literal & ~plain
        bracketed = terms.filter(plain).view(pa.large_binary())
        plain_ids = pc.binary_slice(bracketed, 1, -2).view(pa.large_string())
        other_ids = as_arrow(list(map(self._node, terms.filter(other).to_pylist())))
        keys = list(map(_literal, terms.filter(literal).to_pylist()))
        nodes = np.arange(len(plain_ids) + len(other_ids))
        numbers[plain], numbers[other] = np.split(nodes, [len(plain_ids)])
        numbers[literal] = ~np.arange(len(keys))
        triples[:, ::2] = numbers[triples[:, ::2]]
        self._facts.iris |= len(plain_ids) > 0
        ids = pa.concat_arrays([plain_ids, other_ids])
        self._facts.spill.add(TripleBatch(ids, keys, triples, nodes < len(plain_ids)))

    def _number_relation(self, term: str) -> int:
        iri = term[1:-2]
        if iri.startswith(iris.PARSED_PREFIX):
            return _SKIPPED  # an export's typed copies of values that are there as spelled too
        id = iris.decode(iri, iris.RELATION_PREFIX)
        if id == iri:
            self._facts.iris |= iri not in (iris.RDFS_LABEL, iris.RDF_TYPE)
            if (rank := label_rank(id)) is not None:
                self._facts.labels[id] = rank
        return self._facts.relations[id]

    def _node(self, term: str) -> str:
        """Return the id of a blank node, or of a node that an export gave an IRI."""
        if term[0] == "<":
            return iris.decode(term[1:-2], iris.NODE_PREFIX)
        # The parser makes up labels at random, so number them in their order of appearance.
        return f"_:{self._scope}.{self._blanks.setdefault(term, len(self._blanks) + 1)}"


def _split_terms(text: bytes) -> pa.Array:
    """Return each line's three terms, each with the space after it, and then its full stop."""
    chars = np.frombuffer(text, np.uint8)
    ends = np.flatnonzero(chars <= ord(" ")) + 1
    last = np.flatnonzero(chars[ends - 1] == ord("\n"))
    first = np.concatenate([[0], last[:-1] + 1])
    cuts = ends[np.column_stack([first, first + 1, last - 1, last])]  # only an object holds spaces
    return split_at(np.concatenate([[0], cuts.ravel()]), text)


def _literal(term: str) -> str:
    """Return the `literal_key` of an N-Triples literal, whose escapes here are also JSON's."""
    text, _, suffix = term[1:-1].rpartition('"')
    if "\\" in text:
        text = json.loads(f'"{text}"', strict=False)
    return _key_start(suffix) + (canonical_boolean(text) if suffix == _BOOLEAN_SUFFIX else text)


@lru_cache(1 << 10)
def _key_start(suffix: str) -> str:
    if suffix.startswith("@"):
        return literal_key(Literal("", language=suffix[1:].partition("--")[0]))
    return literal_key(Literal("", suffix[len("^^<") : -1]))
