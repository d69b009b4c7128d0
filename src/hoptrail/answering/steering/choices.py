"""Ask back: the names and readings that were a close call, each with its plan."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from hoptrail.answering import hints
from hoptrail.answering.answer import Answer, Json
from hoptrail.answering.ranking import Candidate
from hoptrail.answering.steering.editing import later_steps
from hoptrail.answering.steering.values import value_of, with_value
from hoptrail.answering.steering.walking import walk
from hoptrail.graph import spelling
from hoptrail.graph.terms import Node, Term
from hoptrail.linking.scoring import EITHER, MatchFeatures
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.plans.legal.states import State
from hoptrail.plans.mentions import Mention, Span
from hoptrail.plans.phrasing.steps import Phrasing
from hoptrail.plans.records import steps_to_json
from hoptrail.plans.steps import EndStep, Keep, LayoutStep, Start

_NAMES, _TRIED, _SEARCHED, _READINGS = 10, 12, 1, 4
_CLOSE, _CLOSE_NAME = 0.3, 0.05  # of the best candidate's probability

_Complete = Callable[[State], State]


def close_calls(
    answer: Answer, space: PlanSpace, candidates: Sequence[Candidate], complete: _Complete | None
) -> Iterator[Json]:
    """Yield the items of `Answer.choices`: names, by mention, and then readings.

    Args:
        answer: That of the best candidate, with its status.
        space: The question's plans and mentions.
        candidates: Ranked, the best first.
        complete: Finishes a plan from a name that the best plan does not suit.
    """
    best = candidates[0].state
    doubted, offered = answer.status != "answered" or best.is_empty, {best.plan}
    for at, legal_step in enumerate(best.steps_taken()):
        mention = space.mentions[legal_step.mention] if legal_step.mention >= 0 else None
        if not (mention and mention.kind in ("entity", "value") and mention.span):
            continue
        if (
            MatchFeatures(*mention.match).group == EITHER
            or value_of(best.plan[at]) != mention.terms
        ):
            continue
        plans = dict(_other_names(space, candidates, at, mention, complete if doubted else None))
        if plans:
            plans = dict(list(({mention.terms: best} | plans).items())[:_NAMES])
            offered.update(state.plan for state in plans.values())
            yield from _name_choices(space, mention, plans)
    for mention, plans in _unused_names(space, candidates, answer.unexplained):
        offered.update(state.plan for state in plans.values())
        yield from _name_choices(space, mention, plans, used=False)
    close = [c for c in candidates[1:] if c.probability >= _CLOSE * candidates[0].probability]
    others = [c.state for c in close if c.state.plan not in offered]
    if others and answer.status != "no_answer":
        yield from _reading_choices(space, [best, *others][:_READINGS])


def _other_names(
    space: PlanSpace,
    candidates: Sequence[Candidate],
    at: int,
    mention: Mention,
    complete: _Complete | None,
) -> Iterator[tuple[tuple[Term, ...], State]]:
    """Yield what else a mention may mean, with the plan for that meaning.

    `complete` is given only where the answer is in doubt. Each use of it costs a whole search.
    """
    best, least = candidates[0].state, 0 if complete else _CLOSE_NAME * candidates[0].probability

    def substituted(terms: tuple[Term, ...]) -> State:
        step = with_value(best.plan[at], terms)
        return walk(space, (step, *later_steps(best.plan, at, True, step)), best.earlier(at))

    rivals = [m for m in space.mentions if m.span == mention.span and m.kind in ("entity", "value")]
    namesakes = max((m.terms for m in rivals if mention.terms[0] in m.terms), key=len)
    if mention.kind == "entity" and len(namesakes) > 1:
        alone = [(term,) for term in namesakes[:_NAMES] if (term,) != mention.terms]
        yield from ((terms, substituted(terms)) for terms in alone)
    if mention.topics:
        return
    others = [m.terms for m in rivals if not set(m.terms) & set(namesakes)]
    used: dict[tuple[Term, ...], State] = {}
    for candidate in (c for c in candidates[1:] if c.probability >= least):
        for terms in (m.terms for m in space.used(candidate.state) if m.span == mention.span):
            used.setdefault(terms, candidate.state)
    yield from ((terms, used[terms]) for terms in others if terms in used)
    reread = hints.how_read(mention)
    if not (reread or complete):
        return
    others += _alike(space, mention, reread == "respelled") if reread else []
    searches = _SEARCHED * (complete is not None and isinstance(best.plan[at], Start))
    for terms in [x for x in dict.fromkeys(others) if x not in used and x[0] not in namesakes][
        :_TRIED
    ]:
        state = substituted(terms)
        if state.is_empty and complete and searches and terms in (m.terms for m in rivals):
            searches, state = searches - 1, complete(walk(space, (Start(terms),)))
        if not state.is_empty:
            yield terms, state


def _unused_names(
    space: PlanSpace, candidates: Sequence[Candidate], unexplained: Sequence[str]
) -> Iterator[tuple[Mention, dict[tuple[Term, ...], State]]]:
    """Yield each name that the best plan leaves out, with a plan that uses each of its meanings.

    That is a candidate with the other names too, or else the best plan with one more condition.
    One that has a result comes first.
    """
    best = candidates[0].state
    by_span: dict[Span, list[tuple[int, Mention]]] = {}
    for position, mention in best.unspent(space.mentions):
        if mention.kind in ("entity", "value") and mention.span and mention.text in unexplained:
            by_span.setdefault(mention.span, []).append((position, mention))
    at = next(n for n, step in enumerate(best.plan) if isinstance(step, LayoutStep | EndStep))
    legal = space.legal_steps(best.earlier(at)) if by_span else []

    def plans_with(position: int, mention: Mention) -> Iterator[State]:
        needed = {mention, *(m for m in space.used(best) if m.kind != "type")}
        yield from (c.state for c in candidates if needed.issubset(space.used(c.state)))
        tests = (x.step for x in legal if x.mention == position and isinstance(x.step, Keep))
        for step in sorted((x for x in tests if x.test == "="), key=lambda x: len(x.path)):
            yield walk(space, (step, *best.plan[at:]), best.earlier(at))

    for mentions in by_span.values():
        plans = {}
        for position, mention in mentions[:_NAMES]:
            if found := list(islice(plans_with(position, mention), _TRIED)):
                plans[mention.terms] = min(found, key=lambda state: state.is_empty)
        if plans:
            yield mentions[0][1], plans


def _alike(space: PlanSpace, mention: Mention, respelled: bool) -> list[tuple[Term, ...]]:
    """Return the terms whose names hold a mention's words, or are spelled much like them."""
    graph, words = space.graph, spelling.words(mention.text)
    if respelled:
        return [(Node(node["id"]),) for node in hints.near_names(graph, words)]
    names = graph.names.containing(words, _TRIED) if words else []
    return [(name.term,) for name in names if type(name.term) is type(mention.terms[0])]


def _name_choices(
    space: PlanSpace, mention: Mention, plans: dict[tuple[Term, ...], State], used: bool = True
) -> Iterator[Json]:
    graph, phrases = space.graph, Phrasing(space.grammar).paths
    nodes = [terms[0] for terms in plans if len(terms) == 1 and isinstance(terms[0], Node)]
    described = dict(zip(nodes, hints.descriptions(graph, nodes, phrases), strict=True))
    for terms, state in plans.items():
        first = terms[0]
        several = f"all {len(terms)} of that name" if isinstance(first, Node) else "a value"
        yield {
            "kind": "name",
            "mention": mention.text,
            "label": graph.describe(first) if isinstance(first, Node) else first.text,
            "description": described[first] if len(terms) == 1 and first in described else several,
            "taken": used and terms == mention.terms,
            "steps": steps_to_json(state.plan),
        }


def _reading_choices(space: PlanSpace, states: Sequence[State]) -> Iterator[Json]:
    """Yield each reading, described by the steps that not all of them have."""
    phrasing = Phrasing(space.grammar)
    lines = [phrasing.lines(state.plan) for state in states]
    shared = set(lines[0]).intersection(*lines)
    for state, own in zip(states, lines, strict=True):
        yield {
            "kind": "reading",
            "mention": None,
            "label": phrasing.label(state.plan),
            "description": "; ".join(x for x in own if x not in shared) or "with no further step",
            "taken": state is states[0],
            "steps": steps_to_json(state.plan),
        }
