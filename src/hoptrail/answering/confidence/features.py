"""The features of an answer from which its confidence is computed."""

import math

from hoptrail.answering.confidence.coverage import WordCoverage
from hoptrail.answering.hints import how_read
from hoptrail.answering.ranking import Candidate
from hoptrail.model.calibrator import ConfidenceFeatures
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.plans.legal.states import State
from hoptrail.plans.mentions import Mention
from hoptrail.plans.steps import Sort

_MIN_LINK, _STRONG_LINK = 0.1, 0.8
_MAX_ODDS, _MAX_SCORE = 1000, 10.0


def is_linked(mention: Mention) -> bool:
    """Return whether a mention is a given topic, or is not unlikely to be a name."""
    return bool(mention.topics) or mention.match[0] >= _MIN_LINK


def unused_mentions(space: PlanSpace, state: State) -> list[Mention]:
    """Return the given topics, quantities and strongly linked names that the plan leaves out."""
    unused = [m for m in space.mentions if m.topics - state.topics]
    unused += [m for m in space.ignored(state) if m.quantity or m.match[0] > _STRONG_LINK]
    # An order accounts for "highest first", and the earliest for "hired first".
    ordered = any(isinstance(step, Sort) or step.sort_key for step in state.plan)
    return [
        m for m in unused if not (ordered and m.kind == "ordinal" and m.text.lower() == "first")
    ]


def confidence_features(
    space: PlanSpace, best: Candidate, coverage: WordCoverage, unused: bool, carried: bool
) -> ConfidenceFeatures:
    """Return what the calibrator reads of a question's best candidate. Zeros are left out.

    Args:
        space: The question's plans and mentions.
        best: The candidate.
        coverage: Its plan's.
        unused: That plan has `unused_mentions`.
        carried: It has steps of the previous plan.
    """
    state, used = best.state, space.used(best.state)
    anchored = carried or any(map(is_linked, used))
    names = [m for m in used if m.kind in ("entity", "value") and not m.topics]
    kind = "plain" if not coverage.unexplained else "strange"
    kind = "foreign" if coverage.unexplained and not (coverage.support and anchored) else kind
    odds = (best.probability + 1 / _MAX_ODDS) / (1 - best.probability + 1 / _MAX_ODDS)
    members = state.result.members if state.result else None
    features = {
        kind: 1.0,
        f"{kind} odds": math.log(odds),
        "unused mention": unused,
        "linked": not state.topics,
        "weak link": not anchored,
        "empty": state.is_empty,
        "unasked steps": 1 - coverage.support,
        "difficulty": 2 * coverage.difficulty,
        "answers": math.log(max(members.size, 1)) / 3 if members else 0,
        "steps": (len(state.plan) - 3) / 2,
        "value": 2 * (best.value - 1),
        "inexact name": any(how_read(name) in ("respelled", "partial") for name in names),
        "link score": min((name.match[0] for name in names), default=1) - 1,
        "unexplained words": min(len(coverage.unexplained), 3),
        "schema words left": min(coverage.in_schema, 2),
        "fit": min(max(best.fit, -_MAX_SCORE), _MAX_SCORE) / 4,
        "log probability": max(best.log_prob, -_MAX_SCORE) / 3,
        "hops": min(sum(len(step.hops) for step in state.plan), 6) / 3,
        "follow-up": carried,
    }
    return {name: float(value) for name, value in features.items() if value}
