"""The settings of a training run, and the file that changes them."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, AliasGenerator, BaseModel, ConfigDict, Field, ValidationError

from hoptrail.diagnosis.settings import DiagnosisSettings
from hoptrail.errors import InputError
from hoptrail.search.settings import SearchSettings
from hoptrail.storage import unreadable

Objective = Literal["sft", "dpo", "fdport"]

_HERE = Path(__file__).parent
PRESETS = tuple(sorted(path.stem for path in (_HERE / "presets").glob("*.toml")))

_OBJECTIVES: dict[str, Objective] = {"sft": "sft", "dr2": "sft", "dpo": "dpo"}
_OLD_NAMES = {
    "encoder_search": ["scout"],
    "no_topics_share": ["linked_share"],
    "empty_answer_share": ["emptied_share"],
}
_NAMES = AliasGenerator(validation_alias=lambda new: AliasChoices(new, *_OLD_NAMES.get(new, ())))


class Settings(BaseModel):
    """The settings of a run. docs/settings.md describes each, and the defaults suit two cores.

    Files and interrupted runs hold these names. So a renamed setting keeps its old name in
    `_OLD_NAMES`, and a new one has a default that changes nothing.

    Attributes:
        search: The `[search]` table, which the model keeps and answers with.
        dr2: The `[dr2]` table.
    """

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, alias_generator=_NAMES
    )

    method: Literal["auto", "sft", "dpo", "fdport", "dr2", "fdport+dr2"] = "auto"
    backbone: str = "sentence-transformers/all-MiniLM-L6-v2"
    base: str = "auto"
    minutes: float = Field(default=20.0, gt=0)
    seed: int = Field(default=0, ge=0, lt=2**63)
    use_sparql: bool = True
    exclusion: Literal["auto", "never", "back", "start", "answer"] = "auto"

    rounds: int = Field(default=30, ge=1)
    patience: int = Field(default=2, ge=1)
    first_round: int = Field(default=400, ge=1)
    round_questions: int = Field(default=3000, ge=1)
    synthetic: Annotated[int, Field(ge=0)] | Literal["auto"] = "auto"
    self_training: int = Field(default=1500, ge=0)
    dev_questions: int = Field(default=1000, ge=1)
    encoder_search: bool | Literal["auto"] = "auto"
    guided_width: int = Field(default=4, ge=0)
    training_beam: int = Field(default=5, ge=0)
    trees: int = Field(default=1, ge=1)
    simulations: int = Field(default=6, ge=0)
    paths: int = Field(default=5, ge=1)
    path_choice: Literal["likeliest", "random"] = "likeliest"
    reward: Literal["relative", "plain"] = "relative"
    ranked_plans: int = Field(default=30, ge=1)
    no_topics_share: float = Field(default=0.3, ge=0, le=1)
    empty_answer_share: float = Field(default=0.15, ge=0, le=1)

    flow: Literal["subtrajectory", "adjacent"] = "subtrajectory"
    flow_reduction: Literal["mean", "sum"] = "mean"
    flow_weight: float = Field(default=0.02, ge=0)
    detach_value: bool = False
    value_weight: float = Field(default=0.5, ge=0)  # λ, eq. 8
    value_margin: float = Field(default=0.3, ge=0)  # γ, eq. 19
    likelihood_weight: float = Field(default=1.0, ge=0)
    decline_weight: float = Field(default=0.0, ge=0)
    dpo_beta: float = Field(default=2.0, gt=0)

    tuned_layers: int = Field(default=3, ge=0)
    lora_rank: int = Field(default=16, ge=1)
    epochs: int = Field(default=2, ge=1)
    fewest_updates: int = Field(default=80, ge=1)
    batch_size: int = Field(default=16, ge=1)
    backbone_rate: float = Field(default=1e-4, ge=0)
    head_rate: float = Field(default=1e-3, gt=0)
    base_share: float = Field(default=0.25, ge=0, le=1)

    search: SearchSettings = SearchSettings()
    dr2: DiagnosisSettings = DiagnosisSettings()

    def with_search(self, **changes: object) -> "Settings":
        """Return a copy with some settings of the `[search]` table changed."""
        return self.model_copy(update={"search": self.search.model_copy(update=changes)})

    @property
    def training_search(self) -> SearchSettings:
        """A narrower beam than when answering, since training searches thousands of times."""
        states = min(self.training_beam or self.search.beam_states, self.search.beam_states)
        margin = 0.7 * self.search.beam_margin
        # The words' uses, which coverage goes by, are only counted once training is over.
        changes = {"beam_states": states, "beam_margin": margin, "coverage_weight": 0.0}
        return self.search.model_copy(update=changes | {"step_budget": 0})

    @property
    def generated_search(self) -> SearchSettings:
        """A beam narrower still, for questions whose plan is known, to find its closest rivals."""
        wider = self.training_search
        widths = {"beam_states": min(wider.beam_states, 3), "beam_steps": min(wider.beam_steps, 5)}
        return wider.model_copy(update=widths | {"beam_margin": 0.7 * wider.beam_margin})

    @property
    def objective(self) -> Objective:
        """What the method's rounds optimise. Only FD-PORT's trains the value head."""
        return _OBJECTIVES.get(self.method, "fdport")

    @property
    def repairs(self) -> bool:
        """Whether the method has DR²'s stages. Without their DPO, they would change nothing."""
        return self.method in ("dr2", "fdport+dr2") and self.dr2.dpo


def read_settings(
    config: os.PathLike[str] | str | Mapping[str, Any] | None,
    preset: str | None = None,
    causal: bool = False,
    **options: Any,
) -> Settings:
    """Return the defaults, changed by a preset, then by a configuration, then by the options.

    Args:
        config: A TOML file, or its tables as a mapping.
        preset: One of `PRESETS`.
        causal: Begin with the defaults for a causal language model.
        options: Single settings. One that is None is not set.

    Returns:
        Settings whose `model_fields_set` tells what was given from what is a default.

    Raises:
        InputError: The file cannot be read, or a preset, setting or value is unknown.
    """
    if preset is not None and preset not in PRESETS:
        raise InputError(f"there is no preset {preset!r}.\nChoose from: {', '.join(PRESETS)}.")
    fields: dict[str, Any] = {}
    for layer in (
        read_toml(_HERE / "causal.toml") if causal else {},
        read_toml(_HERE / "presets" / f"{preset}.toml") if preset else {},
        read_toml(Path(config)) if isinstance(config, os.PathLike | str) else config or {},
        {name: value for name, value in options.items() if value is not None},
    ):
        # Each layer is read alone first, so that a setting's old and new names override each other.
        for name, value in _validated(layer).model_dump(exclude_unset=True).items():
            fields[name] = fields.get(name, {}) | value if isinstance(value, dict) else value
    settings = _validated(fields)
    return settings if settings.objective == "fdport" else settings.with_search(value_weight=0.0)


def _validated(fields: Mapping[str, Any]) -> Settings:
    try:
        return Settings.model_validate(fields)
    except ValidationError as error:
        problem = error.errors()[0]
        name = ".".join(map(str, problem["loc"]))
        unknown = problem["type"] == "extra_forbidden"
        cause = "no such setting" if unknown else problem["msg"].lower()
        raise InputError(
            f"cannot set {name} to {problem['input']!r}: {cause}.\n"
            "docs/settings.md lists the settings and their values."
        ) from error


def read_toml(path: Path) -> dict[str, Any]:
    """Return a TOML file's tables, or raise `InputError` with the cause."""
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise unreadable(path, error) from error
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(
            f"{path} is not valid TOML: {error}.\nWrite one setting a line, such as: rounds = 4"
        ) from error
