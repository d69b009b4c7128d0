"""Run a plan on a graph."""

from hoptrail.plans.steps.running import execute as execute
from hoptrail.plans.steps.running import run_steps as run_steps
