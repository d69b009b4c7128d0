"""Make questions, with their plans and answers, from a graph alone."""

from __future__ import annotations

import random
import time
from collections.abc import Sequence
from typing import NamedTuple

from hoptrail.english import phrases
from hoptrail.english.words import ESSENTIAL_WORDS, STOP_WORDS
from hoptrail.graph.protocol import Graph
from hoptrail.graph.terms import Node
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.legal.space import ExclusionMode
from hoptrail.plans.legal.states import State
from hoptrail.plans.steps import Plan, Start
from hoptrail.questions.record import SYNTHETIC, Question, Reference
from hoptrail.search.workers import batches, parallel_map
from hoptrail.synthesis.plan_sampling import MAX_ANSWERS, PlanSampler
from hoptrail.synthesis.wording.questions import QuestionWriter
from hoptrail.synthesis.wording.thesaurus import Thesaurus
from hoptrail.synthesis.wording.vocabulary import Vocabulary
from hoptrail.synthesis.wording.writer import placeholder

_TRIES = 30  # walks for each question
_BATCH_SIZE = 100
_DROPPED, _NOISE_WORD, _FILLER, _OPENING = 0.12, 0.12, 0.05, 0.05
_DROPPABLE = STOP_WORDS - ESSENTIAL_WORDS


class SyntheticQuestion(NamedTuple):
    """A question that training did not get from the user, with its gold plan.

    Attributes:
        question: Its text, answers and topics.
        plan: The plan that it was made from, or that labelled it.
        noise: Its words that were drawn at random, and so say nothing of the plan.
    """

    question: Question
    plan: Plan
    noise: tuple[str, ...] = ()


def plan_answers(graph: Graph, state: State) -> tuple[Reference, ...]:
    """Return a plan's answers, as a question file would give them.

    Args:
        graph: The graph that it ran on.
        state: A finished plan.

    Returns:
        Its one value, or up to `MAX_ANSWERS` nodes and texts.
    """
    assert state.result is not None
    if state.result.members is None:
        return () if state.result.value is None else (state.result.value,)
    terms = graph.members(state.result.members, MAX_ANSWERS).items
    return tuple(term if isinstance(term, Node) else term.text for term in terms)


class Synthesiser:
    """Makes questions. The same seed gives the same ones, however many processes make them.

    Args:
        grammar: The graph's.
        thesaurus: The source of synonyms and noise words.
        exclusion_mode: Which earlier results a plan's hops drop.
    """

    def __init__(
        self, grammar: Grammar, thesaurus: Thesaurus, exclusion_mode: ExclusionMode
    ) -> None:
        self._graph = grammar.graph
        self._vocabulary = Vocabulary(grammar, thesaurus)
        self._sampler = PlanSampler(grammar, exclusion_mode)

    def make(
        self, count: int, seed: str, deadline: float, elaborate: bool = False
    ) -> list[SyntheticQuestion]:
        """Make questions, in parallel.

        Args:
            count: How many to try for.
            seed: Part of each question's id, too.
            deadline: The `time.monotonic()` after which no more are begun.
            elaborate: Only plans that do more than follow relations.

        Returns:
            Fewer than `count` where time runs out, or the graph has little to ask about.
        """

        def job(numbers: Sequence[int]) -> list[SyntheticQuestion | None]:
            timely = (n for n in numbers if time.monotonic() < deadline)
            return [self._make_one(f"{seed}/{number}", elaborate) for number in timely]

        results = parallel_map(job, batches(range(count), _BATCH_SIZE))
        return [made for batch in results for made in batch if made]

    def _make_one(self, seed: str, elaborate: bool) -> SyntheticQuestion | None:
        rng = random.Random(seed)
        attempts = (self._sampler.sample(rng, elaborate) for _ in range(_TRIES))
        if (state := next(filter(None, attempts), None)) is None:
            return None
        self._vocabulary.noise_words.clear()
        names: list[str] = []
        text = QuestionWriter(self._vocabulary, rng, names).question(state)
        text = self._add_noise(text.split(), rng)
        lower = rng.random() < 0.4
        text = text if lower else text[:1].upper() + text[1:]
        filled = {ord(placeholder(i)): n.lower() if lower else n for i, n in enumerate(names)}
        start = state.plan[0]
        given = 0 if isinstance(start, Start) and start.instances else rng.choice((1, None))
        question = Question(
            f"{SYNTHETIC}/{seed}",
            text.translate(filled) + rng.choice(("", "?")),
            plan_answers(self._graph, state),
            topics=tuple(dict.fromkeys(names[:given])),
            tags=(SYNTHETIC,),
        )
        return SyntheticQuestion(question, state.plan, tuple(self._vocabulary.noise_words))

    def _add_noise(self, words: list[str], rng: random.Random) -> str:
        """Join the words, dropping small ones and adding needless ones, as people do."""
        small = [i for i, word in enumerate(words) if i and word in _DROPPABLE]
        if small and rng.random() < _DROPPED:
            del words[rng.choice(small)]
        if rng.random() < _NOISE_WORD:
            words.insert(rng.randint(1, len(words)), self._vocabulary.noise_word(rng))
        if rng.random() < _FILLER:
            words.append(rng.choice(phrases.FILLERS))
        if rng.random() < _OPENING and words[0].startswith(("wh", "how")):
            words.insert(0, rng.choice(phrases.OPENINGS))
        return " ".join(words).replace(" 's", "'s")
