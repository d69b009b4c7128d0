"""Run a plan on a graph."""

from collections.abc import Iterable

from hoptrail.graph.protocol import Graph, Handle
from hoptrail.plans.steps import EndStep, Plan, Result, Step


def execute(graph: Graph, plan: Plan) -> Result:
    """Run a whole plan.

    Args:
        graph: A relation or term that it lacks leads to nothing.
        plan: Its last step, and no other, is an `EndStep`.

    Returns:
        The answers, with the set after each step.

    Raises:
        ValueError: The plan does not end, or goes on after its end.
    """
    if not isinstance(last := plan[-1], EndStep):
        raise ValueError(f"a plan cannot end with {last}")
    return last.finish(graph, run_steps(graph, plan[:-1]))


def run_steps(
    graph: Graph, steps: Iterable[Step], sets: tuple[Handle, ...] = ()
) -> tuple[Handle, ...]:
    """Run steps that do not end a plan, and return `sets` followed by the set after each."""
    for step in steps:
        if isinstance(step, EndStep):
            raise ValueError(f"{step} can only end a plan")
        sets += (step.apply(graph, sets),)
    return sets
