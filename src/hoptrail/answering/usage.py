"""Which words came with which relations and kinds of step, in a model's training questions."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from functools import lru_cache

from hoptrail.graph.terms import Term
from hoptrail.linking.english import singulars
from hoptrail.plans.grammar import Grammar
from hoptrail.plans.steps import During, Follow, Keep, Plan, Reduce, Start, Top, ValueOf

# For each word, how many questions had it: `SOLVED`, `UNSOLVED`, and with each part of a plan.
# The word `ANY` stands for every question.
Usage = dict[str, dict[str, int]]

ANY, SOLVED, UNSOLVED = "", "", "?"
KIND = "#"  # begins a part that is a kind of step, and not a relation

# Scripts that do not put spaces round their words are left out.
WORD = re.compile(r"[^\W_\u0e00-\u109f\u1780-\u17ff\u2e80-\u9fff\uac00-\ud7af]+")


@lru_cache(1 << 14)
def stem(word: str) -> str:
    """In lower case, and without what looks like a plural's ending."""
    word = word.casefold()
    return next(iter(singulars(word)), word)


def stems(text: str) -> set[str]:
    """Of its words."""
    return set(map(stem, WORD.findall(text)))


def parts_of(grammar: Grammar, plan: Plan) -> set[str]:
    """The relations that a plan uses, and its kinds of step."""
    parts = set()
    for step in plan:
        match step:
            case Follow(hop):
                path, kind = (hop,), "repeat" if hop.repeat else ""
            case Keep(path, test):
                kind = "compare" if test[0] in "<>" else "not" if test in ("!=", "has not") else ""
            case During(begin, end):
                path, kind = tuple(filter(None, (begin, end))), "compare"
            case Top(order):
                path, kind = order.path, "rank"
            case Reduce(reduction, path):
                kind = "rank" if reduction in ("minimum", "maximum") else reduction
            case _:
                continue
        parts |= {grammar.plain(hop).relation for hop in path} | {KIND + kind}
    return parts - {KIND}


def named_terms(plan: Plan) -> Iterator[Term]:
    """The entities, values and types that a plan names. One stands for its namesakes."""
    for step in plan:
        named = step.terms if isinstance(step, Start) else getattr(step, "operand", None)
        named = named.terms if isinstance(named, ValueOf) else named
        yield from named[:1] if isinstance(named, tuple) and not hasattr(named, "kind") else ()


def tally(usage: Usage, words: Collection[str], parts: Collection[str] | None) -> None:
    """Count one question, by its stems. Its parts are None if no plan solved it."""
    for word in (ANY, *sorted(words)):
        counts = usage.setdefault(word, {})
        for part in (UNSOLVED,) if parts is None else (SOLVED, *sorted(parts)):
            counts[part] = counts.get(part, 0) + 1
