"""Write a few plain questions about a graph, to show a new user. They need no model."""

from __future__ import annotations

from collections.abc import Iterator

from hoptrail.english.morphology import inflect
from hoptrail.graph.terms import Hop
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.synthesis.suitability import fact_relations, namesakes
from hoptrail.synthesis.wording.lexicon.frames import Frame, frames_of, split_name

_MAX_HOLDERS = 20


def starter_questions(grammar: Grammar) -> Iterator[str]:
    """Yield a question for each relation between named things.

    Args:
        grammar: The graph's.

    Yields:
        Questions about a well connected subject, the most widely held relation first.
    """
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
