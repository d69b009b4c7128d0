"""Make questions, with their plans and answers, from a graph alone."""

from __future__ import annotations

import random
import time
from collections.abc import Sequence
from typing import NamedTuple

from hoptrail.english import phrases
from hoptrail.english.words import STOP_WORDS
from hoptrail.graph.protocol import Graph
from hoptrail.graph.terms import Node
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.legal.space import ExclusionMode
from hoptrail.plans.legal.states import State
from hoptrail.plans.steps import Plan, Start
from hoptrail.questions.record import SYNTHETIC, Question, Reference
from hoptrail.search.workers import batches, parallel_map
from hoptrail.synthesis.plan_sampling import MAX_ANSWERS, PlanSampler
from hoptrail.synthesis.wording.questions import QuestionWriter, placeholder
from hoptrail.synthesis.wording.thesaurus import Thesaurus
from hoptrail.synthesis.wording.vocabulary import Vocabulary

_TRIES = 30  # walks for each question
_JOB = 100
_DROPPED, _STRAY, _FILLER, _OPENING = 0.12, 0.12, 0.05, 0.05
_MEANINGFUL = "no not most more how many same before after above below over under by"
_DROPPABLE = STOP_WORDS.difference(_MEANINGFUL.split())


class SyntheticQuestion(NamedTuple):
    """A question, the plan that it was made from, and its words that were drawn at random."""

    question: Question
    plan: Plan
    noise: tuple[str, ...] = ()


def plan_answers(graph: Graph, state: State) -> tuple[Reference, ...]:
    """A finished plan's answers, as a question file would give them."""
    assert state.result is not None
    if state.result.members is None:
        return () if state.result.value is None else (state.result.value,)
    terms = graph.members(state.result.members, MAX_ANSWERS).items
    return tuple(term if isinstance(term, Node) else term.text for term in terms)


class Synthesiser:
    """The same seed gives the same questions, however many processes make them."""

    def __init__(self, grammar: Grammar, thesaurus: Thesaurus, habit: ExclusionMode) -> None:
        self._grammar, self._graph = grammar, grammar.graph
        self._lexicon, self._sampler = Vocabulary(grammar, thesaurus), PlanSampler(grammar, habit)

    def make(
        self, count: int, seed: str, deadline: float, elaborate: bool = False
    ) -> list[SyntheticQuestion]:
        """Up to `count`: fewer where time runs out, or the graph has little to ask about.

        Args:
            elaborate: Only plans that do more than follow relations.
        """

        def job(numbers: Sequence[int]) -> list[SyntheticQuestion | None]:
            timely = (n for n in numbers if time.monotonic() < deadline)
            return [self._one(f"{seed}/{number}", elaborate) for number in timely]

        return [
            made
            for found in parallel_map(job, batches(range(count), _JOB))
            for made in found
            if made
        ]

    def _one(self, seed: str, elaborate: bool) -> SyntheticQuestion | None:
        rng = random.Random(seed)
        state = next(
            filter(None, (self._sampler.sample(rng, elaborate) for _ in range(_TRIES))), None
        )
        if state is None:
            return None
        self._lexicon.strays.clear()
        phrasing = QuestionWriter(self._grammar, self._lexicon, rng)
        text = self._roughened(phrasing.question(state).split(), rng)
        lower = rng.random() < 0.4
        text = text if lower else text[:1].upper() + text[1:]
        names = {
            ord(placeholder(i)): n.lower() if lower else n for i, n in enumerate(phrasing.names)
        }
        start = state.plan[0]
        given = 0 if isinstance(start, Start) and start.instances else rng.choice((1, None))
        question = Question(
            f"{SYNTHETIC}/{seed}",
            text.translate(names) + rng.choice(("", "?")),
            plan_answers(self._graph, state),
            topics=tuple(dict.fromkeys(phrasing.names[:given])),
            tags=(SYNTHETIC,),
        )
        return SyntheticQuestion(question, state.plan, tuple(self._lexicon.strays))

    def _roughened(self, words: list[str], rng: random.Random) -> str:
        """People drop small words, and add some that change nothing."""
        small = [i for i, word in enumerate(words) if i and word in _DROPPABLE]
        if small and rng.random() < _DROPPED:
            del words[rng.choice(small)]
        if rng.random() < _STRAY:
            words.insert(rng.randint(1, len(words)), self._lexicon.stray(rng))
        if rng.random() < _FILLER:
            words.append(rng.choice(phrases.FILLERS))
        if rng.random() < _OPENING and words[0].startswith(("wh", "how")):
            words.insert(0, rng.choice(phrases.OPENINGS))
        return " ".join(words).replace(" 's", "'s")
