"""Write a few plain questions about a graph, to show a new user. They need no model."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain, zip_longest

from hoptrail.english.morphology import inflect, with_number
from hoptrail.graph.terms import Hop
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.legal.states import State
from hoptrail.plans.parts.paths import instances_of
from hoptrail.questions.record import TABLE, Question
from hoptrail.synthesis.sampling.attributes import AttributeIndex
from hoptrail.synthesis.suitability import fact_relations, name_relations, namesakes
from hoptrail.synthesis.wording.lexicon.frames import Frame, frames_of, split_name

_MAX_HOLDERS, _MAX_TYPES, _FEW_GROUPS = 20, 8, 10


def starter_questions(grammar: Grammar) -> Iterator[Question]:
    """Yield a question for each relation between named things, and two for tables among the first.

    Args:
        grammar: The graph's.

    Yields:
        Questions about a well connected subject, the most widely held relation first. Those for
        tables have the tag `TABLE`.
    """
    plain = (Question("example", text) for text in _lookups(grammar))
    tables = (Question("example", text, tags=(TABLE,)) for text in _tables(grammar))
    yield from filter(None, chain.from_iterable(zip_longest(plain, tables)))


def _tables(grammar: Grammar) -> Iterator[str]:
    """Yield a count by groups and a list with two columns, of the largest types that suit them."""
    graph, index, names = (
        grammar.graph,
        AttributeIndex(grammar),
        name_relations(grammar.graph.schema),
    )
    counts, lists = [], []
    for type_ in graph.schema.types[:_MAX_TYPES]:
        members = instances_of(graph, graph.select([type_]))
        if not any(map(graph.name, graph.members(members, 1).items)):
            continue
        attributes = index.of(State(sets=(members,)))
        things = with_number((graph.name(type_) or "thing").lower(), True)
        own = {path: graph.schema.relations[path[0].relation] for path in attributes.own}
        headings = {
            path: frame.words
            for path, relation in own.items()
            if path[0].direction == "forward" and relation.id not in names
            if relation.id not in index.identifiers
            if (frame := frames_of(split_name(relation).words)[0]).names_target
        }
        if keys := [path for path in attributes.keys if path in headings and not own[path].kind]:
            key = headings[min(keys, key=lambda path: abs(own[path].targets - _FEW_GROUPS))]
            counts.append(f"How many {things} are there for each {key}?")
        if len(headings) > 1:
            lists.append(f"List the {things} with their {' and '.join([*headings.values()][:2])}.")
    yield from counts[:1] + lists[:1]


def _lookups(grammar: Grammar) -> Iterator[str]:
    graph = grammar.graph
    for relation in sorted(fact_relations(graph.schema), key=lambda r: -r.sources):
        if max(relation.unnamed_sources, relation.unnamed_targets) > 0.5:
            continue
        holders = graph.holders(Hop(relation.id), _MAX_HOLDERS)
        if named := [term for term in holders if len(namesakes(graph, term)) == 1]:
            name = graph.name(max(named, key=graph.degree)) or ""
            yield _question(frames_of(split_name(relation).words)[0], name)


def _question(frame: Frame, name: str) -> str:
    """Return a question for the objects of a named subject."""
    what = f"What {frame.head}" if frame.head else "What"
    if frame.kind == "role":
        words = [f"What is the {frame.words} of", name]
    elif frame.kind == "state":
        words = [f"{what} is", name, frame.words, frame.particle]
    elif frame.forward:
        words = [f"{what} does", name, frame.words, frame.particle]
    else:
        words = [what, inflect(frame.words, "VBZ"), frame.particle, name]
    return " ".join(filter(None, words)) + "?"
