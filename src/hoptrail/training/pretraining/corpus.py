"""Read a corpus file, which lists graphs and their questions, and make them ready to train on."""

from __future__ import annotations

import logging
import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from hoptrail.answering.answerer import Answerer
from hoptrail.errors import InputError
from hoptrail.graph.protocol import Graph
from hoptrail.graph.terms import Hop
from hoptrail.policy.encoder.policy import EncoderPolicy
from hoptrail.questions.record import Question
from hoptrail.training.data.generated import QuestionGenerator
from hoptrail.training.data.questions import TrainingQuestion, training_questions
from hoptrail.training.settings import Settings, read_toml

_SYNTHETIC = 300  # questions for a graph that has none

_log = logging.getLogger("hoptrail")


class CorpusEntry(BaseModel):
    """One `[[graphs]]` table of a corpus file. Its paths are relative to that file."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    source: str
    description: str | None = None
    questions: list[str] = []
    synthetic: int | None = Field(default=None, ge=0)
    sample: int | None = Field(default=None, ge=1)
    held_out: bool = False


class CorpusFile(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    graphs: list[CorpusEntry] = Field(min_length=1)


class Source(NamedTuple):
    """An entry of a corpus, opened."""

    entry: CorpusEntry
    graph: Graph
    questions: Sequence[Question]


@dataclass(frozen=True)
class CorpusGraph:
    """A graph with its questions. All of a corpus's answerers hold one policy.

    Attributes:
        sample: The most questions that one pass takes from it.
    """

    answerer: Answerer
    items: list[TrainingQuestion]
    sample: int
    held_out: bool


def read_corpus(path: Path) -> list[CorpusEntry]:
    """Return a corpus file's entries, with their paths made absolute.

    Args:
        path: A TOML file of `[[graphs]]` tables.

    Raises:
        InputError: It cannot be read, has an unknown key, or holds out every graph.
    """
    try:
        entries = CorpusFile.model_validate(read_toml(path)).graphs
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(str(x + 1 if isinstance(x, int) else x) for x in problem["loc"])
        raise InputError(
            f"{path}: {where}: {problem['msg'].lower()}.\n"
            "Give each graph a [[graphs]] table, with the keys that docs/base-model.md lists."
        ) from error
    if all(entry.held_out for entry in entries):
        raise InputError(f"{path} holds out every graph.\nLeave some to train on.")

    def located(name: str) -> str:
        return name if "://" in name else str(path.parent / Path(name).expanduser())

    return [
        entry.model_copy(
            update={
                "source": located(entry.source),
                "description": entry.description and located(entry.description),
                "questions": list(map(located, entry.questions)),
            }
        )
        for entry in entries
    ]


def prepare_graphs(
    sources: Sequence[Source],
    policy: EncoderPolicy,
    settings: Settings,
    report: Callable[[int, int], None],
) -> list[CorpusGraph]:
    """Read each graph's gold queries, make its synthetic questions, and encode its relations.

    Args:
        sources: The opened entries.
        policy: The one that trains.
        settings: The run's.
        report: Takes the number of graphs done, and of all.
    """
    prepared, exclusion = [], "back" if settings.exclusion == "auto" else settings.exclusion
    thesaurus = None
    for number, (entry, graph, questions) in enumerate(sources):
        report(number, len(sources))
        answerer = Answerer(graph, policy, exclusion, settings.training_search)
        answerer.grammar.target_type(Hop(""))  # or every forked worker would measure the types
        labelled = [question for question in questions if question.is_labelled]
        if left_out := len(questions) - len(labelled):
            _log.warning(
                "%d questions of %s have no answers, and are left out.", left_out, entry.source
            )
        # A first turn only sets the scene. Each later one is asked alone, after the gold plan.
        labelled = [q for q in labelled if q.previous or not q.conversation]
        labelled = [replace(question, conversation=None) for question in labelled]
        if entry.held_out:
            items = training_questions(graph, answerer.linker, labelled, use_sparql=False)
        else:
            queried = [question for question in labelled if question.steps is None]
            items = [TrainingQuestion(q, q.steps) for q in labelled if q.steps is not None]
            items += training_questions(graph, answerer.linker, queried, settings.use_sparql)
        count = _SYNTHETIC * (not labelled) if entry.synthetic is None else entry.synthetic
        generator = QuestionGenerator(
            answerer, settings, count, is_main_source=True, thesaurus=thesaurus
        )
        items += generator.pool(f"corpus/{number}", count, math.inf)
        thesaurus = generator.thesaurus
        if entry.held_out and entry.sample:
            items = random.Random(settings.seed).sample(items, min(len(items), entry.sample))
        prepared.append(CorpusGraph(answerer, items, entry.sample or len(items), entry.held_out))
    return prepared
