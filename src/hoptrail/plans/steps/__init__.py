"""The plan language: one module for each kind of step.

A plan is one Start, any number of Follow, Keep, During and Top, and one Reduce or Stop. `base` says
what every step can be asked. Code that has to tell the kinds apart matches on `Step` and ends with
`assert_never`, so that mypy lists it when a kind is added. See docs/extending.md.
"""

from hoptrail.plans.steps.base import EndStep, FilterStep, Result
from hoptrail.plans.steps.during import During
from hoptrail.plans.steps.follow import Follow
from hoptrail.plans.steps.keep import Keep, Test, ValueOf
from hoptrail.plans.steps.reduce import Reduce, Reduction
from hoptrail.plans.steps.start import Start
from hoptrail.plans.steps.stop import Stop
from hoptrail.plans.steps.top import Top

__all__ = [
    "During",
    "EndStep",
    "FilterStep",
    "Follow",
    "Keep",
    "Plan",
    "Reduce",
    "Reduction",
    "Result",
    "Start",
    "Step",
    "Stop",
    "Test",
    "Top",
    "ValueOf",
]

Step = Start | Follow | Keep | During | Top | Reduce | Stop
Plan = tuple[Step, ...]
