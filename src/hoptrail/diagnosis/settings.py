"""The settings of DR². The paper gives only the threshold."""

from __future__ import annotations

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class DiagnosisSettings(BaseModel):
    """The `[dr2]` table of a configuration file; docs/settings.md describes each field."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    induce_share: float = Field(default=0.2, gt=0, le=1)
    samples: int = Field(default=8, ge=1)  # m, eq. 1
    temperature: float = Field(default=1.0, gt=0)
    judged_questions: int = Field(default=8, ge=2)
    threshold: float = Field(default=0.75, ge=0, le=1)
    pooling: Literal["structures", "relations"] = "structures"
    dpo_beta: float = Field(default=0.3, gt=0)
    dpo_epochs: int = Field(default=1, ge=1)

    inverse_questions: bool = True
    judge: bool = True
    summarise: bool = True
    dpo: bool = True
