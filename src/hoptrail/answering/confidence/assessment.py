"""Decide how far to trust the best plan: answer, answer as unsure, or decline."""

from __future__ import annotations

import math
import re
import typing
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hoptrail.answering.answer import Status
from hoptrail.answering.confidence.coverage import CoverageChecker, WordCoverage
from hoptrail.answering.ranking import Candidate
from hoptrail.english.cues import INEXPRESSIBLE_KINDS
from hoptrail.english.inflection import stem
from hoptrail.english.words import STOP_WORDS
from hoptrail.graph.terms import Literal
from hoptrail.model.calibrator import Calibrator, ConfidenceFeatures
from hoptrail.model.usage import STEP_PREFIX, WORD, named_terms, plan_parts, stems
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.plans.legal.states import State
from hoptrail.plans.mentions import Mention
from hoptrail.plans.steps import Follow, Start, Step, Stop
from hoptrail.plans.wording import word_plan
from hoptrail.policy.protocol import Policy

DeclineCause = typing.Literal["no entity", "no relation", "inexpressible"]

_SURE, _DECLINE_BELOW, _DECLINE_BELOW_UNCALIBRATED = 0.5, 0.35, 0.1
_MIN_LINK, _STRONG_LINK = 0.1, 0.8
_RERANKED, _UNMET, _UNASKED = 12, 2.5, 2.0
_MAX_ODDS, _FEW_RELATIONS = 1000, 10
_SPELLING = "Spell a name as the graph does."

_NAME = 0.5  # the least score of a mention whose words are no cue
_CUES = [re.compile(kind.cue, re.IGNORECASE) for kind in INEXPRESSIBLE_KINDS]


class Assessment(NamedTuple):
    """The status and confidence of a question's best plan.

    Attributes:
        status: Answered, unsure or declined.
        reason: Why, unless it is answered.
        confidence: The probability that the first answer is right.
        features: The confidence features that it was computed from, by name.
        cause: Why the question is declined, if it is.
        words: The question's words that no step accounts for.
    """

    status: Status
    reason: str | None
    confidence: float
    features: ConfidenceFeatures
    cause: DeclineCause | None = None
    words: tuple[str, ...] = ()


def likelier_empty_reading(space: PlanSpace, candidates: Sequence[Candidate]) -> list[Candidate]:
    """Return the candidate that the words favour, if it lost only because its result is empty.

    A relation between nodes of different types can be meant only one way round, so its other
    direction does not count as another reading. The list has at most one item.
    """

    def key(step: Step) -> object:
        if not isinstance(step, Follow):
            return step
        relation = space.graph.schema.relations[step.hop.relation]
        return step.hop if relation.links_similar_nodes else relation.id

    best, favourite = candidates[0], max(candidates, key=lambda candidate: candidate.unhinted)
    same = [*map(key, favourite.state.plan)] == [*map(key, best.state.plan)]
    return [] if same else [favourite]


class Assessor:
    """Reranks candidates by word coverage, and decides how far to trust the best one.

    Args:
        grammar: Of the graph that is asked.
        policy: Its word vectors, if it has them, match unseen words to relations.
        calibrator: The model's confidence weights and word counts.
    """

    def __init__(self, grammar: Grammar, policy: Policy, calibrator: Calibrator) -> None:
        self.calibrator = calibrator
        phrases = getattr(policy, "phrases", None)
        self._coverage = CoverageChecker(grammar, calibrator.usage, phrases)

    def rerank(self, space: PlanSpace, ranked: list[Candidate], weight: float) -> list[Candidate]:
        """Return the candidates reordered in favour of plans that account for more of the words.

        A policy that has met no real question tends to stop a step short of an unfamiliar wording.

        Args:
            space: The question's plans and mentions.
            ranked: The candidates, the most probable first.
            weight: The log probability that a plan loses for each unexplained word; 0 changes
                nothing.
        """

        def cost(candidate: Candidate) -> float:
            coverage = self._coverage.check(space, candidate.state)
            unasked = 1 - coverage.support
            return len(coverage.unexplained) + _UNMET * coverage.unmet + _UNASKED * unasked

        if not (weight and ranked and (first := cost(ranked[0]))):
            return ranked
        costs = [first, *map(cost, ranked[1:_RERANKED])]
        costs += [max(costs)] * (len(ranked) - len(costs))
        factors = np.exp(weight * (min(costs) - np.array(costs)))
        shares = np.array([(c.probability, c.unhinted) for c in ranked]) * factors[:, None] + 1e-300
        shares /= shares.sum(0)
        pairs = zip(ranked, shares, strict=True)
        reranked = (c._replace(probability=hinted, unhinted=plain) for c, (hinted, plain) in pairs)
        return sorted(reranked, key=lambda candidate: -candidate.probability)

    def assess(self, space: PlanSpace, candidates: Sequence[Candidate]) -> Assessment:
        """Return the status, reason and confidence for a question's best candidate.

        Args:
            space: The question's plans and mentions.
            candidates: Ranked, the best first. With none, the question is declined.
        """
        if not candidates:
            words = tuple(w for w in WORD.findall(space.text) if stem(w) not in STOP_WORDS)
            unknown = tuple(word for word in words if not self._coverage.is_familiar(word))
            reason = f"no entity of the graph was found in the question. {_SPELLING}"
            return Assessment("no_answer", reason, 0.0, {}, "no entity", unknown or words)
        state = candidates[0].state
        coverage, unused = self._coverage.check(space, state), _unused_mentions(space, state)
        used, words = space.used(state), coverage.unexplained
        features = _features(candidates[0], coverage, used, bool(unused))
        confidence = self.calibrator.confidence(features)

        def declined(cause: DeclineCause, reason: str, words: tuple[str, ...] = ()) -> Assessment:
            return Assessment("no_answer", reason, confidence, features, cause, words)

        if kind := _inexpressible(space, state, self._coverage.is_familiar):
            return declined("inexpressible", f"{kind}.")
        unlinked = not space.topics and not any(m.kind != "type" and _is_linked(m) for m in used)
        unanswerable = "foreign" in features and self._nothing_fits(space, state, words, confidence)
        name_unknown = coverage.names or (unanswerable and "weak link" in features)
        if unlinked and not unused and name_unknown:
            words = coverage.names or words
            reason = f"no entity of the graph was found for {_quoted([' '.join(words)])}."
            return declined("no entity", f"{reason} {_SPELLING}", words)
        if coverage.relation_missing or (unanswerable and not unused):
            reason = f"the graph has no relation that fits {_quoted(words)} here."
            return declined("no relation", reason, words)
        reason = "; ".join(_unsure_reasons(space, candidates, coverage, unused, confidence))
        status: Status = "unsure" if reason else "answered"
        return Assessment(status, reason or None, confidence, features, None, words)

    def _nothing_fits(
        self, space: PlanSpace, state: State, words: Sequence[str], confidence: float
    ) -> bool:
        """Return whether confidence is so low, and the words so unlike any relation, as to decline.

        The more relations the start has, the likelier that one is meant in other words. A model
        that has met no real question knows few such words, so it is slower to decline.
        """
        valued = any(isinstance(term, Literal) for term in named_terms(state.plan[:1]))
        reached = (space.grammar.available(members, None) for members in state.sets[: 1 + valued])
        held = {
            hop.relation
            for available in reached
            for hop, triples in available.hops.items()
            if triples
        }
        bar = _DECLINE_BELOW if self.calibrator.calibrated else _DECLINE_BELOW_UNCALIBRATED
        bar *= min(_FEW_RELATIONS / max(len(held), 1), 1) ** 3
        return confidence < bar and self._coverage.are_unrelated(words, held)


def _is_linked(mention: Mention) -> bool:
    return bool(mention.topics) or mention.match[0] >= _MIN_LINK


def _unused_mentions(space: PlanSpace, state: State) -> list[Mention]:
    """Return the given topics, quantities and strongly linked names that the plan leaves out."""
    unused = [m for m in space.mentions if m.topics - state.topics]
    return unused + [m for m in space.ignored(state) if m.quantity or m.match[0] > _STRONG_LINK]


def _features(
    best: Candidate, coverage: WordCoverage, used: Sequence[Mention], unused: bool
) -> ConfidenceFeatures:
    state, anchored = best.state, any(map(_is_linked, used))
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
    }
    return {name: float(value) for name, value in features.items() if value}


def _unsure_reasons(
    space: PlanSpace,
    candidates: Sequence[Candidate],
    coverage: WordCoverage,
    unused: Sequence[Mention],
    confidence: float,
) -> Iterator[str]:
    if unused:
        yield f"the plan does not use {_quoted(mention.text for mention in unused)}"
    said = stems(" ".join(mention.text for mention in unused))
    if unexplained := [word for word in coverage.unexplained if stem(word) not in said]:
        yield f"no step accounts for {_quoted(unexplained)}"
    match candidates[0].state.plan:
        case (Start(_, False), Stop()):
            yield "the plan only repeats a name"
    if likelier_empty_reading(space, candidates):
        yield "a slightly likelier reading has no results"
    elif candidates[0].probability < _SURE:
        yield "other readings are about as likely"
    elif confidence < _SURE and not (unused or unexplained):
        yield "answers like this one are often wrong"


def _quoted(texts: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(f'"{text}"' for text in texts))


def _inexpressible(space: PlanSpace, state: State, familiar: Callable[[str], bool]) -> str | None:
    """Return why a plan cannot be the answer to its question, or None if it might.

    A cue is ignored inside a name, where training has solved questions that had it (`familiar`),
    and where the plan reads a relation that stores such a thing as a fact.
    """
    for kind, pattern in zip(INEXPRESSIBLE_KINDS, _CUES, strict=True):
        if not (found := pattern.search(space.text)):
            continue
        parts = plan_parts(space.grammar, state.plan)
        if any(STEP_PREFIX + step in parts for step in kind.steps):
            continue
        group = found.lastgroup or "cue"
        names = (m.span for m in space.mentions if m.span and m.match[0] >= _NAME)
        if any(start <= found.start(group) < end for start, end in names):
            continue
        if " " not in found[group] and all(map(familiar, WORD.findall(found[group]))):
            continue
        if not re.search(kind.stored, " ".join(word_plan(space.graph, state.plan)[1:]), re.I):
            return f'"{found[group]}" {kind.reason}'
    return None
