"""Write the index that `store.names` reads, with only some of its entries in memory at a time."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from itertools import chain, compress, islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike, NDArray

from hoptrail.english.words import ACRONYM_MINOR_WORDS
from hoptrail.errors import HoptrailError
from hoptrail.graph import spelling
from hoptrail.graph.names import Role
from hoptrail.ingest.spill import files
from hoptrail.ingest.spill.files import SpilledTexts, as_arrow
from hoptrail.ingest.spill.records import Records, RecordSorter
from hoptrail.store.adjacency import among
from hoptrail.store.names import FORMAT, ROLES, SEARCHED_WORDS, NameEntry

_ROWS_PER_ENTRY = 8
_ROWS_PER_STATEMENT = 128  # an old SQLite takes at most 999 values
# `rank` is the degree, negated. `text` is a position in the order in which entries were added.
_ENTRY = np.dtype([("rank", "i8"), ("term", "i4"), ("text", "i8"), ("role", "u1")])
_NAME, _ALIAS, _VALUE, _UNUSED = map(ROLES.index, ("name", "alias", "value", "unused"))

# Entries are numbered from the highest degree down, so every LIMIT keeps the likeliest ones.
_TABLES = f"""
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
PRAGMA cache_size = -65536;
PRAGMA user_version = {FORMAT};
CREATE TABLE entries (id INTEGER PRIMARY KEY, key TEXT, initials TEXT, text, term, degree, role);
CREATE TABLE words (
    size INTEGER, word TEXT, mirrored TEXT, names INTEGER, PRIMARY KEY (size, word)
) WITHOUT ROWID;
CREATE VIRTUAL TABLE search USING fts5(
    words, content='', detail=none, columnsize=0, tokenize='ascii'
);
INSERT INTO search (search, rank) VALUES ('hashsize', {1 << 25});  -- fewer segments to merge
"""
_INDEXES = """
INSERT INTO search (search) VALUES ('optimize');
CREATE VIRTUAL TABLE temp.vocabulary USING fts5vocab(main, search, row);
INSERT INTO words SELECT length(term), term, mirror(term), doc FROM vocabulary
    WHERE length(CAST(term AS BLOB)) < 32768;  -- FTS5 cuts a word there, even within a character
CREATE INDEX by_key ON entries (key);
CREATE INDEX by_initials ON entries (initials) WHERE initials IS NOT NULL;
CREATE INDEX by_ending ON words (size, mirrored);
"""


def write_index(path: Path, entries: Iterable[NameEntry]) -> None:
    """Write a name index.

    Args:
        path: Any file there is replaced.
        entries: In any order. Repeats are dropped.

    Raises:
        HoptrailError: The file cannot be written.
    """
    collected, distinct = NameIndexWriter(None), iter(dict.fromkeys(entries))
    while batch := list(islice(distinct, files.ROWS)):
        texts, terms, degrees, roles = zip(*batch, strict=True)
        collected.add(texts, terms, degrees, roles)
    collected.write(path)


class NameIndexWriter:
    """Collects entries in spill files in a folder, or with None in the system's temporary one."""

    def __init__(self, scratch: Path | None) -> None:
        self._texts = SpilledTexts.temporary(scratch)
        self._entries = RecordSorter(scratch, _ENTRY)
        self._seen = np.empty(0, np.int64)  # a hash of each text that word search holds, ascending

    def add(
        self, texts: Sequence[str], terms: ArrayLike, degrees: ArrayLike, roles: Iterable[Role]
    ) -> None:
        """Add the columns of some `NameEntry`s."""
        places, ranks = np.arange(len(texts)) + len(self._texts), -np.asarray(degrees, np.int64)
        self._entries.add(ranks, terms, places, list(map(ROLES.index, roles)))
        self._texts.append(texts)

    def write(self, path: Path) -> None:
        """Write the index, replacing any file at the path."""
        step, written = max(1, files.ROWS // _ROWS_PER_ENTRY), 0
        path.unlink(missing_ok=True)
        try:
            with closing(sqlite3.connect(path)) as database:
                database.create_function("mirror", 1, lambda word: word[::-1])
                database.executescript(_TABLES)
                for part in self._entries.sorted():
                    for start in range(0, len(part), step):
                        self._insert(database, written + start, part[start : start + step])
                    written += len(part)
                database.executescript(_INDEXES)
        except sqlite3.OperationalError as error:
            raise HoptrailError(
                f"could not write {path}: {error}.\nCheck that the disk has room and is writable."
            ) from error

    def _insert(self, database: sqlite3.Connection, start: int, entries: Records) -> None:
        texts, ids = self._texts.take(entries["text"]), np.arange(start, start + len(entries))
        terms, degrees, roles = entries["term"], -entries["rank"], entries["role"]
        words = _words(texts)
        sizes, phrases = pc.list_value_length(words).to_numpy(), _joined(words, " ").to_pylist()
        keys = _joined(words, "").to_pylist()
        for place in np.flatnonzero(sizes == 0).tolist():
            keys[place] = spelling.key(texts[place])
        numeric = np.fromiter(map(str.isdigit, keys), np.bool_) & (roles == _VALUE)
        searched = (sizes > 0) & (sizes <= SEARCHED_WORDS) & (roles != _UNUSED) & ~numeric
        hashes = np.fromiter(map(hash, phrases), np.int64) ^ np.where(roles == _ALIAS, _NAME, roles)
        searched[searched] = self._unseen(hashes[searched])
        numbers = (column.tolist() for column in (terms, degrees, roles))
        _insert_entries(database, ids.tolist(), keys, _initials(words, searched), texts, *numbers)
        database.executemany(  # not many to a statement, after each of which FTS5 writes a segment
            "INSERT INTO search (rowid, words) VALUES (?, ?)",
            zip(ids[searched].tolist(), compress(phrases, searched.tolist()), strict=True),
        )

    def _unseen(self, hashes: NDArray[np.int64]) -> NDArray[np.bool_]:
        """Return which hashes occur for the first time, so that equal names are searched as one."""
        distinct, places = np.unique(hashes, return_index=True)
        new = ~among(distinct, self._seen)
        self._seen = np.insert(self._seen, self._seen.searchsorted(distinct[new]), distinct[new])
        first = np.zeros(len(hashes), np.bool_)
        first[places[new]] = True
        return first


def _words(texts: Sequence[str]) -> pa.Array:
    """Return `spelling.words` of each text, as an array of lists."""
    lists = pc.ascii_split_whitespace(as_arrow(spelling.spaced_words(texts)))
    return _filtered(lists, lists.values, pc.binary_length(lists.values).to_numpy() > 0)


def _initials(words: pa.Array, wanted: NDArray[np.bool_]) -> list[str]:
    """Return `spelling.initials` of each list of words that is wanted, and "" for the others."""
    minor = pc.is_in(words.values, as_arrow(list(ACRONYM_MINOR_WORDS)))
    firsts = pc.utf8_slice_codeunits(words.values, 0, 1)
    letters = _filtered(words, firsts, ~minor.to_numpy(zero_copy_only=False))
    sizes, texts = pc.list_value_length(letters).to_numpy(), _joined(letters, "").to_pylist()
    likely = (wanted & np.isin(sizes, spelling.ACRONYM_SIZES)).tolist()
    return [text * (fits and text.isalpha()) for text, fits in zip(texts, likely, strict=True)]


def _filtered(lists: pa.Array, items: pa.Array, kept: NDArray[np.bool_]) -> pa.Array:
    """Return lists of the kept items. There is an item for each of the given lists' own."""
    offsets = np.concatenate([[0], kept.cumsum()])[lists.offsets.to_numpy()]
    return pa.LargeListArray.from_arrays(offsets, items.filter(kept))


def _joined(lists: pa.Array, between: str) -> pa.Array:
    return pc.binary_join(lists, pa.scalar(between, pa.large_string()))


def _insert_entries(database: sqlite3.Connection, *columns: Iterable[object]) -> None:
    """Insert many rows with each statement, which is faster than one."""
    values = chain.from_iterable(zip(*columns, strict=True))
    while own := list(islice(values, _ROWS_PER_STATEMENT * len(columns))):
        rows = ",".join(["(?, ?, nullif(?, ''), ?, ?, ?, ?)"] * (len(own) // len(columns)))
        database.execute(f"INSERT INTO entries VALUES {rows}", own)
