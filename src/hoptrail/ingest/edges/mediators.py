"""The unnamed nodes that hold edges' own properties.

An edge of relation `R` with properties is stored twice: directly, and as `start -R.details->
mediator -R.target-> end`, with each property `p` on the mediator as `R.p`.
"""

from __future__ import annotations

from hoptrail.ingest.facts import Facts
from hoptrail.ingest.mapping.rows import constant, create
from hoptrail.ingest.staging.database import Staging

TARGET_RELATION = "relation || '.target'"


def stage_mediators(staging: Staging, edges: str, nodes: int) -> str:
    """Give each of some edges its mediator.

    Args:
        staging: Holds the edges.
        edges: A query with the columns `subject`, `relation`, `object` and `place`, their order.
        nodes: How many nodes come before the first mediator. The id of a parallel edge's mediator
            ends in the number of all that come before it.

    Returns:
        A staged table of the query's columns and `mediator`.
    """
    stem = "'_:' || subject || '.' || relation || '.' || object"
    ordered = create(staging, f"SELECT *, {stem} AS stem FROM ({edges}) ORDER BY place")
    parallel = f"SELECT stem, min(rowid) AS first FROM {ordered} GROUP BY stem HAVING count(*) > 1"
    return create(
        staging,
        "SELECT own.* EXCLUDE (stem), "
        f"if(own.rowid > first, stem || '.' || (own.rowid + {nodes}), stem) AS mediator "
        f"FROM {ordered} AS own LEFT JOIN ({parallel}) USING (stem)",
    )


def detail_relation(name: str) -> str:
    """Return SQL for the relation from a mediator to a property, by its edge's `relation`.

    Args:
        name: The property's.
    """
    return "relation || " + constant(f".{name}{' value' if name in ('details', 'target') else ''}")


def write_mediators(staging: Staging, mediators: str, facts: Facts, linking: str = "true") -> None:
    """Add the edges to and from some mediators.

    Args:
        staging: Holds them.
        mediators: From `stage_mediators`.
        facts: Takes the edges.
        linking: An SQL condition for those whose object is a node. The caller adds any literals.
    """
    write_edges(
        staging, f"SELECT subject, relation || '.details', mediator FROM {mediators}", facts
    )
    targets = f"SELECT mediator, {TARGET_RELATION}, object FROM {mediators} WHERE {linking}"
    write_edges(staging, targets, facts)


def write_edges(staging: Staging, edges: str, facts: Facts) -> None:
    """Add edges between nodes.

    Args:
        staging: Runs the query.
        edges: A query for their subjects, relations and objects, in that order.
        facts: Takes them.
    """
    for batch in staging.batches(edges):
        facts.add_triples(batch[0], batch[1], batch[2])
