"""Answer a question as its saved correction says, before any model has learned it."""

from __future__ import annotations

import logging
from dataclasses import replace
from datetime import date
from pathlib import Path

from hoptrail.answering.answer import Answer
from hoptrail.answering.answerer import Answerer
from hoptrail.answering.cells import cell_json, table_fields
from hoptrail.answering.steering.steerer import Steerer
from hoptrail.errors import InputError
from hoptrail.graph.terms import Node
from hoptrail.plans.tables.rows import Cell
from hoptrail.questions.files import scan_questions
from hoptrail.questions.queries import read_query
from hoptrail.questions.record import Question, Reference

_NOTE = "this answer comes from a saved correction"
_LISTED = "the correction lists the answers, so they were not computed from the graph"

_log = logging.getLogger("hoptrail")


class SavedCorrections:
    """The corrections in a file, which is read again whenever it has changed.

    Args:
        answerer: Holds the graph and the model.
        path: A question file. It need not exist yet.
    """

    def __init__(self, answerer: Answerer, path: Path) -> None:
        self._answerer, self._steerer, self._path = answerer, Steerer(answerer), path
        self._stamp: object = None
        self._records: dict[object, list[Question]] = {}

    def answer(self, question: Question) -> Answer | None:
        """Return the answer that the latest correction of a question gives, or None.

        Args:
            question: It must have the correction's words, in any case, and its topics; and its
                date and previous plan, where the correction has one.
        """
        for record in reversed(self._current().get(_key(question), ())):
            same_day = record.today in (None, question.today or date.today())
            if same_day and record.previous in ((), question.previous):
                try:
                    answer = self._answer(question, record)
                except InputError as error:  # the graph has changed since
                    _log.warning("%s no longer applies: %s", record.origin, error)
                    return None
                return replace(answer, source="correction", notes=(_NOTE, *answer.notes))
        return None

    def _answer(self, question: Question, record: Question) -> Answer:
        graph, linker = self._answerer.graph, self._answerer.linker
        if plan := record.steps or read_query(graph, linker, record).plan:
            return self._steerer.run(question, plan)

        def cell(given: Reference | None) -> Cell:
            if isinstance(given, float):
                return int(given) if given.is_integer() else given
            terms = linker.resolve(given) if isinstance(given, str | Node) else []
            return terms[0] if len(terms) == 1 else given

        answer = Answer(id=question.id, question=question.text, status="answered", confidence=1.0)
        answer = replace(answer, notes=(_LISTED,))
        if rows := [list(map(cell, row)) for row in record.rows or ()]:
            columns = [f"column {number}" for number in range(1, len(rows[0]) + 1)]
            return replace(answer, **table_fields(graph, columns, rows))
        items = (cell_json(graph, cell(given)) for given in record.answers or ())
        return replace(answer, answers=tuple(filter(None, items)))

    def _current(self) -> dict[object, list[Question]]:
        try:
            status = self._path.stat()
        except OSError:
            return {}
        if (stamp := (status.st_ino, status.st_mtime_ns, status.st_size)) != self._stamp:
            records: dict[object, list[Question]] = {}
            try:
                for record in scan_questions(self._path) if status.st_size else ():
                    if isinstance(record, Question) and record.is_labelled:
                        records.setdefault(_key(record), []).append(record)
            except InputError as error:
                _log.warning("No correction applies: %s", error)
            self._records, self._stamp = records, stamp
        return self._records


def _key(question: Question) -> object:
    return " ".join(question.text.casefold().split()).rstrip("?.! "), frozenset(question.topics)
