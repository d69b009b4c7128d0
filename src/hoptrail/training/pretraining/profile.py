"""A base's profile, which belongs to no graph: how common words are used, and a calibration."""

import copy
import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

from hoptrail.answering.answerer import Answerer
from hoptrail.answering.confidence.assessment import Assessor
from hoptrail.description.tables import Description
from hoptrail.english.similarity import related
from hoptrail.english.words import STOP_WORDS
from hoptrail.evaluation.evaluator import Evaluator, Outcome
from hoptrail.model.calibrator import Calibrator, fit_weights
from hoptrail.model.profile import Profile
from hoptrail.model.usage import SOLVED, STEP_PREFIX, WordUsage, count_words, stems
from hoptrail.plans.legal.idle import step_labels
from hoptrail.search.settings import SearchSettings
from hoptrail.search.workers import parallel_map
from hoptrail.store.embedded import EmbeddedGraph
from hoptrail.training.data.dataset import MIN_HELD_OUT
from hoptrail.training.data.questions import TrainingQuestion
from hoptrail.training.pretraining.corpus import CorpusGraph

_COMMON_SHARE, _FEWEST_GRAPHS = 0.08, 3  # of the graphs, whose questions must have a word
_NAMING_SHARE = 0.35  # of a word's questions, in which it names a part of the plan
_HIDDEN_RELATIONS, _HIDDEN_QUESTIONS = 8, 3  # of each held-out graph; and for each of those
_HIDDEN_SHARE = 0.1  # beside the questions that the graphs can answer


def held_out_outcomes(
    graphs: Sequence[CorpusGraph],
    search: SearchSettings,
    count: int,
    calibrator: Calibrator | None = None,
    deadline: float = math.inf,
) -> list[list[Outcome]]:
    """Answer the held-out graphs' questions with no topics given, and return each graph's outcomes.

    Args:
        graphs: The whole corpus.
        search: The settings to answer with.
        count: About how many questions to ask in all. They are the same ones each time.
        calibrator: With one, each answer is assessed as `ask` would.
        deadline: On the monotonic clock. Questions that it cuts off have no outcome.
    """
    held = [graph for graph in graphs if graph.held_out and graph.items]

    def answer(graph: CorpusGraph) -> list[Outcome]:
        answerer, size = copy.copy(graph.answerer), min(len(graph.items), -(-count // len(held)))
        answerer.settings = search
        if calibrator:
            answerer.assessor = Assessor(answerer.grammar, answerer.policy, calibrator)
        asked = [item.question for item in random.Random(0).sample(graph.items, size)]
        evaluator = Evaluator(answerer, True, assess_answers=bool(calibrator), deadline=deadline)
        return list(evaluator.run(asked))

    return list(parallel_map(lambda number: answer(held[number]), range(len(held))))


def with_hidden_relations(graph: CorpusGraph, rng: random.Random) -> Iterator[CorpusGraph]:
    """Yield copies of a graph that each lack one relation, with a few questions that need it.

    Args:
        graph: Only an imported one gives any. Its questions need `steps`.
        rng: Chooses the relations and the questions.
    """
    answerer, needing = graph.answerer, defaultdict[str, list[TrainingQuestion]](list)
    if not isinstance(whole := answerer.graph, EmbeddedGraph):
        return
    for item in graph.items:
        used = sorted({hop.relation for step in item.question.steps or () for hop in step.hops})
        used = [id for id in used if id not in whole.schema.type_relations]
        if used and not item.question.previous:
            needing[rng.choice(used)].append(item)
    for relation in rng.sample(sorted(needing), min(len(needing), _HIDDEN_RELATIONS)):
        tables = whole.description.explicit_tables() if whole.description else {}
        tables["relations"] = tables.get("relations", {}) | {relation: {"hide": True}}
        lacking = whole.described(Description.model_validate(tables))
        own = Answerer(lacking, answerer.policy, answerer.exclusion_mode, answerer.settings)
        asked = rng.sample(needing[relation], min(len(needing[relation]), _HIDDEN_QUESTIONS))
        yield CorpusGraph(own, asked, len(asked), held_out=True)


def base_profile(graphs: Sequence[CorpusGraph], search: SearchSettings, count: int) -> Profile:
    """Return the profile of a trained base. It names no relation, and holds no question.

    Args:
        graphs: The whole corpus. The calibration is fitted on those that were held out, also
            with relations hidden, so that it distrusts a plan that only stands in for another.
        search: The settings that the base answers with.
        count: About how many held-out questions to fit it on.
    """
    calibrator = Calibrator({}, _common_usage(graphs))
    rng = random.Random(0)
    lacking = [x for graph in graphs if graph.held_out for x in with_hidden_relations(graph, rng)]
    outcomes = held_out_outcomes(graphs, search, count, calibrator)
    asked = round(_HIDDEN_SHARE * sum(map(len, outcomes)) / _HIDDEN_QUESTIONS)
    lacking = rng.sample(lacking, min(asked, len(lacking)))
    outcomes += held_out_outcomes(lacking, search, _HIDDEN_QUESTIONS * asked, calibrator)
    cases = [outcome for outcome in chain.from_iterable(outcomes) if outcome.features]
    if len(cases) >= MIN_HELD_OUT:
        weights = fit_weights([case.features for case in cases], [case.all_right for case in cases])
        calibrator = replace(calibrator, weights=weights)
    return Profile(exclusion=graphs[0].answerer.exclusion_mode, calibrator=calibrator)


def _common_usage(graphs: Sequence[CorpusGraph]) -> WordUsage:
    """Count the words that many graphs' questions have against the kinds of step.

    A word such as "age", which often names a relation, is left out: a plan must account for it.
    """
    totals = defaultdict[str, Counter[str]](Counter)
    spread, naming = Counter[str](), Counter[str]()
    trained = [graph for graph in graphs if not graph.held_out]
    for graph in trained:
        usage: WordUsage = {}
        for item in graph.items:
            if item.gold:
                count_words(usage, grammar := graph.answerer.grammar, item.question, item.gold)
                labels = " ".join(x for step in item.gold for x in step_labels(grammar, step))
                said, named = stems(item.question.text) - STOP_WORDS, stems(labels)
                naming.update(word for word in said if any(related(word, x) for x in named))
        spread.update(usage.keys())
        for word, counts in usage.items():
            general = {p: n for p, n in counts.items() if p == SOLVED or p.startswith(STEP_PREFIX)}
            totals[word].update(general)
    needed = max(_COMMON_SHARE * len(trained), _FEWEST_GRAPHS)
    return {
        word: dict(counts)
        for word, counts in sorted(totals.items())
        if spread[word] >= needed and naming[word] < _NAMING_SHARE * counts[SOLVED]
    }
