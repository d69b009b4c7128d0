"""Plans as JSON. Saved models hold this form, so it only ever gains fields and kinds."""

from typing import Any, get_args

from hoptrail.errors import InputError
from hoptrail.plans.checking import plain_json, plan_fault
from hoptrail.plans.parts.fields import STEPS, Record, write_steps
from hoptrail.plans.steps import Follow, Plan, Step

_VERSION = 1
_SEE_SCHEMA = "Give it the form of docs/steps.schema.json."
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
        raise InputError(
            f"a stored plan cannot be read: {_cause(error)}.\n"
            "The file is damaged or from a newer hoptrail: restore it, or upgrade."
        ) from error


def steps_to_json(plan: Plan) -> Record:
    """Return a plan as a question record's `steps` holds it.

    Args:
        plan: A finished one.
    """
    return {"version": _VERSION, "plan": plan_to_json(plan)}


def steps_from_json(data: Any, whole: bool = True) -> Plan:
    """Read and check a plan from outside: a question record's `steps`, or a caller's.

    Args:
        data: What `steps_to_json` returned, or any JSON of that form.
        whole: It must end with Stop or Reduce. Otherwise it may also be a plan's first steps.

    Raises:
        InputError: It has another form or version, is no plan, or is over a limit.
    """
    # Imported here, so that a plain question builds no schema.
    from hoptrail.plans.schema import schema_fault

    if not isinstance(data, dict) or data.get("version") != _VERSION or "plan" not in data:
        raise InputError(
            f'"steps" is not of version {_VERSION}.\n'
            f'Write {{"version": {_VERSION}, "plan": [...]}}, as docs/plans.md describes it.'
        )
    data = plain_json(data)
    if data.get("plan") == []:
        plan: Plan = ()
    elif fault := schema_fault(data):
        raise InputError(f'"steps" cannot be used: {fault}.\n{_SEE_SCHEMA}')
    else:
        try:
            plan = _read_plan(data["plan"])
        except (LookupError, ValueError) as error:
            raise InputError(f'"steps" cannot be used: {_cause(error)}.\n{_SEE_SCHEMA}') from error
    if (plan or whole) and (fault := plan_fault(plan, whole)):
        raise InputError(
            f'"steps" is no whole plan: {fault}.\n'
            "Begin with one start, and end with stop or reduce. Orders and then columns come last; "
            "docs/plans.md has the rest."
        )
    return plan


def step_from_json(data: Any) -> Step:
    """Read one step from outside. Whether it suits a plan is for `plan_fault` to say.

    Args:
        data: An item of a plan's JSON. A Follow's exclusion is dropped.

    Raises:
        InputError: It is no step.
    """
    from hoptrail.plans.schema import schema_fault

    data = plain_json(data)
    if fault := schema_fault({"version": _VERSION, "plan": [data]}):
        raise InputError(f"the step cannot be used: step{fault[len('plan[0]') :]}.\n{_SEE_SCHEMA}")
    try:
        return _read_step(data | {"exclude": None}, 0)
    except (LookupError, ValueError) as error:
        raise InputError(f"the step cannot be used: {_cause(error)}.\n{_SEE_SCHEMA}") from error


def _cause(error: Exception) -> str:
    return f"it lacks the field {error}" if isinstance(error, KeyError) else str(error)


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
