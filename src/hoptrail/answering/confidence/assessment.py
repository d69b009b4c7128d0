"""Decide how far to trust the best plan: answer, answer as unsure, or decline."""

from __future__ import annotations

import math
import typing
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hoptrail.answering.answer import Status
from hoptrail.answering.confidence.coverage import CoverageChecker, WordCoverage
from hoptrail.answering.confidence.inexpressible import inexpressible
from hoptrail.answering.ranking import Candidate
from hoptrail.english.words import STOP_WORDS
from hoptrail.graph.terms import Literal
from hoptrail.model.calibrator import Calibrator, ConfidenceFeatures
from hoptrail.model.usage import WORD, named_terms, stem, stems
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.plans.legal.states import State
from hoptrail.plans.mentions import Mention
from hoptrail.plans.steps import Follow, Start, Step, Stop
from hoptrail.policy.protocol import Policy

Cause = typing.Literal["no entity", "no relation", "inexpressible"]

_SURE, _HOPELESS, _HOPELESS_UNCALIBRATED = 0.5, 0.35, 0.1
_FAIR_LINK, _CLEAR_LINK = 0.1, 0.8
_RECONSIDERED, _UNMET, _UNASKED = 12, 2.5, 2.0
_LONGEST_ODDS, _FEW_RELATIONS = 1000, 10
_SPELLING = "Spell a name as the graph does, or give it as a topic."


class Assessment(NamedTuple):
    """What is to be said of the best plan.

    Attributes:
        signs: What the confidence was computed from.
        cause: Of declining.
        words: Those that nothing accounts for.
    """

    status: Status
    reason: str | None
    confidence: float
    signs: ConfidenceFeatures
    cause: Cause | None = None
    words: tuple[str, ...] = ()


def likelier_empty_reading(space: PlanSpace, candidates: Sequence[Candidate]) -> list[Candidate]:
    """The reading that the words favour, if it lost only because it leads nowhere.

    Between unlike things a relation can be meant only one way round, so that is no other reading.
    """

    def gist(step: Step) -> object:
        if not isinstance(step, Follow):
            return step
        relation = space.graph.schema.relations[step.hop.relation]
        return step.hop if relation.links_similar_nodes else relation.id

    best, favourite = candidates[0], max(candidates, key=lambda candidate: candidate.unhinted)
    same = [*map(gist, favourite.state.plan)] == [*map(gist, best.state.plan)]
    return [] if same else [favourite]


class Assessor:
    """Applies one model's caution on one graph."""

    def __init__(self, grammar: Grammar, policy: Policy, calibrator: Calibrator) -> None:
        self.calibrator = calibrator
        self._accountant = CoverageChecker(
            grammar, calibrator.usage, getattr(policy, "phrases", None)
        )

    def reconsider(
        self, space: PlanSpace, ranked: list[Candidate], weight: float
    ) -> list[Candidate]:
        """Favour the plans that account for more of the words.

        A policy that has met no real question tends to stop a step short of an unfamiliar wording.
        """

        def cost(candidate: Candidate) -> float:
            account = self._accountant.account(space, candidate.state)
            unasked = 1 - account.support
            return len(account.strange) + _UNMET * account.unmet + _UNASKED * unasked

        if not (weight and ranked and (first := cost(ranked[0]))):
            return ranked
        costs = [first, *map(cost, ranked[1:_RECONSIDERED])]
        costs += [max(costs)] * (len(ranked) - len(costs))
        factors = np.exp(weight * (min(costs) - np.array(costs)))
        shares = np.array([(c.probability, c.unhinted) for c in ranked]) * factors[:, None] + 1e-300
        shares /= shares.sum(0)
        pairs = zip(ranked, shares, strict=True)
        anew = (c._replace(probability=hinted, unhinted=plain) for c, (hinted, plain) in pairs)
        return sorted(anew, key=lambda candidate: -candidate.probability)

    def assess(self, space: PlanSpace, candidates: Sequence[Candidate]) -> Assessment:
        """The candidates are ranked, and may be none."""
        if not candidates:
            words = tuple(w for w in WORD.findall(space.text) if stem(w) not in STOP_WORDS)
            unknown = tuple(word for word in words if not self._accountant.familiar(word))
            reason = f"no entity of the graph was found in the question. {_SPELLING}"
            return Assessment("no_answer", reason, 0.0, {}, "no entity", unknown or words)
        state = candidates[0].state
        account, missed = self._accountant.account(space, state), _missed(space, state)
        used = space.used(state)
        signs = _signs(candidates[0], account, used, bool(missed))
        confidence = self.calibrator.confidence(signs)

        def declined(cause: Cause, reason: str, words: tuple[str, ...] = ()) -> Assessment:
            return Assessment("no_answer", reason, confidence, signs, cause, words)

        if kind := inexpressible(space, state, self._accountant.familiar):
            return declined("inexpressible", f"{kind}.")
        unlinked = not space.topics and not any(m.kind != "type" and _fair(m) for m in used)
        hopeless = "foreign" in signs and self._hopeless(space, state, account.strange, confidence)
        if unlinked and not missed and (account.names or (hopeless and "weak link" in signs)):
            words = account.names or account.strange
            reason = f"no entity of the graph was found for {_quoted([' '.join(words)])}."
            return declined("no entity", f"{reason} {_SPELLING}", words)
        if account.lost or (hopeless and not missed):
            reason = f"the graph has no relation that fits {_quoted(account.strange)} here."
            return declined("no relation", reason, account.strange)
        reason = "; ".join(_doubts(space, candidates, account, missed, confidence))
        status: Status = "unsure" if reason else "answered"
        return Assessment(status, reason or None, confidence, signs, None, account.strange)

    def _hopeless(
        self, space: PlanSpace, state: State, words: Sequence[str], confidence: float
    ) -> bool:
        """The more relations the start has, the likelier that one is meant in other words.

        A model that has met no real question knows few such words, so it is slower to decline.
        """
        valued = any(isinstance(term, Literal) for term in named_terms(state.plan[:1]))
        reached = (space.grammar.available(members, None) for members in state.sets[: 1 + valued])
        held = {
            hop.relation
            for available in reached
            for hop, triples in available.hops.items()
            if triples
        }
        bar = _HOPELESS if self.calibrator.calibrated else _HOPELESS_UNCALIBRATED
        bar *= min(_FEW_RELATIONS / max(len(held), 1), 1) ** 3
        return confidence < bar and self._accountant.remote(words, held)


def _fair(mention: Mention) -> bool:
    return bool(mention.topics) or mention.match[0] >= _FAIR_LINK


def _missed(space: PlanSpace, state: State) -> list[Mention]:
    missed = [m for m in space.mentions if m.topics - state.topics]
    return missed + [m for m in space.ignored(state) if m.quantity or m.match[0] > _CLEAR_LINK]


def _signs(
    best: Candidate, account: WordCoverage, used: Sequence[Mention], missed: bool
) -> ConfidenceFeatures:
    state, anchored = best.state, any(map(_fair, used))
    kind = "plain" if not account.strange else "strange"
    kind = "foreign" if account.strange and not (account.support and anchored) else kind
    odds = (best.probability + 1 / _LONGEST_ODDS) / (1 - best.probability + 1 / _LONGEST_ODDS)
    members = state.result.members if state.result else None
    signs = {
        kind: 1.0,
        f"{kind} odds": math.log(odds),
        "unused mention": missed,
        "linked": not state.topics,
        "weak link": not anchored,
        "empty": state.is_empty,
        "unasked steps": 1 - account.support,
        "difficulty": 2 * account.difficulty,
        "answers": math.log(max(members.size, 1)) / 3 if members else 0,
        "steps": (len(state.plan) - 3) / 2,
        "value": 2 * (best.value - 1),
    }
    return {name: float(sign) for name, sign in signs.items() if sign}


def _doubts(
    space: PlanSpace,
    candidates: Sequence[Candidate],
    account: WordCoverage,
    missed: Sequence[Mention],
    confidence: float,
) -> Iterator[str]:
    if missed:
        yield f"the plan does not use {_quoted(mention.text for mention in missed)}"
    said = stems(" ".join(mention.text for mention in missed))
    if strange := [word for word in account.strange if stem(word) not in said]:
        yield f"no step accounts for {_quoted(strange)}"
    match candidates[0].state.plan:
        case (Start(_, False), Stop()):
            yield "the plan only repeats a name"
    if likelier_empty_reading(space, candidates):
        yield "a slightly likelier reading has no results"
    elif candidates[0].probability < _SURE:
        yield "other readings are about as likely"
    elif confidence < _SURE and not (missed or strange):
        yield "answers like this one are often wrong"


def _quoted(texts: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(f'"{text}"' for text in texts))
