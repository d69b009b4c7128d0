"""A few plain questions about a graph, to show a newcomer. They need no model."""

from __future__ import annotations

from collections.abc import Iterator

from hoptrail.english.morphology import inflect
from hoptrail.graph.terms import Hop
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.synthesis.condition_sampling import ConditionSampler
from hoptrail.synthesis.wording.frames import Frame, frames_of, split_name
from hoptrail.synthesis.wording.vocabulary import is_askable

_HOLDERS = 20


def starter_questions(grammar: Grammar) -> Iterator[str]:
    """One for each relation that named things have, the most widely held first."""
    graph, schema = grammar.graph, grammar.graph.schema
    structural = (*schema.type_relations, *schema.subclass_relations)
    relations = [r for r in schema.relations.values() if is_askable(r) and r.id not in structural]
    for relation in sorted(relations, key=lambda r: -r.sources):
        if max(relation.unnamed_sources, relation.unnamed_targets) > 0.5:
            continue
        holders = graph.holders(Hop(relation.id), _HOLDERS)
        if named := [term for term in holders if len(ConditionSampler(grammar).named(term)) == 1]:
            name = graph.name(max(named, key=graph.degree)) or ""
            yield _question(frames_of(split_name(relation).words)[0], name)


def _question(form: Frame, name: str) -> str:
    """Ask for the objects of a named subject."""
    what = f"What {form.head}" if form.head else "What"
    if form.kind == "role":
        words = [f"What is the {form.words} of", name]
    elif form.kind == "state":
        words = [f"{what} is", name, form.words, form.particle]
    elif form.forward:
        words = [f"{what} does", name, form.words, form.particle]
    else:
        words = [what, inflect(form.words, "VBZ"), form.particle, name]
    return " ".join(filter(None, words)) + "?"
