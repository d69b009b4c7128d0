"""Read the index of a graph's names: one SQLite file, which `ingest.build.name_index` writes."""

from __future__ import annotations

import os
import sqlite3
import threading
import typing
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from hoptrail.errors import InputError
from hoptrail.graph import spelling
from hoptrail.graph.names import Name, Role
from hoptrail.graph.terms import Term

# An entry stores its role as a position in this tuple.
ROLES: tuple[Role, ...] = typing.get_args(Role)
FORMAT = 1
SEARCHED_WORDS = 12  # a longer text is prose, and is found only whole

_CACHED = 1 << 10
_LAST = "\U0010ffff"


class NameEntry(NamedTuple):
    """One text by which a term can be found, as it is written to the index.

    Attributes:
        text: As the source spells it.
        term: The term's index in the store.
        degree: How many triples hold the term.
        role: As in `Name`.
    """

    text: str
    term: int
    degree: int
    role: Role


class SqliteNameIndex:
    """The `NameIndex` protocol on a file, which each thread of each process opens on first use.

    Args:
        path: The file. If it is damaged, the first lookup raises `InputError`.
        term: Returns the term at an index.
    """

    def __init__(self, path: Path, term: Callable[[int], Term]) -> None:
        self._path = path.absolute()
        self._term = term
        self._local = threading.local()
        self._inherited: list[_Connection] = []
        self._exact = lru_cache(_CACHED)(self._find_exact)

    def exact(self, text: str) -> list[Term]:
        return list(self._exact(text))

    def keyed(self, key: str, limit: int = -1) -> list[Name]:
        return self._names("key = ? ORDER BY id LIMIT ?", key, limit)

    def next_key(self, key: str) -> str:
        rows = self._rows("SELECT key FROM entries WHERE key >= ? ORDER BY key LIMIT 1", key)
        return str(rows[0][0]) if rows else ""

    def containing(self, words: Sequence[str], limit: int) -> list[Name]:
        return self._with_words(words, limit)

    def completions(self, text: str, limit: int) -> list[Name]:
        key, words = spelling.key(text), spelling.words(text)[:SEARCHED_WORDS]
        by_words = self._with_words(words, limit, suffix="*")
        return self._between("key", key, key + _LAST, limit) + by_words

    def abbreviated(self, initials: str, limit: int, longer: bool = False) -> list[Name]:
        return self._between("initials", initials, initials + _LAST * longer, limit)

    def frequency(self, word: str) -> int:
        rows = self._rows("SELECT names FROM words WHERE size = ? AND word = ?", len(word), word)
        return int(rows[0][0]) if rows else 0

    def near_words(self, word: str, edits: int) -> list[str]:
        part = max(1, min(3, (len(word) - 1) // 2))
        sizes = range(len(word) - edits, len(word) + edits + 1)
        marks = ", ".join("?" * len(sizes))
        found: dict[str, int] = {}
        for column, start in (("word", word[:part]), ("mirrored", word[::-1][:part])):
            query = f"SELECT word FROM words WHERE size IN ({marks}) AND {column} BETWEEN ? AND ?"
            tried = [row[0] for row in self._rows(query, *sizes, start, start + _LAST)]
            near = process.extract(word, tried, scorer=OSA.distance, score_cutoff=edits, limit=None)
            found.update((other, int(distance)) for other, distance, _ in near if distance)
        return sorted(found, key=lambda other: (found[other], -self.frequency(other), other))

    def size(self) -> int:
        return int(self._rows("SELECT coalesce(max(id) + 1, 0) FROM entries")[0][0])

    def named(self) -> int:
        query = "SELECT count(DISTINCT term) FROM entries WHERE role != ?"
        return int(self._rows(query, ROLES.index("value"))[0][0])

    def sample(self, limit: int) -> list[Name]:
        query = "SELECT id FROM entries WHERE id >= ? AND role = 0 ORDER BY id LIMIT 1"
        size, names, last = self.size(), list[Name](), -1
        for start in range(0, size, size // limit + 1):
            if not (found := self._rows(query, max(start, last + 1))):
                break
            names += self._names("id = ?", last := found[0][0])
        return names

    def _between(self, column: str, low: str, high: str, limit: int) -> list[Name]:
        ids = f"SELECT id FROM entries WHERE {column} BETWEEN ? AND ? ORDER BY +id LIMIT ?"
        return self._names(f"id IN ({ids}) ORDER BY id", low, high, limit)

    def _with_words(self, words: Sequence[str], limit: int, suffix: str = "") -> list[Name]:
        # Within an FTS5 string, nothing is an operator.
        query = " ".join('"' + "".join(filter(str.isalnum, word)) + '"' for word in words)
        ids = "SELECT rowid FROM search WHERE search MATCH ? ORDER BY rowid LIMIT ?"
        return self._names(f"id IN ({ids}) ORDER BY id", query + suffix, limit) if words else []

    def _find_exact(self, text: str) -> tuple[Term, ...]:
        wanted = spelling.plain(text)
        names = self.keyed(spelling.key(text))
        return tuple(dict.fromkeys(n.term for n in names if spelling.plain(n.text) == wanted))

    def _names(self, condition: str, *arguments: str | int) -> list[Name]:
        query = f"SELECT text, term, degree, role FROM entries WHERE {condition}"
        rows = self._rows(query, *arguments)
        return [
            Name(text, self._term(term), degree, ROLES[role]) for text, term, degree, role in rows
        ]

    def _rows(self, query: str, *arguments: str | int) -> list[Any]:
        try:
            return self._connection().execute(query, arguments).fetchall()
        except sqlite3.Error as error:
            raise InputError(
                f"cannot read the name index {self._path}: {error}.\nImport the graph again."
            ) from error

    def _connection(self) -> _Connection:
        held: _Connection | None = getattr(self._local, "connection", None)
        if held is not None:
            if held.process == os.getpid():
                return held
            self._inherited.append(held)  # SQLite forbids closing a connection after a fork
        uri = f"{self._path.as_uri()}?mode=ro&immutable=1"
        opened = sqlite3.connect(uri, uri=True, check_same_thread=False, factory=_Connection)
        opened.process = os.getpid()
        if opened.execute("PRAGMA user_version").fetchone()[0] != FORMAT:
            raise sqlite3.DatabaseError("it has another format")
        opened.execute(f"PRAGMA mmap_size = {1 << 30}")
        self._local.connection = opened
        return opened


class _Connection(sqlite3.Connection):
    """A connection that knows its process, and closes when its thread or its index ends."""

    process: int

    def __del__(self) -> None:
        with suppress(sqlite3.ProgrammingError):  # it never opened
            self.close()
