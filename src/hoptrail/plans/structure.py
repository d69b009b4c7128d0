"""A plan's structure: the plan without its entities, values and exclusions."""

from hoptrail.graph.protocol import Graph
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.steps import Plan, Stop
from hoptrail.plans.wording import word_plan


def structure(grammar: Grammar, plan: Plan) -> str:
    """Return a key that is equal for plans of one structure, such as `start | follow →born_in`.

    Args:
        grammar: Knows which relations are stored both ways. Such a pair counts as one relation.
        plan: Its Stop is left out.
    """
    steps = (step for step in plan if not isinstance(step, Stop))
    return " | ".join(step.structure(grammar.canonical) for step in steps)


def word_structure(graph: Graph, plan: Plan) -> str:
    """Return a plan's structure as one line of plain words.

    Args:
        graph: Supplies the relations' words.
        plan: Its start is shown as X, and its other values as Y.
    """
    words = "; ".join(word_plan(graph, tuple(step.masked() for step in plan)))
    return words.replace('"X"', "X").replace('"Y"', "Y")
