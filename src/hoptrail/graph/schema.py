"""What a graph's relations are like, measured once at import."""

from __future__ import annotations

from dataclasses import dataclass

from hoptrail.graph.terms import Hop, Node, ValueKind


@dataclass(frozen=True, slots=True)
class Relation:
    """A relation and the statistics that decide which steps it may take part in.

    Attributes:
        id: Its name or full IRI in the source.
        words: How it reads, such as "directed by" or "people person place of birth".
        triples: How many triples use it.
        sources: Its distinct subjects.
        targets: Its distinct objects.
        literal: The share of its triples whose object is a literal.
        unnamed_sources: The share of its distinct subjects that have no name.
        unnamed_targets: The share of its distinct objects that are nodes without a name.
        chained: The share of its distinct objects that are also its subjects.
        mutual: The share of its triples whose mirror image is stored too.
        same_type: Its subjects and its objects have the same most common type.
        kind: The most common kind of its parsed values, if it has any.
        median: The median of its values of that kind.
        native: Every parsed value already has an XSD type that SPARQL compares as we do.
        label: It gives nodes their names or aliases.
        inverse: Another relation that holds mostly the same pairs, the other way round.
    """

    id: str
    words: str
    triples: int
    sources: int
    targets: int
    literal: float
    unnamed_sources: float
    unnamed_targets: float
    chained: float
    mutual: float
    same_type: bool
    kind: ValueKind | None
    median: float | None
    native: bool
    label: bool
    inverse: str | None

    def unnamed(self, hop: Hop) -> float:
        """The share of a hop's targets that are nodes without a name, such as mediators."""
        return self.unnamed_sources if hop.direction == "backward" else self.unnamed_targets


@dataclass(frozen=True)
class Schema:
    """A graph's relations, types and counts.

    Attributes:
        relations: By id, in the order of their ids.
        type_relations: The relations that give a node its type.
        subclass_relations: The relations from a type to a broader one.
        types: The nodes that are types, those with the most instances first.
        day_first: The graph's dates read 03/04 as the 3rd of April; None where it has no such date.
        iris: Ids are IRIs already, as in RDF sources. Otherwise `graph.iris` maps them.
    """

    relations: dict[str, Relation]
    type_relations: tuple[str, ...]
    subclass_relations: tuple[str, ...]
    types: tuple[Node, ...]
    day_first: bool | None
    iris: bool
    triples: int
    nodes: int
