"""DR² across graphs: the pairs of steps that a base confuses, and examples that repair them.

On one graph a teacher judges whether a confused pair is a defect. Here a pair is a defect if it is
confused on several graphs, which an ambiguous schema or a wrong label would not explain.
"""

import logging
import random
import time
from collections import Counter, defaultdict
from collections.abc import Sequence

from hoptrail.diagnosis.error_sampling import ErrorSampler
from hoptrail.diagnosis.inverse_questions import Preference
from hoptrail.graph.schema import Schema
from hoptrail.plans.steps import Plan
from hoptrail.policy.encoder.outline import outline
from hoptrail.processes.group import process_group
from hoptrail.training.dr2 import preference_examples
from hoptrail.training.objectives.examples import TrainingExample
from hoptrail.training.pretraining.corpus import CorpusGraph
from hoptrail.training.settings import Settings

# What only the gold plan has, and what only the wrong one has.
Confusion = tuple[tuple[str, ...], tuple[str, ...]]

_QUESTIONS = 12  # of each graph
_FEWEST_GRAPHS = 3
_SAMPLING_SHARE, _SHOWN = 0.75, 3

_log = logging.getLogger("hoptrail")


def confusion(schema: Schema, gold: Plan, wrong: Plan) -> Confusion:
    """Return how two plans differ, in terms that are the same on every graph.

    That is their kinds of step; or, where those agree, their relations' words and directions.
    """

    def kinds(plan: Plan) -> Counter[str]:
        return Counter(outline(step, True).kind for step in plan)

    def relations(plan: Plan) -> Counter[str]:
        hops = (hop for step in plan for hop in step.hops if hop.relation in schema.relations)
        return Counter(f"{schema.relations[hop.relation].words} {hop.direction}" for hop in hops)

    parts = relations if kinds(gold) == kinds(wrong) else kinds
    return tuple(sorted(parts(gold) - parts(wrong))), tuple(sorted(parts(wrong) - parts(gold)))


def repair_examples(
    graphs: Sequence[CorpusGraph], settings: Settings, deadline: float
) -> list[TrainingExample]:
    """Sample plans on the training graphs, and return DPO's examples for the recurring errors.

    Args:
        graphs: The whole corpus. Only questions with gold plans are used.
        settings: The run's.
        deadline: On the monotonic clock. Graphs that are not reached by then are left out.
    """
    rng, now = random.Random(f"{settings.seed}/defects"), time.monotonic()
    sampled_by = now + _SAMPLING_SHARE * (deadline - now)
    errors = defaultdict[Confusion, dict[int, list[Preference]]](dict)
    for number in rng.sample(range(len(graphs)), len(graphs)):
        graph = graphs[number]
        known = [] if graph.held_out else [(x.question, x.gold) for x in graph.items if x.gold]
        asked = rng.sample(known, min(len(known), _QUESTIONS))
        if not asked or process_group().run_on_main(lambda: time.monotonic() > sampled_by):
            continue
        for _, found in ErrorSampler(graph.answerer, settings.dr2, settings.seed).run(asked):
            for wrong, _share in found.errors if found else ():
                assert found is not None
                preference = Preference(found.case.question, found.case.gold.plan, wrong.plan)
                pair = confusion(graph.answerer.graph.schema, found.case.gold.plan, wrong.plan)
                errors[pair].setdefault(number, []).append(preference)

    defects = [pair for pair, own in errors.items() if len(own) >= _FEWEST_GRAPHS and any(pair)]
    defects.sort(key=lambda pair: -len(errors[pair]))
    _log.info("%d confused pairs, of which %d recur across graphs", len(errors), len(defects))
    for pair in defects[:_SHOWN]:
        gold, taken = (", ".join(side) or "nothing" for side in pair)
        _log.info("  %s in place of %s, on %d graphs", taken, gold, len(errors[pair]))
    examples = []
    for number, graph in enumerate(graphs):
        if preferences := [x for pair in defects for x in errors[pair].get(number, ())]:
            examples += preference_examples(graph.answerer, preferences, settings.seed, deadline)
    return examples
