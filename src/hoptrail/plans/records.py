"""Plans as JSON. Saved models hold this form, so it only ever gains fields and kinds."""

import re
from typing import Any, get_args

from hoptrail.errors import InputError
from hoptrail.plans.parts.fields import STEPS, Record, write_steps
from hoptrail.plans.steps import FilterStep, Follow, LayoutStep, Plan, Step

_VERSION = 1
_WHOLE_PLAN = re.compile("S(?:m|fe*)*(?:l*T|R)")  # moves and filters, then a layout or a reduction
_KINDS: dict[str, type[Step]] = {kind.kind: kind for kind in get_args(Step)}


def plan_to_json(plan: Plan) -> list[Record]:
    """Return a plan's stored form.

    Args:
        plan: Finished or not.

    Returns:
        An object for each step, with its kind under "step".
    """
    return list(write_steps(plan)[STEPS])


def plan_from_json(data: Any) -> Plan:
    """Read a plan's stored form.

    Args:
        data: What `plan_to_json` returned, in this release or an earlier one.

    Raises:
        InputError: The data is not a plan, or has a kind of step that this release lacks.
    """
    try:
        return _read_plan(data)
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        cause = f"it lacks the field {error}" if isinstance(error, KeyError) else error
        raise InputError(
            f"a stored plan cannot be read: {cause}.\n"
            "The file is damaged or from a newer hoptrail: restore it, or upgrade."
        ) from error


def steps_to_json(plan: Plan) -> Record:
    """Return a plan as a question record's `steps` holds it.

    Args:
        plan: A finished one.
    """
    return {"version": _VERSION, "plan": plan_to_json(plan)}


def steps_from_json(data: Any) -> Plan:
    """Read a question record's `steps`.

    Args:
        data: What `steps_to_json` returned.

    Raises:
        InputError: It has another form or version, or is no whole plan.
    """
    if not isinstance(data, dict) or data.get("version") != _VERSION or "plan" not in data:
        raise InputError(
            f'"steps" is not of version {_VERSION}.\n'
            f'Write {{"version": {_VERSION}, "plan": [...]}}, as docs/plans.md describes it.'
        )
    plan = plan_from_json(data["plan"])
    if not _WHOLE_PLAN.fullmatch("".join(map(_letter, plan))):
        kinds = ", ".join(step.kind for step in plan)[:200] or "it is empty"
        raise InputError(
            f'"steps" is no whole plan: {kinds}.\n'
            "Begin with one start, and end with stop or reduce. Orders and columns come last."
        )
    return plan


def _letter(step: Step) -> str:
    """Return a step's class in `_WHOLE_PLAN`."""
    if isinstance(step, FilterStep | LayoutStep):
        return "e" if step.kind == "either" else "f" if isinstance(step, FilterStep) else "l"
    return {"start": "S", "stop": "T", "reduce": "R"}.get(step.kind, "m")


def _read_plan(data: Any) -> Plan:
    return tuple(_read_step(record, number) for number, record in enumerate(data))


def _with_inner_plans(record: Record) -> Record:
    """Return a record in which the steps of other plans, at any depth, have been read."""
    return {
        key: _read_plan(value)
        if key == STEPS
        else _with_inner_plans(value)
        if isinstance(value, dict)
        else value
        for key, value in record.items()
    }


def _read_step(record: Record, number: int) -> Step:
    if (kind := record["step"]) not in _KINDS:
        raise ValueError(f"{kind!r} is not a step; the known ones are {', '.join(_KINDS)}")
    step = _KINDS[kind].from_record(_with_inner_plans(record))
    if isinstance(step, Follow) and step.exclude not in (None, *range(number)):
        raise ValueError(f"step {number} excludes step {step.exclude!r}, which is not before it")
    return step
