"""Find the rows that a foreign key's cells refer to, and add the edges to them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from hoptrail.english.inflection import counted
from hoptrail.graph.table_mapping import MappedLink
from hoptrail.ingest.facts import Facts
from hoptrail.ingest.files.messages import quote
from hoptrail.ingest.keys.decisions import GuessedLink
from hoptrail.ingest.keys.matching import cell_text, comparable, is_missing
from hoptrail.ingest.mapping.rows import Rows, count, create, joined, key_text
from hoptrail.ingest.staging.database import Staging
from hoptrail.ingest.staging.tables import ForeignKey, StagedColumn, StagedTable

# A key to a column whose values repeat links a row to every match, up to this many on average.
MAX_MEAN_MATCHES = 20


@dataclass(eq=False)
class Link:
    """A foreign key, resolved.

    Attributes:
        key: Its columns and its target.
        rows: Those that hold it.
        guess: Why it was guessed, if it was.
        pairs: A staged table with a row for each filled cell or item, and each row that it matches:
            `line`, `subject`, `text` (the cell), `node` (NULL for none), and `found` (that row's
            key, as it is spelled there).
        matched: How many of those have a node.
        dangling: How many have none, apart from spellings of a missing value.
        respelled: How many are spelled unlike the key that they match.
        relation: Its id, once it has one.
    """

    key: ForeignKey
    rows: Rows
    guess: GuessedLink | None
    pairs: str
    matched: int
    dangling: int
    respelled: int
    relation: str = ""

    @property
    def unmatched(self) -> str:
        """What follows FROM in a query for the cells to keep although they match no row."""
        kept = "" if self.rows.table.from_database else f" AND NOT {is_missing('text')}"
        return f"{self.pairs} WHERE node IS NULL{kept}"

    @property
    def spelled_otherwise(self) -> str:
        """What follows FROM in a query for the cells that `respelled` counts."""
        return f"{self.pairs} WHERE {_DIFFERS}"

    def is_loose(self, staging: Staging) -> bool:
        """Return whether it links some cell to a row that spells its key otherwise."""
        differing = f"SELECT 1 FROM {self.pairs} WHERE node IS NOT NULL AND text <> found LIMIT 1"
        return len(self.key.columns) != len(self.key.target_columns) or bool(staging.run(differing))

    def write(self, staging: Staging, facts: Facts) -> None:
        """Add the edges to the rows that were found."""
        query = f"SELECT subject, node FROM {self.pairs} WHERE node IS NOT NULL"
        for batch in staging.batches(query):
            facts.add_rows(batch[0], edges=[(self.relation, batch[1])])

    def warn_of_dangling(self, staging: Staging, target: str, outcome: str) -> None:
        """Warn of the cells that match no row of the table called `target`, if there are any."""
        if self.dangling:
            [(line, text)] = staging.run(
                f"SELECT line, text FROM {self.pairs} WHERE {_DANGLES} ORDER BY line LIMIT 1"
            )
            columns = " and ".join(quote(column.name) for column in self.key.columns)
            self.rows.table.origin.warn(
                f"{columns} links to {target}, but {quote(text)} matches no single row there. "
                f"Such dangling keys, {self.dangling:,} in all, {outcome}.",
                line,
            )

    def record(self, labels: Mapping[StagedTable, str]) -> MappedLink:
        """Return what is stored of it. `labels` has each staged table's name in the import."""
        return MappedLink(
            relation=self.relation,
            table=labels[self.rows.table],
            columns=tuple(column.name for column in self.key.columns),
            target=labels[self.key.target],
            target_columns=tuple(column.name for column in self.key.target_columns),
            source=self.key.source,
            reason=self.guess.reason if self.guess else "",
            alternatives=tuple(labels[t] for t in self.guess.alternatives) if self.guess else (),
            dangling=self.dangling,
        )


_DANGLES = f"node IS NULL AND NOT {is_missing('text')}"
_SAME = "text = found OR text = found || '.0' OR text || '.0' = found"
_DIFFERS = f"node IS NOT NULL AND ({_SAME}) IS NOT true"


def resolve(
    staging: Staging, key: ForeignKey, rows: Rows, target: Rows, guess: GuessedLink | None
) -> Link | None:
    """Match a foreign key's cells with the rows of its target.

    A cell means the rows that spell it alike; or else the one row with the same number; or else,
    unless a database declares the key, the one that differs only in case or spaces, or by its name.

    Returns:
        The link, or None, with a warning, where its cells match too many rows to identify any.
    """
    parts = range(len(key.columns))
    if len(parts) == 1:
        own, text = [rows.items(staging, key.columns[0])], "k0"
        theirs = [
            joined(key.target_columns) if key.target_columns[1:] else key_text(key.target_columns)
        ]
    else:
        own, theirs = list(map(cell_text, key.columns)), list(map(cell_text, key.target_columns))
        text = " || ', ' || ".join(f"k{part}" for part in parts)
    filled = " AND ".join(f"k{part} IS NOT NULL" for part in parts)
    keys = ", ".join(f"k{part}" for part in parts)
    cells = (
        f"(SELECT *, {text} AS text FROM (SELECT line, node AS subject, {_named(own)} "
        f"FROM {rows.sql}) WHERE {filled})"
    )
    targets = (
        f"(SELECT *, {text} AS spelled FROM (SELECT node, {_named(theirs)} FROM {target.sql}))"
    )
    is_key = key.target_columns == key.target.primary_key
    if not is_key and _matches_too_many(staging, cells, targets, keys):
        rows.table.origin.warn(
            f"{quote(key.columns[0].name)} is kept as values and not linked to {key.target.name}, "
            f"where a cell matches over {counted(MAX_MEAN_MATCHES, 'row')} on average."
        )
        return None
    pairs = create(
        staging,
        "SELECT cells.*, node, spelled AS found "
        f"FROM {cells} AS cells LEFT JOIN {targets} USING ({keys})",
    )
    passes = [(targets, _as_number)] if _has_numbers(key) else []
    if key.source != "declared":
        passes.append((targets, comparable))
    if guess and guess.by_name:
        named = f"(SELECT node, name AS k0, {theirs[0]} AS spelled FROM {target.sql})"
        passes.append((named, comparable))
    for candidates, normal in passes:
        if count(staging, f"{pairs} WHERE node IS NULL"):
            pairs = _match_loosely(staging, pairs, candidates, normal, parts)
    [(matched, dangling, respelled)] = staging.run(
        f"SELECT count(node), count(*) FILTER ({_DANGLES}), count(*) FILTER ({_DIFFERS}) "
        f"FROM {pairs}"
    )
    return Link(key, rows, guess, pairs, matched, dangling, respelled)


def _named(cells: Sequence[str]) -> str:
    return ", ".join(f"{cell} AS k{part}" for part, cell in enumerate(cells))


def _matches_too_many(staging: Staging, cells: str, targets: str, keys: str) -> bool:
    sizes = f"(SELECT {keys}, count(*) AS size FROM {targets} GROUP BY ALL)"
    [(mean,)] = staging.run(f"SELECT avg(size) FROM {cells} JOIN {sizes} USING ({keys})")
    return bool(mean and mean > MAX_MEAN_MATCHES)


def _has_numbers(key: ForeignKey) -> bool:
    """Return whether a key may be compared as numbers: "007" is not "7" between two texts."""
    columns: tuple[StagedColumn, ...] = (*key.columns, *key.target_columns)
    return any(column.type == "number" for column in columns)


def _as_number(cell: str) -> str:
    """Return SQL for a number without its padding or needless zeros. Other texts stay."""
    return rf"regexp_replace({cell}, '^ *\+?(-?)0*([0-9]+)(?:(\.[0-9]*[1-9])|\.)?0*? *$', '\1\2\3')"


def _match_loosely(
    staging: Staging,
    pairs: str,
    targets: str,
    normal: Callable[[str], str],
    parts: range,
) -> str:
    """Return `pairs` anew, with the nodes of the cells whose `normal` form fits just one row."""
    forms = [normal(f"k{part}") for part in parts]
    named = ", ".join(f"{form} AS n{part}" for part, form in enumerate(forms))
    normals = ", ".join(f"n{part}" for part in parts)
    wanted = f"(SELECT {named} FROM {pairs} WHERE node IS NULL)"
    single = (
        f"SELECT * FROM (SELECT DISTINCT node AS loose, spelled, {named} FROM {targets}) "
        f"SEMI JOIN {wanted} USING ({normals}) QUALIFY count(*) OVER (PARTITION BY {normals}) = 1"
    )
    equal = " AND ".join(f"{form} = n{part}" for part, form in enumerate(forms))
    matched = create(
        staging,
        f"SELECT * FROM {pairs} WHERE node IS NOT NULL UNION ALL "
        "SELECT cells.* REPLACE (loose AS node, spelled AS found) "
        f"FROM (SELECT * FROM {pairs} WHERE node IS NULL) AS cells LEFT JOIN ({single}) ON {equal}",
    )
    staging.run(f"DROP TABLE {pairs}")
    return matched
