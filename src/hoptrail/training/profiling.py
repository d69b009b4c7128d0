"""Count the words of training questions, so that a model can tell when it meets a strange one."""

from __future__ import annotations

from collections.abc import Iterable

from hoptrail.graph.terms import Node
from hoptrail.model.usage import WordUsage, named_terms, plan_parts, stems, tally
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.steps import Plan
from hoptrail.questions.record import Question


def count_words(
    usage: WordUsage,
    grammar: Grammar,
    question: Question,
    plan: Plan | None,
    noise: Iterable[str] = (),
) -> None:
    """Names are left out, and so is `noise`. The plan is None where none solved the question."""
    graph = grammar.graph
    named = [term for term in named_terms(plan or ()) if term not in graph.schema.types]
    named += [topic for topic in question.topics if isinstance(topic, Node)]
    names = [*(graph.name(term) or "" for term in named), *map(str, question.topics), *noise]
    words = {word for word in stems(question.text) - stems(" ".join(names)) if word.isalpha()}
    tally(usage, words, plan_parts(grammar, plan) if plan else None)


def merged(*usages: WordUsage) -> WordUsage:
    """Their counts, added up."""
    total: WordUsage = {}
    for usage in usages:
        for word, counts in usage.items():
            own = total.setdefault(word, {})
            own |= {part: own.get(part, 0) + count for part, count in counts.items()}
    return total
