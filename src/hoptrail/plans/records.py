"""Plans as JSON. Saved models hold this form, so it only ever gains fields and kinds."""

from typing import Any, get_args

from hoptrail.errors import InputError
from hoptrail.plans.parts.fields import STEPS, Record, write_steps
from hoptrail.plans.steps import Follow, Plan, Step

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
