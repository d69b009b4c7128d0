"""Which words came with which relations and kinds of step, in a model's training questions."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from urllib.parse import unquote

from hoptrail.english.words import singulars
from hoptrail.graph.protocol import Order
from hoptrail.graph.terms import Hop, Term
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.steps import During, Follow, Keep, Plan, Reduce, Start, Step, Top, ValueOf

# For each word, how many questions had it: `SOLVED`, `UNSOLVED`, and with each part of a plan.
# The word `ANY_WORD` stands for every question.
WordUsage = dict[str, dict[str, int]]

ANY_WORD, SOLVED, UNSOLVED = "", "", "?"
STEP_PREFIX = "#"  # begins a part that is a kind of step, and not a relation

# Scripts that do not put spaces round their words are left out.
WORD = re.compile(r"[^\W_\u0e00-\u109f\u1780-\u17ff\u2e80-\u9fff\uac00-\ud7af]+")


@lru_cache(1 << 11)
def stem(word: str) -> str:
    """In lower case, and without what looks like a plural's ending."""
    word = word.casefold()
    return next(iter(singulars(word)), word)


def stems(text: str) -> set[str]:
    """Of its words."""
    return set(map(stem, WORD.findall(text)))


def part_name(relation: str) -> str:
    """The end of its id, which stays the same when a graph is exported or moves to a server."""
    return re.split(r"[/#:?]", unquote(relation).rstrip("/#:?"))[-1] or "/"


def hops_of(plan: Plan) -> Iterator[Hop]:
    """Every hop of a plan's steps and side paths."""
    for step in plan:
        match step:
            case Follow(hop):
                yield hop
            case Keep(path) | Reduce(_, path) | Top(Order(path)):
                yield from path
            case During(begin, end):
                yield from filter(None, (begin, end))


def plan_parts(grammar: Grammar, plan: Plan) -> set[str]:
    """The relations that a plan uses, by `part_name`, and its kinds of step."""
    parts = {part_name(grammar.canonical(hop).relation) for hop in hops_of(plan)}
    return parts | {STEP_PREFIX + kind for kind in map(_kind, plan) if kind}


def _kind(step: Step) -> str | None:
    match step:
        case Follow(hop) if hop.repeat:
            return "repeat"
        case Keep(_, "<" | "<=" | ">" | ">=") | During():
            return "compare"
        case Keep(_, "!=" | "has not"):
            return "not"
        case Top() | Reduce("minimum" | "maximum"):
            return "rank"
    return step.reduction if isinstance(step, Reduce) else None


def named_terms(plan: Plan) -> Iterator[Term]:
    """The entities, values and types that a plan names. One stands for its namesakes."""
    for step in plan:
        named = step.terms if isinstance(step, Start) else getattr(step, "operand", None)
        named = named.terms if isinstance(named, ValueOf) else named
        yield from named[:1] if isinstance(named, tuple) and not hasattr(named, "kind") else ()


def tally(usage: WordUsage, words: Collection[str], parts: Collection[str] | None) -> None:
    """Count one question, by its stems. Its parts are None if no plan solved it."""
    for word in (ANY_WORD, *sorted(words)):
        counts = usage.setdefault(word, {})
        for part in (UNSOLVED,) if parts is None else (SOLVED, *sorted(parts)):
            counts[part] = counts.get(part, 0) + 1
