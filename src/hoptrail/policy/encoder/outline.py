"""A step as the encoder policy sees it: a kind, a path, some phrases and some flags."""

from __future__ import annotations

from typing import NamedTuple, assert_never

from hoptrail.english.meanings import description_of
from hoptrail.graph.terms import Path, Quantity, Term
from hoptrail.plans import steps
from hoptrail.plans.steps import Step, ValueOf
from hoptrail.plans.tables.expressions import (
    Aggregate,
    Arithmetic,
    DatePart,
    Ends,
    Expression,
    PlanValue,
    hops_of,
)

# The meanings, other than kinds of step, whose descriptions are phrases of steps.
QUALIFIERS = (
    *("by count", "by sum", "up", "down", "itself", "year", "month", "year and month"),
    *("plus", "difference", "product", "ratio", "percentage", "carried"),
)

_COMPARISONS = ("<", "<=", ">", ">=")

Phrase = tuple[str, str | tuple[Term, ...]]  # a role, and words or the terms whose name they are


class Outline(NamedTuple):
    """What the features of a step are made from.

    Attributes:
        kind: A key of `KINDS`.
        path: The side path or the hop whose relations' words are matched with the question.
        phrases: Further words to match, the most telling first.
        flags: Some of `STEP_FEATURES`, by name. Those left out are 0.
        operand: The path of the second of two values that are compared or combined.
    """

    kind: str
    path: Path
    phrases: list[Phrase]
    flags: dict[str, bool]
    operand: Path = ()


def outline(step: Step, located: bool) -> Outline:
    """Return a step's outline. If `located`, its value is in the question and needs no phrase."""
    match step:
        case steps.Start(terms, True):
            return Outline("start type", (), [("target type", terms)], {})
        case steps.Start(terms):
            return Outline("start", (), [] if located else [("value", terms)], {})
        case steps.Follow(hop):
            both = "follow both" if hop.direction == "both" else "follow"
            return Outline("follow repeat" if hop.repeat else both, (hop,), [], {})
        case steps.Keep(path, test, tuple(terms)) if test == "is a" or not located:
            role = "target type" if test == "is a" else "value"
            return Outline("implied" if test == "=" else test, path, [(role, terms)], {})
        case steps.Keep(path, test, operand):
            return Outline(test, path, [], {"indirect operand": isinstance(operand, ValueOf)})
        case steps.During(begin):
            return Outline("during", (begin,) if begin else (), [], {})
        case steps.Top((path, by, descending, _), first):
            flags = {"indirect operand": first > 1, "by aggregate": by != "value"}
            phrases = [] if by == "value" else [_cue(f"by {by}")]
            return Outline("largest" if descending else "smallest", path, phrases, flags)
        case steps.TopBy(expression, descending, first):
            found = _of_expression("largest" if descending else "smallest", expression, True)
            return found._replace(flags=found.flags | {"indirect operand": first > 1})
        case steps.Match(path, test, _, negated):
            return Outline(test, path, [], {"negated": negated, "of itself": not path})
        case steps.KeepIf(left, test, right):
            return _with_operand(_of_expression(test, left), right)
        case steps.Either(condition):
            found = outline(condition, located)
            return found._replace(flags=found.flags | {"either": True})
        case steps.Combine(operation, other):
            for inner in reversed(other):  # its own comparison tells it from the first plan
                if located and isinstance(inner, steps.Keep) and inner.test in _COMPARISONS:
                    flags = {"and also": operation == "and", "all but": operation == "all but"}
                    return Outline(inner.test, inner.path, [_cue(operation)], flags)
            return Outline(operation, (), [], {"indirect operand": len(other) > 1})
        case steps.Group(path, unit):
            return Outline(
                "group", path, [_cue(unit)] if unit else [], {"by date part": bool(unit)}
            )
        case steps.Sort(expression, descending):
            return _of_expression("sort down" if descending else "sort up", expression, True)
        case steps.Column(Aggregate(function) as expression):
            return _of_expression(function.replace("occurrences", "count") + " column", expression)
        case steps.Column(expression):
            kind = "computed column" if isinstance(expression, Arithmetic) else "column"
            return _of_expression(kind, expression)
        case steps.Everything():
            return Outline("everything", (), [], {})
        case steps.Reduce(reduction, path):
            return Outline(reduction, path, [], {})
        case steps.Stop():
            return Outline("stop", (), [], {})
        case _:
            assert_never(step)


def _of_expression(kind: str, expression: Expression, ranked: bool = False) -> Outline:
    match expression:
        case Ends(path, value_kind):
            flags = {"of itself": not path, "by text": ranked and value_kind is None}
            return Outline(kind, path, [] if path else [_cue("itself")], flags)
        case DatePart(path, unit):
            return Outline(kind, path, [_cue(unit)], {"by date part": True, "of itself": not path})
        case Aggregate(function, of, over):
            inner = _of_expression(kind, of)
            cue = _cue("count" if function == "occurrences" else function)
            flags = {"by aggregate": True, "of group": over == "group", "of all": over == "all"}
            phrases = [cue] if of == Ends() else [cue, *inner.phrases]
            return inner._replace(phrases=phrases, flags=inner.flags | flags)
        case Arithmetic(operator, left, right):
            inner = _with_operand(_of_expression(kind, left), right)
            cue = _cue("plus" if operator == "sum" else operator)
            return inner._replace(phrases=[cue, *inner.phrases[:1]])
        case PlanValue() | Quantity():
            return Outline(kind, (), [], {})
        case _:
            assert_never(expression)


def _with_operand(left: Outline, right: Expression) -> Outline:
    """Add what a value is compared or combined with. A number in the question needs nothing."""
    if isinstance(right, PlanValue):
        cue = _cue(getattr(right.plan[-1], "reduction", "count"))
        return left._replace(
            phrases=[*left.phrases, cue], flags=left.flags | {"indirect operand": True}
        )
    if isinstance(right, Aggregate):
        flags = left.flags | {"of all": right.over == "all"}
        return left._replace(
            phrases=[*left.phrases, *_of_expression("", right).phrases[:1]], flags=flags
        )
    return left._replace(operand=hops_of(right))


def _cue(meaning: str) -> Phrase:
    return "cue", description_of(meaning)
