"""Run and trace a sequence of steps. Steps that hold another plan use these too."""

from collections.abc import Sequence

from hoptrail.graph.protocol import Graph, Handle
from hoptrail.plans.parts.trail import Trail
from hoptrail.plans.steps.base import (
    BaseStep,
    EndStep,
    FilterStep,
    Grouping,
    Layout,
    LayoutStep,
    Result,
    SetStep,
)
from hoptrail.plans.tables.expressions import SortKey, is_constant, is_of_group

_STAYING = FilterStep, LayoutStep


def execute(graph: Graph, plan: Sequence[BaseStep]) -> Result:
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
    steps = plan[:-1]
    return last.finish(graph, run_steps(graph, steps), steps)


def run_steps(
    graph: Graph, plan: Sequence[BaseStep], sets: tuple[Handle, ...] = ()
) -> tuple[Handle, ...]:
    """Return the set after each step of a plan that does not end.

    Args:
        graph: A relation or term that it lacks leads to nothing.
        plan: From its Start.
        sets: The sets of its first steps, which are then not run again.
    """
    for number in range(len(sets), len(plan)):
        if not isinstance(step := plan[number], SetStep):
            raise ValueError(f"{step} can only end a plan")
        sets += (step.apply(graph, sets, plan[:number]),)
    return sets


def trace_plan(trail: Trail, plan: Sequence[BaseStep], result: Result, members: Handle) -> Handle:
    """Add a finished plan's evidence for some members of its last set.

    Returns:
        Those of the members that contribute to the result.
    """
    assert isinstance(plan[-1], EndStep)
    supporters = plan[-1].trace(trail, result, members)
    trace_steps(trail, plan[:-1], result.sets, supporters)
    return supporters


def trace_steps(
    trail: Trail, plan: Sequence[BaseStep], sets: Sequence[Handle], members: Handle
) -> None:
    """Add the evidence for some members of the last of a plan's sets, back to its start."""
    graph, taken_back = trail.graph, False
    for number, step in reversed(list(enumerate(plan))):
        own = graph.intersect(members, sets[number]) if taken_back else members
        if own.size and isinstance(step, SetStep):
            own = step.trace(trail, sets[:number], plan[:number], own)
        # What an Either took back passes by the conditions that had dropped it.
        members, taken_back = members if taken_back else own, step.kind == "either"


def last_move(plan: Sequence[BaseStep]) -> int:
    """Return the number, from 0, of the last step that did more than narrow or show its set."""
    number = len(plan) - 1
    while isinstance(plan[number], _STAYING):
        number -= 1
    return number


def grouping_of(sets: Sequence[Handle], plan: Sequence[BaseStep]) -> Grouping | None:
    """Return how the last set of a plan's first steps was made as groups, or None if it was not."""
    key = plan[number := last_move(plan)].group_key
    return None if key is None else Grouping(key, sets[number - 1])


def layout_of(sets: Sequence[Handle], plan: Sequence[BaseStep]) -> Layout | None:
    """Return how the last set of a plan's first steps is shown, or None for a plain set.

    Rows that no Sort orders keep the order of the set's last Top, and groups by date go by it.
    """
    if (last := plan[-1]).kind == "follow":  # the usual end, which lays nothing out
        return None
    grouping = grouping_of(sets, plan)
    dated = grouping is not None and grouping.key.unit is not None
    if not (dated or isinstance(last, LayoutStep) or last.kind == "top by"):
        return None
    layout, since = Layout(grouping=grouping), plan[last_move(plan) :]
    for step in since:
        layout = step.lay_out(layout) if isinstance(step, LayoutStep) else layout
    order = layout.order or tuple(key for step in since if (key := step.sort_key))[-1:]
    columns = layout.columns
    if grouping and (columns or dated):
        summed = all(map(is_of_group, columns)) and not all(map(is_constant, columns))
        columns = (grouping.key.shown, *columns) if summed or not columns else columns
        order = order or (SortKey(grouping.key.shown),) * dated
    return layout._replace(columns=columns, order=order)
