"""A graph's relations and types, with the statistics that were measured at import."""

from __future__ import annotations

from dataclasses import dataclass, field

from hoptrail.graph.sources import SourceDatabase, SourcePropertyGraph
from hoptrail.graph.table_mapping import TableMapping
from hoptrail.graph.terms import Hop, Node, ValueKind

_LEAST_CHAINED = 0.1
_MANY_RELATIONS = 200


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
        synonyms: Other ways to say it. This and the marks below come from a description.
        symmetric: It holds both ways, whichever way a triple is stored.
        hierarchy: It may be followed repeatedly.
        hidden: It is noise, or belongs to an embedded ontology. No step may be offered for it,
            and `Graph.hops`, `cooccurring` and `common_values` leave it out. It can be followed.
        long_numbers: Some of its numbers have more digits than a double holds.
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
    synonyms: tuple[str, ...] = ()
    symmetric: bool = False
    hierarchy: bool = False
    hidden: bool = False
    long_numbers: bool = False

    @property
    def links_similar_nodes(self) -> bool:
        """Whether the same node may well be its subject and its object, as with "parent of"."""
        return self.same_type or self.chained >= _LEAST_CHAINED

    @property
    def is_categorical(self) -> bool:
        """Whether many terms share each of its objects, as they share a gender or a genre."""
        shared = self.triples >= 2 * self.targets and self.unnamed_targets < 0.5
        return shared and not (self.label or self.kind)

    def unnamed(self, hop: Hop) -> float:
        """Return the share of a hop's targets that are nodes without a name, such as mediators."""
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
        triples: How many distinct triples it has.
        nodes: How many of its terms are nodes.
        unused_types: The classes of an embedded ontology that nothing in the graph belongs to.
        hidden_types: The types that a description hides. Neither these nor those are in `types`.
        type_words: The names that a description gives types, by id. `Graph.name` prefers them.
        type_synonyms: Their other names, by id. Linking adds both to the name index's.
        ontology_triples: How many of the triples belong to an embedded ontology.
        mapping: How its tables became nodes and links. None where it had none, or where version
            0.1 imported it.
        source: How its one database or property graph holds it. None for any other source, or
            where an earlier version imported it.
    """

    relations: dict[str, Relation]
    type_relations: tuple[str, ...]
    subclass_relations: tuple[str, ...]
    types: tuple[Node, ...]
    day_first: bool | None
    iris: bool
    triples: int
    nodes: int
    unused_types: tuple[Node, ...] = ()
    hidden_types: tuple[Node, ...] = ()
    type_words: dict[str, str] = field(default_factory=dict)
    type_synonyms: dict[str, tuple[str, ...]] = field(default_factory=dict)
    ontology_triples: int = 0
    mapping: TableMapping | None = None
    source: SourceDatabase | SourcePropertyGraph | None = None

    @property
    def long_numbers(self) -> bool:
        """Whether any relation has numbers of more digits than a double holds."""
        return any(relation.long_numbers for relation in self.relations.values())

    @property
    def has_many_relations(self) -> bool:
        """Whether it has over 200, so that search, training and ranking must be more selective."""
        return len(self.relations) > _MANY_RELATIONS

    @property
    def has_durations(self) -> bool:
        """Whether the values of any relation are mostly durations."""
        return any(relation.kind == "duration" for relation in self.relations.values())

    def summed_kind(self, hop: Hop) -> ValueKind:
        """Return the kind of the values that a sum over a hop adds up."""
        relation = self.relations.get(hop.relation)
        return "duration" if relation and relation.kind == "duration" else "number"

    def holds_values(self, relation: str) -> bool:
        """Return whether a relation ends at literals. A foreign key's dangling cells do not count.

        Args:
            relation: Its id.
        """
        share = self.relations[relation].literal
        if 0 < share < 1 and self.mapping:
            return all(link.relation != relation for link in self.mapping.links)
        return share > 0
