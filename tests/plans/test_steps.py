"""What every kind of step says about itself."""

from typing import get_args

import pytest
from plans.examples import hop, nodes

from hoptrail.graph.protocol import Order
from hoptrail.graph.terms import Quantity
from hoptrail.plans.execution import execute
from hoptrail.plans.steps import (
    Column,
    Combine,
    During,
    Either,
    Everything,
    Follow,
    Group,
    Keep,
    KeepIf,
    Match,
    Reduce,
    Sort,
    Start,
    Step,
    Stop,
    Top,
    TopBy,
    ValueOf,
)
from hoptrail.plans.tables.expressions import Aggregate, Ends, PlanValue

ALBA, ROAD, SIZE = nodes("Alba"), hop("road"), hop("population")
YEAR = Quantity("date", 1_230_768_000, 1_262_304_000, "2009")
OTHER = PlanValue((Start(ALBA), Follow(ROAD), Reduce("count")))
EXAMPLES = [
    (Start(ALBA), "start", (), ALBA),
    (Follow(ROAD, 0), "follow", (ROAD,), ()),
    (Keep((ROAD,), "=", ALBA), "keep", (ROAD,), ALBA),
    (Keep((ROAD, SIZE), "<", ValueOf(ALBA)), "keep", (ROAD, SIZE), ALBA),
    (Keep((hop("to"),), "<", YEAR), "keep", (hop("to"),), ()),
    (During(None, hop("to"), YEAR), "during", (hop("to"),), ()),
    (Top(Order((SIZE,))), "top", (SIZE,), ()),
    (Group((ROAD,)), "group", (ROAD,), ()),
    (Combine("and", (Start(ALBA), Follow(ROAD))), "combine", (ROAD,), ALBA),
    (Match((ROAD,), "contains", "a"), "match", (ROAD,), ()),
    (KeepIf(Ends((SIZE,), "number"), ">", OTHER), "keep if", (SIZE, ROAD), ALBA),
    (Either(Keep((ROAD,), "=", ALBA)), "either", (ROAD,), ALBA),
    (TopBy(Aggregate("count", Ends((ROAD,)))), "top by", (ROAD,), ()),
    (Sort(Ends((SIZE,), "number")), "sort", (SIZE,), ()),
    (Column(OTHER), "column", (ROAD,), ALBA),
    (Everything((ROAD, SIZE)), "everything", (ROAD, SIZE), ()),
    (Reduce("sum", (SIZE,)), "reduce", (SIZE,), ()),
    (Stop(), "stop", (), ()),
]


@pytest.mark.parametrize(("step", "kind", "hops", "terms"), EXAMPLES)
def test_a_step_names_its_kind_hops_and_terms(step, kind, hops, terms):
    assert (step.kind, step.hops, step.named_terms) == (kind, hops, terms)


def test_every_kind_has_an_example_and_a_name_of_its_own():
    assert {type(step) for step, *_ in EXAMPLES} == set(get_args(Step))
    assert len({kind.kind for kind in get_args(Step)}) == len(get_args(Step))


@pytest.mark.parametrize("plan", [(Start(ALBA), Follow(ROAD)), (Start(ALBA), Stop(), Stop())])
def test_a_plan_must_end_once(towns, plan):
    with pytest.raises(ValueError, match="end"):
        execute(towns, plan)
