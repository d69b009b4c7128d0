"""Find the node that each end of an edge refers to."""

from __future__ import annotations

from collections.abc import Callable

from hoptrail.ingest.files.messages import Origin, quote
from hoptrail.ingest.mapping.rows import count, create
from hoptrail.ingest.staging.database import Staging
from hoptrail.ingest.tables.cells import folded

# Gives the file and the line of an end's `place`.
Locate = Callable[[int], tuple[Origin, int]]

_COMPOSED = "replace(nfc_normalize(text), chr(160), ' ')"


def resolve_ends(staging: Staging, ends: str, index: str | None, locate: Locate) -> str:
    """Match ends to the rows of node tables, by id or else by name, or make them nodes.

    Args:
        staging: Holds the tables.
        ends: A table of each distinct `text`, and the `place` where it first occurs.
        index: A table of every row's `id`, `name` and `node`, if there are any rows.
        locate: For the error.

    Returns:
        A table of `text` and `node`, only for the texts that are not their node's id.

    Raises:
        InputError: A text fits several nodes.
    """
    matches = create(staging, f"SELECT text, text AS node FROM {ends} LIMIT 0")
    unmatched = f"(FROM {ends} ANTI JOIN {matches} USING (text))"
    if index:
        # pandas saves a column of whole numbers as 1.0, 2.0 and so on if it has an empty cell.
        whole = r"if(regexp_full_match(text, '[0-9]+\.0'), text[:-3], NULL)"
        for id in ("text", whole):
            found = f"SELECT DISTINCT text, node FROM {unmatched} JOIN {index} ON id = {id}"
            staging.run(f"INSERT INTO {matches} {found}")
        if count(staging, unmatched):
            spellings = _with_folded(
                staging, f"(SELECT unnest([id, name]) text, node FROM {index})"
            )
            staging.run(
                f"INSERT INTO {matches} SELECT DISTINCT own.text, node "
                f"FROM {_with_folded(staging, unmatched)} AS own JOIN {spellings} USING (folded)"
            )
        _refuse_ambiguous(staging, ends, matches, locate)
    # Texts that differ only invisibly are one node, spelled as the first of them.
    unusual = f"SELECT {_COMPOSED} FROM {ends} WHERE text <> {_COMPOSED}"
    return create(
        staging,
        f"SELECT text, first_value(text) OVER (PARTITION BY {_COMPOSED} ORDER BY place) AS node "
        f"FROM {unmatched} WHERE {_COMPOSED} IN ({unusual}) QUALIFY node <> text "
        f"UNION ALL FROM {matches} WHERE node <> text",
    )


def warn_of_near_duplicates(
    staging: Staging, ends: str, uses: str, renamed: str, locate: Locate
) -> None:
    """Warn of the first two nodes in one role whose ids differ by a slip in typing.

    Args:
        staging: Holds the tables.
        ends: A table of each distinct `text`.
        uses: A query in brackets for each end's `text`, `place` and `role`.
        renamed: From `resolve_ends`.
        locate: For the warning.
    """
    keyed = f"(SELECT text, rtrim(folded, '.') AS key FROM {_with_folded(staging, ends)})"
    shared = create(staging, f"SELECT key FROM {keyed} GROUP BY key HAVING count(*) > 1")
    if not count(staging, shared):
        return
    suspects = (
        f"SELECT role, text, key, min(place) AS place FROM {uses} "
        f"JOIN (FROM {keyed} SEMI JOIN {shared} USING (key)) USING (text) GROUP BY ALL"
    )
    for text, other, place in staging.run(
        "SELECT text, first_value(text) OVER alike, place "
        f"FROM ({suspects}) LEFT JOIN {renamed} USING (text) "
        "WINDOW alike AS (PARTITION BY role, key ORDER BY place) "
        "QUALIFY coalesce(node, text) <> first_value(coalesce(node, text)) OVER alike "
        "ORDER BY place LIMIT 1"
    ):
        origin, line = locate(place)
        origin.warn(
            f"{quote(text)} and {quote(other)} are read as two nodes, as are any others "
            "that differ so little. If they are one, spell them alike.",
            line,
        )


def _refuse_ambiguous(staging: Staging, ends: str, matches: str, locate: Locate) -> None:
    several = f"(SELECT text FROM {matches} GROUP BY text HAVING count(*) > 1)"
    first = (
        f"SELECT text, place FROM {ends} SEMI JOIN {several} USING (text) ORDER BY place LIMIT 1"
    )
    for text, place in staging.run(first):
        nodes = staging.run(f"SELECT node FROM {matches} WHERE text = ? ORDER BY 1 LIMIT 3", text)
        origin, line = locate(place)
        raise origin.error(
            f"{quote(text)} may be any of {', '.join(quote(node) for (node,) in nodes)}",
            "Give each node an id that no other has, and use those here.",
            line,
        )


def _with_folded(staging: Staging, rows: str) -> str:
    """Return some rows with their `text` also `folded`. SQL can fold only what is ASCII."""
    others = create(staging, "SELECT '' AS text, '' AS own LIMIT 0")
    beyond_ascii = f"SELECT DISTINCT text FROM {rows} WHERE strlen(text) > length(text)"
    for batch in staging.batches(beyond_ascii):
        staging.store(others, text=batch[0], own=list(map(folded, batch[0].to_pylist())))
    return (
        "(SELECT * EXCLUDE (own), coalesce(own, lower(text)) AS folded "
        f"FROM {rows} LEFT JOIN {others} USING (text))"
    )
