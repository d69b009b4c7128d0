"""Plans in plain words."""

from hoptrail.graph.protocol import Graph
from hoptrail.plans.steps import Plan


def word_plan(graph: Graph, plan: Plan) -> list[str]:
    """Return a line of plain words for each step but Stop.

    Args:
        graph: Supplies the names of relations and nodes.
        plan: Finished or not.
    """
    return [line for step in plan if (line := step.words(graph, plan))]
