"""The order in which a base meets its corpus. The seed alone decides it, so a run can resume."""

import random
from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

from hoptrail.search.workers import batches
from hoptrail.training.pretraining.corpus import CorpusGraph

_JOB = 24  # questions of one graph, which are searched together


class Job(NamedTuple):
    """Some questions of one graph, by their positions."""

    graph: int
    questions: Sequence[int]


def jobs(graphs: Sequence[CorpusGraph], seed: int) -> Iterator[Job]:
    """Yield jobs without end, pass after pass, each pass with the graphs mixed.

    A graph with more questions than its `sample` gives the next ones in each pass.

    Args:
        graphs: Those that are held out give none. Some other must have a question.
        seed: The run's.
    """
    rng = random.Random(f"{seed}/corpus")
    orders = [rng.sample(range(len(graph.items)), len(graph.items)) for graph in graphs]
    for done in count():
        found = []
        for number, (graph, order) in enumerate(zip(graphs, orders, strict=True)):
            size = 0 if graph.held_out else min(graph.sample, len(order))
            taken = [order[(done * size + place) % len(order)] for place in range(size)]
            found += [Job(number, batch) for batch in batches(rng.sample(taken, size), _JOB)]
        yield from rng.sample(found, len(found))
