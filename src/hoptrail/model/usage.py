"""Word usage: which words came with which relations and kinds of step, in training questions."""

import re
from collections.abc import Iterable, Iterator
from typing import assert_never
from urllib.parse import unquote

from hoptrail.english.inflection import stem
from hoptrail.graph.former_names import columns_by_heading
from hoptrail.graph.schema import Schema
from hoptrail.graph.terms import Node, Term
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.steps import (
    Column,
    Combine,
    During,
    Either,
    Everything,
    Follow,
    Group,
    Keep,
    KeepIf,
    Match,
    Plan,
    Reduce,
    Sort,
    Start,
    Step,
    Stop,
    Top,
    TopBy,
)
from hoptrail.plans.tables.expressions import (
    Aggregate,
    Arithmetic,
    DatePart,
    Expression,
    PlanValue,
    parts_of,
)
from hoptrail.questions.record import Question

# For each word's stem, how many questions had it: `SOLVED`, `UNSOLVED`, and with each part of a
# plan. The word `ANY_WORD` stands for every question. Models store these keys.
WordUsage = dict[str, dict[str, int]]

ANY_WORD, SOLVED, UNSOLVED = "", "", "?"
STEP_PREFIX = "#"  # begins a part that is a kind of step, and not a relation

_FUNCTION_PARTS = {"occurrences": "count", "minimum": "rank", "maximum": "rank"}

# Scripts that do not put spaces round their words are left out.
WORD = re.compile(r"[^\W_\u0e00-\u109f\u1780-\u17ff\u2e80-\u9fff\uac00-\ud7af]+")


def stems(text: str) -> set[str]:
    """Return the stems of a text's words.

    Args:
        text: A question or a name, in any case.

    Returns:
        Each word in lower case, without a plural's ending.
    """
    return set(map(stem, WORD.findall(text)))


def part_name(id: str) -> str:
    """Return the name under which a profile knows a relation or a type.

    Args:
        id: Its name or IRI in the graph.

    Returns:
        The id's last segment, which stays the same when a graph is exported or moves to a server.
    """
    return re.split(r"[/#:?]", unquote(id).rstrip("/#:?"))[-1] or "/"


def with_current_parts(usage: WordUsage, schema: Schema) -> WordUsage:
    """Return word usage in which each bare heading's counts go to every column of that heading.

    Args:
        usage: Counted on the graph that version 0.1 made of some tables.
        schema: Of the graph that those tables make now.
    """
    parts = {
        part_name(heading): [part_name(c.relation) for c in own if c.relation in schema.relations]
        for heading, own in columns_by_heading(schema.mapping).items()
    }
    renamed: WordUsage = {word: {} for word in usage}
    for word, counts in usage.items():
        for former, count in counts.items():
            for part in parts.get(former) or [former]:
                # A question through a junction table counted for both of its columns.
                renamed[word][part] = max(count, renamed[word].get(part, 0))
    return renamed


def plan_parts(grammar: Grammar, plan: Plan) -> set[str]:
    """Return the parts of a plan that words are counted against.

    Args:
        grammar: Makes a relation and its inverse one part.
        plan: A finished plan.

    Returns:
        Its relations by `part_name`, and its kinds of step after `STEP_PREFIX`.
    """
    parts = {part_name(grammar.canonical(hop).relation) for step in plan for hop in step.hops}
    return parts | {STEP_PREFIX + kind for step in plan for kind in _step_parts(step)}


def _step_parts(step: Step) -> list[str]:
    """Name what a step needs words of its own for in a question, such as "how many" or "not"."""
    match step:
        case Follow(hop) if hop.repeat:
            return ["repeat"]
        case Keep(_, "<" | "<=" | ">" | ">=") | During():
            return ["compare"]
        case Keep(_, "!=" | "has not"):
            return ["not"]
        case Top() | Reduce("minimum" | "maximum"):
            return ["rank"]
        case Reduce(reduction):
            return [reduction]
        case Match(_, _, _, negated):
            return ["text", *["not"] * negated]
        case KeepIf(left, _, right):
            return ["compare", *_expression_parts(left), *_expression_parts(right)]
        case Either(condition):
            return ["or", *_step_parts(condition)]
        case Combine(operation, other):
            own = "not" if operation == "all but" else operation
            return [own, *(part for inner in other for part in _step_parts(inner))]
        case TopBy(expression):
            return ["rank", *_expression_parts(expression)]
        case Sort(expression):
            return ["sort", *_expression_parts(expression)]
        case Column(expression):
            return ["column", *_expression_parts(expression)]
        case Group(_, unit):
            return ["group", *["date part"] * bool(unit)]
        case Everything():
            return ["everything"]
        case Start() | Follow() | Keep() | Stop():
            return []
        case _:
            assert_never(step)


def _expression_parts(expression: Expression) -> Iterator[str]:
    for part in parts_of(expression):
        if isinstance(part, Aggregate):
            yield _FUNCTION_PARTS.get(part.function, part.function)
        elif isinstance(part, Arithmetic | DatePart):
            yield "arithmetic" if isinstance(part, Arithmetic) else "date part"
        elif isinstance(part, PlanValue):
            yield from (name for step in part.plan for name in _step_parts(step))


def named_terms(plan: Plan) -> Iterator[Term]:
    """Yield the entities, values and types that a plan names.

    Args:
        plan: Finished or not.

    Yields:
        At most one term a step, which stands for its namesakes.
    """
    for step in plan:
        yield from step.named_terms[:1]


def count_words(
    usage: WordUsage,
    grammar: Grammar,
    question: Question,
    plan: Plan | None,
    noise: Iterable[str] = (),
) -> None:
    """Add one training question to the counts, leaving out the names in it.

    Args:
        usage: Changed in place.
        grammar: Of the graph that the question is about.
        question: Its text is counted.
        plan: The plan that solved it, or None if none did.
        noise: Words that were put into a synthetic question at random, and are left out too.
    """
    graph = grammar.graph
    named = [term for term in named_terms(plan or ()) if term not in graph.schema.types]
    named += [topic for topic in question.topics if isinstance(topic, Node)]
    names = [*(graph.name(term) or "" for term in named), *map(str, question.topics), *noise]
    words = filter(str.isalpha, stems(question.text) - stems(" ".join(names)))
    parts = (SOLVED, *sorted(plan_parts(grammar, plan))) if plan else (UNSOLVED,)
    for word in (ANY_WORD, *sorted(words)):
        counts = usage.setdefault(word, {})
        for part in parts:
            counts[part] = counts.get(part, 0) + 1
