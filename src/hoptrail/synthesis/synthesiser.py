"""Make questions, with their plans and answers, from a graph alone."""

from __future__ import annotations

import random
import re
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from hoptrail.english.stock import phrases
from hoptrail.english.words import ESSENTIAL_WORDS, STOP_WORDS
from hoptrail.graph.protocol import Graph
from hoptrail.graph.terms import Literal
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.legal.space import ExclusionMode
from hoptrail.plans.legal.states import State
from hoptrail.plans.steps import Match, Plan, Sort, Start
from hoptrail.plans.tables.rows import Cell, rows_of
from hoptrail.questions.record import SYNTHETIC, Question, Reference, first_column
from hoptrail.search.workers import batches, parallel_map
from hoptrail.synthesis.sampling.chains import MAX_ANSWERS
from hoptrail.synthesis.sampling.plans import PlanSampler
from hoptrail.synthesis.wording.filling import FIXED_SPACE
from hoptrail.synthesis.wording.lexicon.thesaurus import Thesaurus
from hoptrail.synthesis.wording.lexicon.vocabulary import Vocabulary
from hoptrail.synthesis.wording.questions import QuestionWriter
from hoptrail.synthesis.wording.writer import placeholder

_MAX_ROWS = 60
_BATCH_SIZE = 100
_DROPPED, _NOISE_WORD, _FILLER, _OPENING = 0.12, 0.12, 0.05, 0.05
_DROPPABLE = STOP_WORDS - ESSENTIAL_WORDS
_BEFORE_MARK = re.compile(r" (?=[,:?]|'s\b)")


class SyntheticQuestion(NamedTuple):
    """A question that training did not get from the user, with its gold plan.

    Attributes:
        question: Its text, answers and topics.
        plan: The plan that it was made from, or that labelled it.
        noise: Its words that were drawn at random, and so say nothing of the plan.
        complete: The question holds all of its answers or rows. Otherwise only its plan can judge
            another.
    """

    question: Question
    plan: Plan
    noise: tuple[str, ...] = ()
    complete: bool = True


def labelled(graph: Graph, question: Question, state: State) -> SyntheticQuestion:
    """Return a question with a plan's answers, as a question file would give them.

    Args:
        graph: The graph that the plan ran on.
        question: Its text and topics are kept.
        state: A finished plan. A large result is cut.
    """
    assert state.result is not None
    laid_out = state.result.layout is not None
    listed = rows_of(graph, state.plan, state.result, _MAX_ROWS if laid_out else MAX_ANSWERS)
    rows = tuple(tuple(map(_reference, row)) for row in listed.rows)
    ordered = any(isinstance(step, Sort) for step in state.plan)
    table = rows if state.result.is_table or ordered else None
    question = replace(question, answers=first_column(rows), rows=table, ordered=ordered)
    return SyntheticQuestion(question, state.plan, complete=listed.complete)


def _reference(cell: Cell) -> Reference | None:
    return cell.text if isinstance(cell, Literal) else cell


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
        if (sampled := self._sampler.sample(rng, elaborate)) is None:
            return None
        state, is_report, today = sampled
        self._vocabulary.noise_words.clear()
        names: list[str] = []
        text = QuestionWriter(self._vocabulary, rng, names).question(state, is_report)
        text = self._add_noise(text.split(), phrases.OMISSIBLE if is_report else _DROPPABLE, rng)
        lower = rng.random() < 0.4
        text = text if lower else text[:1].upper() + text[1:]
        filled = {ord(placeholder(i)): n.lower() if lower else n for i, n in enumerate(names)}
        start = state.plan[0]
        given = 0 if isinstance(start, Start) and start.instances else rng.choice((1, None))
        # Text to look for is no topic, and people who ask about records name none.
        sought = {step.text for step in state.plan if isinstance(step, Match)}
        topics = dict.fromkeys(name for name in names[:given] if not (is_report or name in sought))
        question = Question(
            f"{SYNTHETIC}/{seed}",
            text.translate(filled) + rng.choice(("", "?", "?", ".") if is_report else ("", "?")),
            topics=tuple(topics),
            tags=(SYNTHETIC,),
            today=today,
        )
        noise = tuple(self._vocabulary.noise_words)
        return labelled(self._graph, question, state)._replace(noise=noise)

    def _add_noise(self, words: list[str], droppable: frozenset[str], rng: random.Random) -> str:
        """Join the words, dropping small ones and adding needless ones, as people do."""
        small = [i for i, word in enumerate(words) if i and word in droppable]
        if small and rng.random() < _DROPPED:
            del words[rng.choice(small)]
        if rng.random() < _NOISE_WORD:
            words.insert(rng.randint(1, len(words)), self._vocabulary.noise_word(rng))
        if rng.random() < _FILLER:
            words.append(rng.choice(phrases.FILLERS))
        if rng.random() < _OPENING and words[0].startswith(("wh", "how")):
            words.insert(0, rng.choice(phrases.OPENINGS))
        return _BEFORE_MARK.sub("", " ".join(" ".join(words).replace(FIXED_SPACE, " ").split()))
