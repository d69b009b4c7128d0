"""A model's profile: all that it knows of one graph, apart from its weights."""

import copy
import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

from hoptrail.graph.former_names import (
    columns_by_heading,
    former_schema,
    has_former_names,
    type_aliases,
)
from hoptrail.graph.protocol import Graph
from hoptrail.graph.schema import Schema
from hoptrail.model.calibrator import Calibrator
from hoptrail.model.usage import part_name, with_current_parts
from hoptrail.plans.former_plans import FormerPlans
from hoptrail.plans.legal.space import ExclusionMode
from hoptrail.plans.steps import Plan
from hoptrail.questions.record import Question
from hoptrail.store.embedded import EmbeddedGraph

# Unrelated graphs share the relations of RDF, RDFS and OWL themselves.
_STANDARD = tuple(f"http://www.w3.org/{path}/" for path in ("1999/02", "2000/01", "2002/07"))
_MAX_TYPES = 200
_CHANGES_SHOWN = 3
_RETRAIN = (
    "Its answers here are uncalibrated. For better ones, run\n"
    "  hoptrail train GRAPH --from MODEL --out NEW_MODEL"
)

_log = logging.getLogger("hoptrail")


class StoredExample(NamedTuple):
    """A training question that a profile keeps, for a later run to rehearse.

    Attributes:
        question: With its answers.
        plans: The best that search found, the likeliest meaning first. Empty if it found none.
        f1: Of the first plan's answers, from 0 to 1.
    """

    question: Question
    plans: tuple[Plan, ...]
    f1: float


class SchemaSummary(NamedTuple):
    """What a profile knows its graph by. Each name is a `part_name`, so it survives an export.

    Attributes:
        relations: Without those that give names and types, which most graphs share.
        types: Those with the most instances.
        complete: False where the relations are only those that a model happened to use.
    """

    relations: Sequence[str] = ()
    types: Sequence[str] = ()
    complete: bool = False

    @classmethod
    def of(cls, schema: Schema) -> Self:
        """Summarise a graph's schema.

        Args:
            schema: With or without a description laid over it; hidden relations and types count.
        """
        typing = {*schema.type_relations, *schema.subclass_relations}
        relations = {
            part_name(id)
            for id, relation in schema.relations.items()
            if not (relation.label or id in typing or id.startswith(_STANDARD))
        }
        types = (*schema.types[:_MAX_TYPES], *schema.hidden_types[:_MAX_TYPES])
        return cls(sorted(relations), sorted({part_name(node.id) for node in types}), True)


@dataclass(frozen=True)
class Profile:
    """What a model has learned of one graph. The defaults are those of a model with no profile.

    Attributes:
        schema: Of the graph that it was trained on.
        description: `description_tables` of that graph; None where it was not recorded.
        exclusion: What Follow steps exclude.
        calibrator: The confidence's weights, and the word usage.
        examples: Returns the training questions. Answering does not need them, so they load late.
    """

    schema: SchemaSummary = field(default_factory=SchemaSummary)
    description: Mapping[str, Any] | None = None
    exclusion: ExclusionMode = "back"
    calibrator: Calibrator = field(default_factory=Calibrator)
    examples: Callable[[], Sequence[StoredExample]] = tuple

    @property
    def is_general(self) -> bool:
        """Whether it is a base's, which names no graph and so holds for any."""
        return not (self.schema.relations or self.schema.complete)


def profile_for(profile: Profile | None, graph: Graph, remedy: str = _RETRAIN) -> Profile | None:
    """Return a model's profile if it belongs to the graph, and otherwise warn.

    It also warns where the graph is the profile's own, under another description.

    Args:
        profile: None for weights that came without one.
        graph: The graph that the model is about to be used on.
        remedy: Ends the warning about another graph.

    Returns:
        The profile, in today's ids if version 0.1 made it, or None if it must not be used.
    """
    if profile is None:
        return None
    if _has_former_schema(profile.schema, graph.schema):
        profile = _with_current_names(profile, graph)
    elif difference := schema_difference(profile.schema, graph.schema):
        message = "The model was trained on another graph (%s), so its profile is not used.\n%s"
        _log.warning(message, difference, remedy)
        return None
    if profile.description is not None:
        _compare_descriptions(profile.description, description_tables(graph))
    return profile


def graph_as_trained(profile: Profile | None, graph: Graph) -> Graph:
    """Return a graph with the statistics that a model's weights were trained on.

    Args:
        profile: As it was saved. Only one of version 0.1, for the same tables, changes anything.
        graph: The graph that the model is about to answer on. It is left as it is.
    """
    is_former = profile is not None and _has_former_schema(profile.schema, graph.schema)
    if not (is_former and isinstance(graph, EmbeddedGraph)):
        return graph
    view = copy.copy(graph)
    view.schema = former_schema(graph.schema)
    return view


def schema_difference(known: SchemaSummary, schema: Schema) -> str | None:
    """Say why a schema is not that of a profile's graph. No other code compares the two.

    They are one graph if most of the relations in the two lists are in both, and they have a type
    in common or one has no types. So a graph may gain and lose facts, relations and types.

    Args:
        known: The profile's. If it is incomplete, over half of the shorter list must be shared.
        schema: The graph's.

    Returns:
        The reason, or None for the same graph.
    """
    if known.complete:
        relations, types, _ = SchemaSummary.of(schema)
        size = (len(known.relations) + len(relations)) / 2
    else:
        relations, types = [*map(part_name, schema.relations)], ()
        size = min(len(known.relations), len(relations))
    return _difference(known, relations, types, size)


def _difference(
    known: SchemaSummary, relations: Sequence[str], types: Sequence[str], size: float
) -> str | None:
    shared = len(set(known.relations).intersection(relations))
    if size and shared <= size / 2:
        return f"{shared} of its {len(known.relations)} relations are among these {len(relations)}"
    if known.types and types and set(known.types).isdisjoint(types):
        return "none of its types is here"
    return None


def _has_former_schema(known: SchemaSummary, schema: Schema) -> bool:
    """Return whether a profile is of these tables, under the names that version 0.1 gave them."""
    if not (known.relations and has_former_names(schema.mapping)):
        return False
    headings = {*map(part_name, columns_by_heading(schema.mapping))}
    relations = sorted(headings.union(map(part_name, schema.type_relations)))
    sizes = len(known.relations), len(relations)
    size = sum(sizes) / 2 if known.complete else min(sizes)
    return not _difference(known, relations, [*map(part_name, type_aliases(schema.mapping))], size)


def _with_current_names(profile: Profile, graph: Graph) -> Profile:
    """Return such a profile with today's names in its word usage and its examples' plans."""

    def examples() -> list[StoredExample]:
        rewrite = FormerPlans(graph).current
        return [
            # Without its best plan, an example's others would be taken for the best.
            example._replace(plans=(*filter(None, plans),) if plans and plans[0] else ())
            for example in profile.examples()
            for plans in [list(map(rewrite, example.plans))]
        ]

    usage = with_current_parts(profile.calibrator.usage, graph.schema)
    return replace(
        profile,
        schema=SchemaSummary.of(graph.schema),
        calibrator=replace(profile.calibrator, usage=usage),
        examples=examples,
    )


def description_tables(graph: Graph) -> dict[str, Any]:
    """Return what a graph's description says of its names, types and relations.

    Args:
        graph: An opened graph, with a description or without.

    Returns:
        The tables as JSON, without those that only say how to reach the data.
    """
    description = getattr(graph, "description", None)
    tables = description.explicit_tables() if description else {}
    return {name: keys for name, keys in tables.items() if name not in ("read", "endpoint")}


def _compare_descriptions(trained: Mapping[str, Any], given: Mapping[str, Any]) -> None:
    changes = [
        f"{table}.{key}"
        for table in sorted({*trained, *given})
        for key in sorted({*trained.get(table, ()), *given.get(table, ())})
        if trained.get(table, {}).get(key) != given.get(table, {}).get(key)
    ]
    if not changes:
        return
    shown = ", ".join(changes[:_CHANGES_SHOWN]) + ", ..." * (len(changes) > _CHANGES_SHOWN)
    how = "with another description" if given else "with a description, and this graph has none"
    remedy = "Give its own with --description, or train it again with --from."
    if not trained:
        how, remedy = "without this description", "To teach it those words, train it with --from."
    _log.warning("The model was trained %s: see %s.\n%s", how, shown, remedy)
