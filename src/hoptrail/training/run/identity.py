"""What a run must share with an interrupted one in order to resume it."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from pydantic import BaseModel

from hoptrail.graph.protocol import Graph
from hoptrail.questions.fields import question_to_json
from hoptrail.questions.record import Question
from hoptrail.training.settings import Settings

_MAY_CHANGE = {"minutes", "rounds", "patience"}

# A state of format 1 holds only a digest, of these settings under these names, in this order.
_FORMAT_1_SETTINGS = {
    "": """method backbone seed use_sparql exclusion first_round round_questions synthetic
        self_training dev_questions scout guided_width training_beam trees simulations paths
        ranked_plans linked_share emptied_share flow flow_weight detach_value value_weight
        value_margin likelihood_weight dpo_beta tuned_layers lora_rank epochs fewest_updates
        batch_size backbone_rate head_rate search dr2""",
    "search": """strategy ranking beam_states beam_steps beam_margin answer_share policy_share
        coverage_weight gist_weight policy_weight value_weight result_hint simulations c_puct
        epsilon temperature""",
    "dr2": """induce_share samples temperature judged_questions threshold dpo_beta dpo_epochs
        inverse_questions judge summarise dpo""",
}


class RunIdentity(NamedTuple):
    """The inputs that tell one run from another.

    Attributes:
        settings: As the user gave them. Those that only limit the run's length may change.
        earlier: The training settings of the model that the run goes on from, if any.
        graphs: Each is known by its counts and its relations. Only a base has several.
        questions: The training, development and unlabelled ones, in order.
    """

    settings: Settings
    earlier: Mapping[str, Any] | None
    graphs: Sequence[Graph]
    questions: Sequence[Question]

    def to_json(self) -> dict[str, Any]:
        """Return the record that a state stores, and that `differences` reads."""
        schemas = [graph.schema for graph in self.graphs]
        questions = [*map(question_to_json, self.questions)]
        return {
            "settings": self.settings.model_dump(exclude=_MAY_CHANGE),
            "earlier": self.earlier,
            "graph": [x for s in schemas for x in (s.triples, s.nodes, list(s.relations))],
            "questions": _digest(json.dumps(questions, sort_keys=True)),
        }

    def differences(self, stored: Mapping[str, Any]) -> list[str]:
        """Return a phrase for each way in which a stored run is not this one.

        The stored settings are read as a configuration file is. So a setting that was renamed since
        is found by its alias, and one that was added since has its default.
        """
        own = self.to_json()
        if "digest" in stored:
            settings = _format_1_settings(self.settings)
            questions = [*map(question_to_json, self.questions)]
            inputs = settings, self.earlier, tuple(own["graph"]), questions
            if stored["digest"] != _digest(repr(inputs)):
                return ["its settings, graph or questions differ; its release did not record which"]
            stored = own | {"settings": settings}
        before = type(self.settings).model_validate(stored["settings"])
        phrases = {
            "earlier": "it went on from another model, or from none",
            "graph": "its graph had other facts or relations",
            "questions": "it trained on, or held out, other questions",
        }
        changed = [phrase for key, phrase in phrases.items() if stored[key] != own[key]]
        return [*_changes(before.model_dump(), own["settings"]), *changed]


def _changes(before: Mapping[str, Any], now: Mapping[str, Any], table: str = "") -> Iterator[str]:
    for name, value in now.items():
        if isinstance(value, dict):
            yield from _changes(before[name], value, f"{name}.")
        elif before[name] != value:
            yield f"{table}{name} was {json.dumps(before[name])} and is {json.dumps(value)}"


def _format_1_settings(settings: BaseModel, table: str = "") -> dict[str, Any]:
    """Return the settings as format 1 listed them, finding each renamed one by its alias."""
    values = {
        alias: getattr(settings, name)
        for name, field in type(settings).model_fields.items()
        for alias in getattr(field.validation_alias, "choices", [name])
    }
    return {
        name: _format_1_settings(values[name], name) if name in _FORMAT_1_SETTINGS else values[name]
        for name in _FORMAT_1_SETTINGS[table].split()
    }


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()
