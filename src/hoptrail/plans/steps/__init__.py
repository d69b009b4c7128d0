"""The plan language: one module for each kind of step.

A plan is one Start, any number of steps that move or narrow its set, and one Reduce or Stop. Sort
and then Column or Everything steps may come just before a Stop. `base` says what every step can be
asked. Code that has to tell the kinds apart matches on `Step` and ends with `assert_never`, so that
mypy lists it when a kind is added. See docs/extending.md.
"""

from hoptrail.plans.steps.base import EndStep as EndStep
from hoptrail.plans.steps.base import FilterStep as FilterStep
from hoptrail.plans.steps.base import LayoutStep as LayoutStep
from hoptrail.plans.steps.base import Result as Result
from hoptrail.plans.steps.combine import Combine as Combine
from hoptrail.plans.steps.during import During as During
from hoptrail.plans.steps.either import Either as Either
from hoptrail.plans.steps.follow import Follow as Follow
from hoptrail.plans.steps.keep import Keep as Keep
from hoptrail.plans.steps.keep import Test as Test
from hoptrail.plans.steps.keep import ValueOf as ValueOf
from hoptrail.plans.steps.match import Match as Match
from hoptrail.plans.steps.reduce import Reduce as Reduce
from hoptrail.plans.steps.reduce import Reduction as Reduction
from hoptrail.plans.steps.start import Start as Start
from hoptrail.plans.steps.stop import Stop as Stop
from hoptrail.plans.steps.tables.column import Column as Column
from hoptrail.plans.steps.tables.everything import Everything as Everything
from hoptrail.plans.steps.tables.group import Group as Group
from hoptrail.plans.steps.tables.keep_if import KeepIf as KeepIf
from hoptrail.plans.steps.tables.sort import Sort as Sort
from hoptrail.plans.steps.tables.top_by import TopBy as TopBy
from hoptrail.plans.steps.top import Top as Top

Condition = Keep | During | Match | KeepIf
Step = (
    Start
    | Follow
    | Group
    | Combine
    | Condition
    | Either
    | Top
    | TopBy
    | Sort
    | Column
    | Everything
    | Reduce
    | Stop
)
Plan = tuple[Step, ...]
