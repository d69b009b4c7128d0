"""Write the name index that `names` reads, with only some of its entries in memory at a time."""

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
from hoptrail.ingest.spill.files import SpilledTexts, SpillFile, as_arrow
from hoptrail.store.adjacency import among
from hoptrail.store.names import FORMAT, ROLES, SEARCHED_WORDS, NameEntry

_ROWS_PER_ENTRY = 8
_PER_STATEMENT = 128  # rows; old builds of SQLite take 999 values at most
_ENTRY = "(?, ?, nullif(?, ''), ?, ?, ?, ?)"
_NAME, _ALIAS, _VALUE, _UNUSED = map(ROLES.index, ("name", "alias", "value", "unused"))

# Entries are numbered from the best connected down, so every LIMIT keeps the likeliest ones.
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
    """Write the index, replacing any file at the path."""
    collected, distinct = NameIndexWriter(None), iter(dict.fromkeys(entries))
    while batch := list(islice(distinct, files.ROWS)):
        texts, terms, degrees, roles = zip(*batch, strict=True)
        collected.add(texts, terms, degrees, roles)
    collected.write(path)


class NameIndexWriter:
    """Collects entries in a folder, or with None in the system's temporary one."""

    def __init__(self, scratch: Path | None) -> None:
        self._texts = SpilledTexts.temporary(scratch)
        self._terms, self._degrees = SpillFile(scratch, np.int32), SpillFile(scratch, np.int64)
        self._roles = SpillFile(scratch, np.uint8)
        self._seen = np.empty(0, np.int64)  # a hash of each text that word search holds, ascending

    def add(
        self, texts: Sequence[str], terms: ArrayLike, degrees: ArrayLike, roles: Iterable[Role]
    ) -> None:
        """Add the columns of some `NameEntry`s."""
        self._texts.append(texts)
        self._terms.append(terms)
        self._degrees.append(degrees)
        self._roles.append(list(map(ROLES.index, roles)))

    def write(self, path: Path) -> None:
        """Write the index, replacing any file at the path."""
        order = np.lexsort((self._terms.read(), -self._degrees.read()))
        step = max(1, files.ROWS // _ROWS_PER_ENTRY)
        path.unlink(missing_ok=True)
        try:
            with closing(sqlite3.connect(path)) as database:
                database.create_function("mirror", 1, lambda word: word[::-1])
                database.executescript(_TABLES)
                for start in range(0, len(order), step):
                    self._insert(database, start, order[start : start + step])
                database.executescript(_INDEXES)
        except sqlite3.OperationalError as error:
            raise HoptrailError(
                f"could not write {path}: {error}.\nCheck that the disk has room and is writable."
            ) from error

    def _insert(self, database: sqlite3.Connection, start: int, chosen: NDArray[np.intp]) -> None:
        texts, ids = self._texts.take(chosen), np.arange(start, start + len(chosen))
        terms, degrees, roles = (
            column.mapped()[chosen] for column in (self._terms, self._degrees, self._roles)
        )
        words = _words(texts)
        sizes = pc.list_value_length(words).to_numpy()
        keys, phrases = (_joined(words, between).to_pylist() for between in ("", " "))
        for place in np.flatnonzero(sizes == 0).tolist():
            keys[place] = spelling.key(texts[place])
        numeric = np.fromiter(map(str.isdigit, keys), np.bool_) & (roles == _VALUE)
        searched = (sizes > 0) & (sizes <= SEARCHED_WORDS) & (roles != _UNUSED) & ~numeric
        hashes = np.fromiter(map(hash, phrases), np.int64) ^ np.where(roles == _ALIAS, _NAME, roles)
        searched[searched] = self._unseen(hashes[searched])
        initials = _initials(words, searched)
        numbers = (column.tolist() for column in (terms, degrees, roles))
        _insert_entries(database, ids.tolist(), keys, initials, texts, *numbers)
        database.executemany(
            "INSERT INTO search (rowid, words) VALUES (?, ?)",
            zip(ids[searched].tolist(), compress(phrases, searched.tolist()), strict=True),
        )

    def _unseen(self, hashes: NDArray[np.int64]) -> NDArray[np.bool_]:
        """Which are the first of their kind. The best connected stands for its namesakes."""
        distinct, places = np.unique(hashes, return_index=True)
        new = ~among(distinct, self._seen)
        self._seen = np.insert(self._seen, self._seen.searchsorted(distinct[new]), distinct[new])
        first = np.zeros(len(hashes), np.bool_)
        first[places[new]] = True
        return first


def _words(texts: Sequence[str]) -> pa.Array:
    """`spelling.words` of each text."""
    spaced = (text if text.isascii() else " ".join(spelling.words(text)) for text in texts)
    whole = "\xa0".join(spaced).replace("&", " and ").encode().translate(spelling.ASCII_FOLDED)
    lists = pc.ascii_split_whitespace(as_arrow(whole.decode().split("\xa0")))
    return _keeping(lists, lists.values, pc.binary_length(lists.values).to_numpy() > 0)


def _initials(words: pa.Array, wanted: NDArray[np.bool_]) -> list[str]:
    """`spelling.initials` of each list of words that is wanted, and "" for the others."""
    minor = pc.is_in(words.values, as_arrow(list(ACRONYM_MINOR_WORDS)))
    main = ~minor.to_numpy(zero_copy_only=False)
    letters = _keeping(words, pc.utf8_slice_codeunits(words.values, 0, 1), main)
    sizes, texts = pc.list_value_length(letters).to_numpy(), _joined(letters, "").to_pylist()
    likely = (wanted & np.isin(sizes, spelling.ACRONYM_SIZES)).tolist()
    return [text * (fits and text.isalpha()) for text, fits in zip(texts, likely, strict=True)]


def _keeping(lists: pa.Array, items: pa.Array, kept: NDArray[np.bool_]) -> pa.Array:
    """Lists of some items, which stand in place of the lists' own."""
    offsets = np.concatenate([[0], kept.cumsum()])[lists.offsets.to_numpy()]
    return pa.LargeListArray.from_arrays(offsets, items.filter(kept))


def _joined(lists: pa.Array, between: str) -> pa.Array:
    return pc.binary_join(lists, pa.scalar(between, pa.large_string()))


def _insert_entries(database: sqlite3.Connection, *columns: Iterable[object]) -> None:
    """Many to a statement, which is faster than one."""
    values = chain.from_iterable(zip(*columns, strict=True))
    while part := list(islice(values, _PER_STATEMENT * len(columns))):
        rows = ", ".join([_ENTRY] * (len(part) // len(columns)))
        database.execute(f"INSERT INTO entries VALUES {rows}", part)
