"""Tell the graph what a search is about to ask, so that a server can be asked it all at once.

The hints are generators, which cost nothing where the graph does not read them.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from hoptrail.graph.protocol import Handle
from hoptrail.graph.terms import Hop, Literal
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.legal.states import State
from hoptrail.plans.mentions import Mention
from hoptrail.plans.steps import Follow, Keep, Step, Top


def sets_to_expand(
    grammar: Grammar, mentions: Sequence[Mention], states: Sequence[State]
) -> Iterator[Handle]:
    """The sets whose hops decide some states' legal steps: see `Grammar.reach` and `ends`."""
    graph = grammar.graph
    yield from (state.sets[-1] for state in states if state.sets)
    for position, mention in enumerate(mentions):
        unspent = [state for state in states if not state.spent >> position & 1]
        if not (unspent and mention.terms) or mention.kind == "type":
            continue
        yield (ends := graph.select(mention.terms))
        if any(state.sets for state in unspent):
            valued = isinstance(mention.terms[0], Literal)
            passed = (hop for hop in graph.hops(ends) if valued or grammar.unnamed(hop) > 0.5)
            yield from (graph.follow(ends, hop) for hop in passed)


def first_moves(steps: Iterable[tuple[State, Step]]) -> Iterator[tuple[Handle, Hop]]:
    """The first hop that each step follows from its state's set."""
    for state, step in steps:
        match step:
            case Follow(hop):
                yield state.sets[-1], hop
            case Keep(path, _, operand) if len(path) > isinstance(operand, tuple):
                yield state.sets[-1], path[0]  # a last hop to given terms is walked back instead
            case Top(order) if order.path:
                yield state.sets[-1], order.path[0]
