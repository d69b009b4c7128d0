"""Short spellings for the terms and hops of the `towns` graph."""

from hoptrail.graph.terms import Hop, Node
from hoptrail.plans.execution import execute

BASE = "http://example.org/"


def nodes(*names):
    return tuple(Node(BASE + name) for name in names)


def hop(name, direction="forward", repeat=False):
    return Hop(BASE + name, direction, repeat)


def short(term):
    return term.id.removeprefix(BASE) if isinstance(term, Node) else term.text


def answers(graph, plan):
    result = execute(graph, plan)
    if result.members is None:
        return result.value
    return {short(term) for term in graph.members(result.members, 99).items}
