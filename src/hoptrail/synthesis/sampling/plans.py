"""Draw plans of every kind, in shares that suit the graph."""

from __future__ import annotations

import random
from datetime import date
from typing import NamedTuple

from hoptrail.graph.schema import Schema
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.legal.space import ExclusionMode
from hoptrail.plans.legal.states import State
from hoptrail.synthesis.sampling.chains import ChainSampler
from hoptrail.synthesis.sampling.conditions import ConditionSampler
from hoptrail.synthesis.sampling.reports import ReportSampler
from hoptrail.synthesis.sampling.walker import Walker
from hoptrail.synthesis.suitability import fact_relations

_TRIES = 30
# The share of reports on any graph, and at most on one with types and on one made of tables.
_LEAST_REPORTS, _OF_TYPES, _OF_TABLES = 0.05, 0.4, 0.8
_MANY_ATTRIBUTES = 0.7  # of the relations


class SampledPlan(NamedTuple):
    """A finished plan.

    Attributes:
        state: The plan, with its sets and its result.
        is_report: It asks about a set of records, and is no walk along relations.
        today: The day from which its relative date is counted, if it has one.
    """

    state: State
    is_report: bool
    today: date | None


class PlanSampler:
    """Draws the plans of one graph's questions."""

    def __init__(self, grammar: Grammar, exclusion_mode: ExclusionMode) -> None:
        self._walker = Walker(grammar, exclusion_mode)
        self._reports = _report_share(grammar.graph.schema, self._walker.large)

    def sample(self, rng: random.Random, elaborate: bool = False) -> SampledPlan | None:
        """Return a plan, or None if many tries came to nothing.

        Args:
            rng: The source of every choice.
            elaborate: The plan must do more than follow relations from a name.
        """
        wants_report = rng.random() < self._reports
        for tried in range(_TRIES):
            conditions = ConditionSampler(self._walker, rng)
            if is_report := wants_report and tried < _TRIES // 6:
                state = ReportSampler(self._walker, conditions, rng).sample()
            else:
                state = ChainSampler(self._walker, conditions, rng).sample(elaborate)
            if state is not None:
                return SampledPlan(state, is_report, conditions.operands.today)
        return None


def _report_share(schema: Schema, large: bool) -> float:
    """Return the share of reports. It grows with that of the relations that hold one value each."""
    relations = fact_relations(schema)
    if not (schema.types and relations) or (large and not schema.mapping):
        return _LEAST_REPORTS
    single = sum(r.literal > 0.5 and r.triples <= 1.1 * r.sources for r in relations)
    most = _OF_TABLES if schema.mapping and schema.mapping.tables else _OF_TYPES
    return most * max(0.35, min(1, single / len(relations) / _MANY_ATTRIBUTES))
