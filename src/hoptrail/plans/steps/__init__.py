"""The plan language: one module for each kind of step.

A plan is one Start, any number of Follow, Keep, During and Top, and one Reduce or Stop. `base` says
what every step can be asked. Code that has to tell the kinds apart matches on `Step` and ends with
`assert_never`, so that mypy lists it when a kind is added. See docs/extending.md.
"""

from hoptrail.plans.steps.base import EndStep as EndStep
from hoptrail.plans.steps.base import FilterStep as FilterStep
from hoptrail.plans.steps.base import Result as Result
from hoptrail.plans.steps.during import During as During
from hoptrail.plans.steps.follow import Follow as Follow
from hoptrail.plans.steps.keep import Keep as Keep
from hoptrail.plans.steps.keep import Test as Test
from hoptrail.plans.steps.keep import ValueOf as ValueOf
from hoptrail.plans.steps.reduce import Reduce as Reduce
from hoptrail.plans.steps.reduce import Reduction as Reduction
from hoptrail.plans.steps.start import Start as Start
from hoptrail.plans.steps.stop import Stop as Stop
from hoptrail.plans.steps.top import Top as Top

Step = Start | Follow | Keep | During | Top | Reduce | Stop
Plan = tuple[Step, ...]
