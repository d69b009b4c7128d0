"""The part of the engine that works on plans and conversations."""

from __future__ import annotations

import logging
import typing
from collections.abc import Mapping, Sequence
from dataclasses import replace as replaced
from datetime import date
from pathlib import Path
from typing import Any

from hoptrail.answering.answer import Answer, NextSteps
from hoptrail.answering.answerer import Answerer
from hoptrail.answering.conversation import may_pick, picked_choice
from hoptrail.answering.steering.steerer import Steerer
from hoptrail.api.inputs import History, PathLike, listed, previous_plan, read_turns
from hoptrail.errors import InputError
from hoptrail.plans.checking import check_names
from hoptrail.plans.records import step_from_json, steps_from_json
from hoptrail.plans.steps import Plan
from hoptrail.questions.fields import check_text, question_from_json, read_reference
from hoptrail.questions.record import Question

Action = typing.Literal["remove", "replace", "insert", "set"]
MAX_OFFERS, MAX_SEARCH = 50, 200

_log = logging.getLogger("hoptrail")


class SteerableEngine:
    """The methods of `Engine` that take a plan.

    In each, `question`, `topics`, `today` and `after` are what the plan's question was asked with,
    as `Engine.ask` takes them. The question may be left out.
    """

    def __init__(self, answerer: Answerer, corrections: PathLike | None) -> None:
        self._answerer, self._steerer = answerer, Steerer(answerer)
        self._saved, self._warned_of_history = None, False
        if corrections is not None:
            from hoptrail.answering.steering.saved import SavedCorrections  # it reads files

            self._saved = SavedCorrections(answerer, Path(corrections).absolute())

    def run(
        self,
        steps: Mapping[str, Any],
        question: str = "",
        *,
        topics: Sequence[Any] = (),
        today: date | str | None = None,
        after: History = None,
    ) -> Answer:
        """Run a plan exactly as it stands.

        Args:
            steps: Those of an answer, an alternative, a choice or an offer; or any of that form.
            question: Only says which of its words each step is for.
            topics: As for `ask`.
            today: As for `ask`. A plan's own dates are fixed.
            after: As for `ask`.

        Returns:
            The plan's answer, whose `source` is "given".

        Raises:
            InputError: The plan is malformed, is over a limit, or names what the graph lacks.
        """
        asked = self._question(question or None, topics, today, after, need_text=False)
        return self._steerer.run(asked, steps_from_json(steps))

    def next_steps(
        self,
        steps: Mapping[str, Any] | None = None,
        question: str = "",
        *,
        at: int | None = None,
        replace: bool = False,
        kind: str | None = None,
        search: str = "",
        limit: int = 10,
        offset: int = 0,
        topics: Sequence[Any] = (),
        today: date | str | None = None,
        after: History = None,
    ) -> NextSteps:
        """List the steps that could come next in a plan, or stand at a place of it.

        Args:
            steps: A plan, finished or not. Without one, the starts are listed.
            question: The model ranks the steps for it, and its names and numbers give their values.
            at: A position in the plan, from 0. By default, each step goes as late as its kind may.
            replace: The steps are to replace the one at that position, not to go before it.
            kind: List only steps of this kind, such as "column".
            search: List only the steps that hold the most of these words. They may give a value
                that the question lacks, as "area over 500" does.
            limit: The most offers to return, up to 50.
            offset: How many to skip.
            topics: As for `ask`.
            today: As for `ask`.
            after: As for `ask`.

        Returns:
            A sequence of offers, the likeliest first. Each has its `text`, `size`, a few `members`,
            and the `steps` of the whole plan with it.

        Raises:
            InputError: As for `run`; or the plan has no such position.
        """
        if not (1 <= limit <= MAX_OFFERS and offset >= 0 and len(search) <= MAX_SEARCH):
            raise InputError(
                f"a page has 1 to {MAX_OFFERS} offers, from an offset of 0 or more, and a search "
                f"at most {MAX_SEARCH} characters.\nChange the limit, the offset or the search."
            )
        if search.strip():
            check_text(search)
        asked = self._question(question or None, topics, today, after, need_text=False)
        plan = () if steps is None else steps_from_json(steps, whole=False)
        page = slice(offset, offset + limit)
        return self._steerer.next_steps(asked, plan, at, replace, kind, search, page)

    def edit(
        self,
        steps: Mapping[str, Any],
        question: str = "",
        *,
        action: Action,
        at: int,
        step: Mapping[str, Any] | None = None,
        value: Any = None,
        complete: bool = False,
        topics: Sequence[Any] = (),
        today: date | str | None = None,
        after: History = None,
    ) -> Answer:
        """Change one step of a plan, keep the later ones that still apply, and run it.

        Args:
            steps: A finished plan.
            question: What it is for.
            action: "remove" the step, "replace" it, "insert" one before it, or "set" its value.
            at: The step's position, from 0.
            step: To replace or insert: an offer's `step`.
            value: To set: a name, `{"id": ...}`, a number, a date or some text.
            complete: With a new step, the model chooses all the later ones for the question.
            topics: As for `ask`.
            today: As for `ask`.
            after: As for `ask`.

        Returns:
            The new plan's answer. Its `notes` name the steps that were dropped.

        Raises:
            InputError: As for `run`; or the change does not suit the step at that position.
        """
        asked = self._question(question or None, topics, today, after, need_text=False)
        plan = steps_from_json(steps)
        if action == "remove":
            return self._steerer.remove(asked, plan, at)
        if action == "set" and value is not None:
            return self._steerer.set_value(asked, plan, at, read_reference(value, "value"))
        if action in ("replace", "insert") and step is not None:
            new = step_from_json(step)
            return self._steerer.put(asked, plan, at, new, action == "replace", complete)
        raise InputError(
            'the edit is incomplete.\nGive "remove"; "replace" or "insert", with a step; or "set", '
            "with a value."
        )

    def _question(
        self,
        text: str | None,
        topics: object,
        today: object,
        after: History,
        need_text: bool = True,
    ) -> Question:
        fields = {"question": text, "topics": listed(topics), "today": today}
        record = question_from_json(fields, "q1", need_text=need_text)
        return replaced(record, previous=self._previous(after))

    def _previous(self, after: History) -> Plan:
        check_names(self._answerer.graph, plan := previous_plan(after))
        return plan

    def _answer(self, question: Question) -> Answer:
        return self._given(question) or self._answerer.answer(question)

    def _given(self, question: Question) -> Answer | None:
        """Answer by the record's own plan or a saved correction. None leaves it to the model."""
        if question.steps:
            return self._steerer.run(replaced(question, topics=()), question.steps)
        if saved := self._saved and self._saved.answer(question):
            return saved
        if question.previous and not (
            self._answerer.settings.follow_ups or self._warned_of_history
        ):
            self._warned_of_history = True
            _log.warning(
                "This model has not learned follow-up questions, so it reads each question alone. "
                "The base has, and so has a model that is trained from it."
            )
        return None

    def _picked(self, question: Question, after: History) -> Answer | None:
        """Return the answer of the last turn's choice that a question picks, if it picks one."""
        if not (turns := read_turns(after)) or not may_pick(question.text):
            return None
        *earlier, last = turns
        if isinstance(last, Answer):
            choices, asked = last.choices, replaced(question, text=last.question)
        elif text := last.get("question"):  # only its plan was kept, so it is asked again
            asked = self._question(text, last.get("topics") or (), question.today, earlier)
            again = self._answer(asked)
            plans = [again.steps, *(choice["steps"] for choice in again.choices)]
            choices = again.choices if last.get("steps") in plans else ()
        else:
            return None
        choice = picked_choice(question.text, choices)
        return self._steerer.run(asked, steps_from_json(choice["steps"])) if choice else None
