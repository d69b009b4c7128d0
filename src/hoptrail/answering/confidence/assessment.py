"""Decide how far to trust the best plan: answer, answer as unsure, or decline."""

from __future__ import annotations

import re
import typing
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from hoptrail.answering.answer import Status
from hoptrail.answering.confidence.coverage import CoverageChecker
from hoptrail.answering.confidence.features import confidence_features, is_linked, unused_mentions
from hoptrail.answering.confidence.reranking import rerank
from hoptrail.answering.hints import how_read
from hoptrail.answering.ranking import Candidate
from hoptrail.english.cues import INEXPRESSIBLE_KINDS, leading_pronoun, order_to_change
from hoptrail.english.inflection import stem
from hoptrail.english.words import STOP_WORDS
from hoptrail.graph.terms import Literal
from hoptrail.model.calibrator import Calibrator, ConfidenceFeatures
from hoptrail.model.usage import STEP_PREFIX, WORD, named_terms, plan_parts, stems
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.plans.legal.states import State
from hoptrail.plans.mentions import Mention, Span
from hoptrail.plans.steps import Follow, Start, Step, Stop
from hoptrail.plans.wording import word_plan
from hoptrail.policy.protocol import Policy

DeclineCause = typing.Literal["no entity", "no relation", "inexpressible"]

_SURE, _DECLINE_BELOW, _DECLINE_BELOW_UNCALIBRATED = 0.5, 0.35, 0.1
_SURE_OF_BASE, _SURE_DESPITE_WORDS = 0.65, 0.75
_FEW_RELATIONS, _MAX_FOREIGN_ODDS = 10, 2.0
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
            weight: Scales the log probability that a plan loses; 0 changes nothing.
        """
        if not (weight and ranked):
            return ranked
        return rerank(self._coverage, space, ranked, weight, self.calibrator.is_general)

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
        coverage, unused = self._coverage.check(space, state), unused_mentions(space, state)
        used, words = space.used(state), coverage.unexplained
        carried = bool(space.carried(state))
        features = confidence_features(space, candidates[0], coverage, bool(unused), carried)
        if (general := self.calibrator.is_general) and "foreign odds" in features:
            # On a small graph, a plan that no word asks for may lead only for lack of rivals.
            features["foreign odds"] = min(features["foreign odds"], _MAX_FOREIGN_ODDS)
        confidence = self.calibrator.confidence(features)

        def declined(cause: DeclineCause, reason: str, words: tuple[str, ...] = ()) -> Assessment:
            return Assessment("no_answer", reason, confidence, features, cause, words)

        if not carried and (order := order_to_change(space.text, _name_spans(space))):
            return declined("inexpressible", f'"{order}" is an order, and plans only find facts.')
        named = any(m.kind != "type" and is_linked(m) for m in used)
        unlinked = not (space.topics or named)
        if unlinked and not space.previous and (pronoun := _dangling_pronoun(space, used)):
            reason = f'nothing says what "{pronoun}" stands for. Name it in the question.'
            return declined("no entity", reason)
        if not carried and (kind := _inexpressible(space, state, self._coverage.is_familiar)):
            return declined("inexpressible", f"{kind}.")
        unanswerable = "foreign" in features and self._nothing_fits(space, state, words, confidence)
        # The policy may know better than the linker that "polonium" is a name, capital or none.
        spelled = any(m.kind != "type" and how_read(m) is None for m in used)
        name_unknown = coverage.names or (unanswerable and "weak link" in features and not spelled)
        if unlinked and not unused and name_unknown:
            words = coverage.names or words
            reason = f"no entity of the graph was found for {_quoted([' '.join(words)])}."
            return declined("no entity", f"{reason} {_SPELLING}", words)
        if coverage.relation_missing or (unanswerable and not unused):
            reason = f"the graph has no relation that fits {_quoted(words)} here."
            return declined("no relation", reason, words)
        if general and "strange" in features and confidence >= _SURE_DESPITE_WORDS:
            words = ()  # a base knows so few words that most questions have a strange one
        doubted = confidence < (_SURE_OF_BASE if general else _SURE)
        reason = "; ".join(_unsure_reasons(space, candidates, words, unused, doubted))
        status: Status = "unsure" if reason else "answered"
        return Assessment(status, reason or None, confidence, features, None, words)

    def _nothing_fits(
        self, space: PlanSpace, state: State, words: Sequence[str], confidence: float
    ) -> bool:
        """Return whether confidence is so low, and the words so unlike any relation, as to decline.

        The more relations the start has, the likelier that one is meant in other words. A model
        that has met no real question on this graph knows few such words, so it declines less.
        """
        valued = any(isinstance(term, Literal) for term in named_terms(state.plan[:1]))
        reached = (space.grammar.available(members, None) for members in state.sets[: 1 + valued])
        held = {
            hop.relation
            for available in reached
            for hop, triples in available.hops.items()
            if triples
        }
        knows_wordings = self.calibrator.calibrated and not self.calibrator.is_general
        bar = _DECLINE_BELOW if knows_wordings else _DECLINE_BELOW_UNCALIBRATED
        bar *= min(_FEW_RELATIONS / max(len(held), 1), 1) ** 3
        return confidence < bar and self._coverage.are_unrelated(words, held)


def _name_spans(space: PlanSpace) -> list[Span]:
    return [m.span for m in space.mentions if m.span and m.match[0] >= _NAME]


def _dangling_pronoun(space: PlanSpace, used: Sequence[Mention]) -> str | None:
    """Return a pronoun that comes before all that the question could mean by it, or None."""
    pronoun = leading_pronoun(space.text)
    return pronoun if pronoun and not any(m.exact and m.kind != "type" for m in used) else None


def _unsure_reasons(
    space: PlanSpace,
    candidates: Sequence[Candidate],
    words: Sequence[str],
    unused: Sequence[Mention],
    doubted: bool,
) -> Iterator[str]:
    if unused:
        yield f"the plan does not use {_quoted(mention.text for mention in unused)}"
    said = stems(" ".join(mention.text for mention in unused))
    if unexplained := [word for word in words if stem(word) not in said]:
        yield f"no step accounts for {_quoted(unexplained)}"
    match candidates[0].state.plan:
        case (Start(_, False), Stop()):
            yield "the plan only repeats a name"
    if likelier_empty_reading(space, candidates):
        yield "a slightly likelier reading has no results"
    elif candidates[0].probability < _SURE:
        yield "other readings are about as likely"
    elif doubted and not (unused or unexplained):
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
        if any(start <= found.start(group) < end for start, end in _name_spans(space)):
            continue
        if " " not in found[group] and all(map(familiar, WORD.findall(found[group]))):
            continue
        if not re.search(kind.stored, " ".join(word_plan(space.graph, state.plan)[1:]), re.I):
            return f'"{found[group]}" {kind.reason}'
    return None
