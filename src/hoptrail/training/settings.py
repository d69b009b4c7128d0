"""The settings of a training run, and the file that changes them."""

from __future__ import annotations

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from hoptrail.errors import InputError
from hoptrail.search.settings import SearchSettings
from hoptrail.storage import unreadable


class Settings(BaseModel):
    """docs/settings.md describes each field. The defaults suit two cores."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    method: Literal["auto", "sft", "dpo", "fdport"] = "auto"
    backbone: str = "sentence-transformers/all-MiniLM-L6-v2"
    minutes: float = Field(default=20.0, gt=0)
    seed: int = Field(default=0, ge=0, lt=2**63)
    use_sparql: bool = True
    exclusion: Literal["auto", "never", "back", "start", "answer"] = "auto"

    rounds: int = Field(default=30, ge=1)
    patience: int = Field(default=2, ge=1)
    round_questions: int = Field(default=3000, ge=1)
    guided_width: int = Field(default=4, ge=0)
    training_beam: int = Field(default=5, ge=1)
    trees: int = Field(default=1, ge=1)
    simulations: int = Field(default=6, ge=0)
    paths: int = Field(default=5, ge=1)
    linked_share: float = Field(default=0.3, ge=0, le=1)
    emptied_share: float = Field(default=0.15, ge=0, le=1)

    flow: Literal["subtrajectory", "adjacent"] = "subtrajectory"
    flow_weight: float = Field(default=0.02, ge=0)
    detach_value: bool = False
    value_weight: float = Field(default=0.5, ge=0)  # λ, eq. 8
    value_margin: float = Field(default=0.3, ge=0)  # γ, eq. 19
    likelihood_weight: float = Field(default=1.0, ge=0)
    dpo_beta: float = Field(default=0.3, gt=0)

    tuned_layers: int = Field(default=3, ge=0)
    epochs: int = Field(default=2, ge=1)
    batch_size: int = Field(default=16, ge=1)
    backbone_rate: float = Field(default=1e-4, ge=0)
    head_rate: float = Field(default=1e-3, gt=0)

    search: SearchSettings = SearchSettings()

    @property
    def training_search(self) -> SearchSettings:
        """A narrower beam than when answering, since training searches thousands of times."""
        states = min(self.training_beam, self.search.beam_states)
        margin = 0.7 * self.search.beam_margin
        return self.search.model_copy(update={"beam_states": states, "beam_margin": margin})

    @property
    def uses_flow(self) -> bool:
        """Whether the run is FD-PORT, which alone trains the value head."""
        return self.method in ("auto", "fdport")


def read_settings(
    config: os.PathLike[str] | str | Mapping[str, Any] | None, **options: Any
) -> Settings:
    """The defaults, changed by a TOML file or a mapping, then by the options that are not None."""
    fields = (
        _read_toml(Path(config)) if isinstance(config, os.PathLike | str) else dict(config or {})
    )
    fields |= {name: value for name, value in options.items() if value is not None}
    try:
        settings = Settings.model_validate(fields)
    except ValidationError as error:
        problem = error.errors()[0]
        name = ".".join(map(str, problem["loc"]))
        cause = (
            "no such setting" if problem["type"] == "extra_forbidden" else problem["msg"].lower()
        )
        raise InputError(
            f"cannot set {name} to {problem['input']!r}: {cause}.\n"
            "docs/settings.md lists the settings and their values."
        ) from error
    if not settings.uses_flow:
        search = settings.search.model_copy(update={"value_weight": 0.0})
        return settings.model_copy(update={"search": search})
    return settings


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise unreadable(path, error) from error
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(
            f"{path} is not valid TOML: {error}.\nWrite one setting a line, such as: rounds = 4"
        ) from error
