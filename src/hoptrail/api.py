"""The public verbs. Each command is a thin call of one.

Torch and the model's libraries are imported on first use, so the verbs that need no model start
at once.
"""

from __future__ import annotations

import json
import logging
import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from hoptrail.answering.answer import Answer
from hoptrail.answering.answerer import Answerer, refusal
from hoptrail.answering.model import KIND, load_model
from hoptrail.errors import InputError
from hoptrail.evaluation.runs import Outcome, Trial, report
from hoptrail.evaluation.scoring import score_files
from hoptrail.graph import export, store, summary
from hoptrail.graph.embedded import EmbeddedGraph
from hoptrail.questions.files import BadRecord, question_from_json, scan_questions
from hoptrail.questions.queries import read_query
from hoptrail.questions.record import Question
from hoptrail.storage import check_target, replace_file
from hoptrail.training.progress import Progress, TrainingReport
from hoptrail.training.settings import read_settings

PathLike = str | os.PathLike[str]
GraphLike = PathLike | EmbeddedGraph
# A question file; or several, or records as a JSON Lines file holds them, in any mixture.
Questions = PathLike | Iterable[PathLike | Mapping[str, Any]]
Config = PathLike | Mapping[str, Any]

_log = logging.getLogger("hoptrail")


def open_graph(graph: GraphLike) -> EmbeddedGraph:
    """Open an imported graph, or a graph file or folder, which is imported once and cached.

    Pass the result to the other verbs in place of a path. Its own methods are not public.
    """
    return graph if isinstance(graph, EmbeddedGraph) else store.open_graph(os.fspath(graph))


def import_graph(sources: PathLike | Iterable[PathLike], out: PathLike) -> EmbeddedGraph:
    """Read graph files, and folders of them, into the folder `out`, and open it."""
    listed = [sources] if isinstance(sources, str | os.PathLike) else sources
    return store.import_graph([Path(source) for source in listed], Path(out))


def info(graph: GraphLike) -> dict[str, Any]:
    """A graph's counts of `triples`, `nodes` and `relations`, with its types and relations."""
    return summary.summarise(open_graph(graph))


def export_graph(graph: GraphLike, out: PathLike) -> None:
    """Write the N-Triples on which every answer's SPARQL runs."""
    export.export_graph(open_graph(graph), Path(out))


def train(
    graph: GraphLike,
    questions: Questions,
    out: PathLike,
    *,
    dev: Questions = (),
    minutes: float | None = None,
    seed: int | None = None,
    method: str | None = None,
    backbone: str | None = None,
    config: Config | None = None,
    device: str = "auto",
    from_model: PathLike | None = None,
    on_progress: Callable[[Progress], None] | None = None,
) -> TrainingReport:
    """Learn a graph from questions with answers, and save the best model in the folder `out`.

    An interrupted run resumes when it is called again with the same arguments.

    Args:
        dev: Questions that choose the best round. Without them, some are held out.
        minutes: Bounds the whole run; 20 by default.
        config: A TOML file or a mapping of settings, which the other arguments override.
        from_model: A model to go on from.
    """
    began = time.monotonic()
    settings = read_settings(config, minutes=minutes, seed=seed, method=method, backbone=backbone)
    check_target(Path(out), KIND)
    examples, held = _sound_records(questions), _sound_records(dev)
    if not examples:
        raise InputError(
            "training needs questions with their answers.\n"
            'Give a JSON Lines file of records like {"question": "...", "answers": ["..."]}.'
        )
    opened = open_graph(graph)
    earlier = None if from_model is None else load_model(Path(from_model), device)
    if earlier is not None:
        inherited = {name: earlier.settings[name] for name in ("backbone", "tuned_layers")}
        if backbone not in (None, inherited["backbone"]):
            raise InputError(
                f"{from_model} is built on {inherited['backbone']}, not on {backbone}.\n"
                "Leave out --backbone, or train a new model without --from."
            )
        settings = settings.model_copy(update=inherited)

    from hoptrail.training.trainer import Run, train_model

    run = Run(opened, examples, held, Path(out), settings, device, earlier, began)
    return train_model(run, on_progress or (lambda _: None))


class Engine:
    """A graph and a model, kept loaded to answer many questions.

    Args:
        model: A model's folder. Without one, the untrained encoder guesses from names alone.
        search: `beam` or `tree`, in place of the model's own strategy.
        config: A TOML file or a mapping, whose `search` table changes the model's own settings.
    """

    def __init__(
        self,
        graph: GraphLike,
        model: PathLike | None = None,
        *,
        search: str | None = None,
        config: Config | None = None,
        device: str = "cpu",
    ) -> None:
        settings = read_settings(config)
        changes = settings.search.model_dump(exclude_unset=True)
        changes |= {"strategy": search} if search else {}
        chosen = read_settings({"search": changes}).search
        opened = open_graph(graph)
        if model is None:
            from hoptrail.training.trainer import untrained_policy

            _log.warning("No model was given, so answers are rough guesses. Run hoptrail train.")
            policy = untrained_policy(settings, device)
            policy.head.prepare_to_guess()
            self._answerer = Answerer(opened, policy, "back", chosen)
        else:
            loaded = load_model(Path(model), device)
            chosen = loaded.search.model_copy(update=changes)
            self._answerer = Answerer(opened, loaded.policy, loaded.habit, chosen)

    def ask(self, question: str, *, topics: Sequence[Any] = ()) -> Answer:
        """Answer a question. Topics are names, or `{"id": ...}`; without them, names are linked."""
        given = [topics] if isinstance(topics, str) else list(topics)
        return self._answerer.answer(
            question_from_json({"question": question, "topics": given}, "q1")
        )

    def ask_all(self, questions: Questions, *, link: bool = False) -> Iterator[Answer]:
        """An answer for each question, in order. A bad record gets `no_answer`, with the reason."""
        return self._answerer.answer_all(_records(questions), link)

    def evaluate(
        self,
        questions: Questions,
        *,
        link: bool = False,
        predictions: PathLike | None = None,
        analyse: bool = True,
        on_progress: Callable[[Progress], None] | None = None,
    ) -> dict[str, Any]:
        """Every metric, where accuracy is lost, and the scores by tag and by plan length.

        Args:
            link: Ignore the given topics, and find the entities.
            predictions: A JSON Lines file to write the answers to.
            analyse: Search again for each wrong answer, to say where it was lost.
        """
        records = [self._labelled(record) for record in _records(questions)]
        asked = [r for r in records if isinstance(r, Question) and r.answers is not None]
        if not asked:
            causes = [record.message for record in records if isinstance(record, BadRecord)]
            raise InputError(
                causes[0]
                if causes
                else 'no question has answers to score against.\nAdd an "answers" list to each.'
            )
        results = Trial(self._answerer, link, analyse, trails=bool(predictions)).run(asked)
        scored, outcomes = [], []
        with ExitStack() as stack:
            lines = None
            if predictions:
                path = stack.enter_context(replace_file(Path(predictions)))
                lines = stack.enter_context(path.open("w", encoding="utf-8"))
            for record in records:
                if isinstance(record, BadRecord):
                    outcome = Outcome(
                        answer=refusal(record, record.message), problem=record.message
                    )
                    scored.append(Question(record.id, record.text))
                elif record.answers is not None:
                    outcome = next(results)
                    scored.append(record)
                else:
                    continue
                if outcome.problem:
                    _log.warning("question %s scores zero: %s", record.id, outcome.problem)
                if lines and outcome.answer:
                    lines.write(json.dumps(outcome.answer.to_json()) + "\n")
                outcomes.append(replace(outcome, answer=None))
                if on_progress:
                    on_progress(Progress("answering", len(outcomes), len(records), None))
        return report(scored, outcomes, analyse) | {"unlabelled": len(records) - len(outcomes)}

    def _labelled(self, record: Question | BadRecord) -> Question | BadRecord:
        if isinstance(record, BadRecord) or record.answers is not None:
            return record
        try:
            return read_query(self._answerer.graph, self._answerer.linker, record).question
        except InputError as error:
            return BadRecord(record.id, record.text, str(error))


def ask(
    graph: GraphLike, question: str, model: PathLike | None = None, *, topics: Sequence[Any] = ()
) -> Answer:
    """Answer one question. For several, an `Engine` loads the model only once."""
    return Engine(graph, model).ask(question, topics=topics)


def evaluate(
    graph: GraphLike,
    questions: Questions,
    model: PathLike,
    *,
    link: bool = False,
    predictions: PathLike | None = None,
) -> dict[str, Any]:
    """Score a model on labelled questions, as `Engine.evaluate` does."""
    return Engine(graph, model).evaluate(questions, link=link, predictions=predictions)


def score(predictions: PathLike, questions: PathLike | Iterable[PathLike]) -> dict[str, Any]:
    """Score any system's answers against question files. Needs no graph and no model."""
    listed = [questions] if isinstance(questions, str | os.PathLike) else questions
    return score_files(Path(predictions), [Path(path) for path in listed])


def _records(questions: Questions) -> list[Question | BadRecord]:
    records: list[Question | BadRecord] = []
    for item in [questions] if isinstance(questions, str | os.PathLike) else questions:
        if isinstance(item, str | os.PathLike):
            records += scan_questions(Path(item))
            continue
        number = str(len(records) + 1)
        try:
            records.append(question_from_json(item, number, f"record {number}"))
        except InputError as error:
            records.append(BadRecord(number, "", f"record {number}: {error}"))
    return records


def _sound_records(questions: Questions) -> list[Question]:
    sound = []
    for record in _records(questions):
        if isinstance(record, BadRecord):
            raise InputError(record.message)
        sound.append(record)
    return sound
