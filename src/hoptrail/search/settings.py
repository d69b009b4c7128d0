"""The settings of search and ranking. A model stores them, and answers with them."""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import AliasChoices, BaseModel, ConfigDict, Field

_SIMILARITY_NAMES = AliasChoices("similarity_weight", "gist_weight")  # files may hold the old one
_STEP_BUDGET = 1500


class SearchSettings(BaseModel):
    """The `[search]` table of a configuration file; docs/settings.md describes each field."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    strategy: Literal["beam", "tree"] = "beam"
    ranking: Literal["whole", "steps"] = "whole"
    tables: bool = True
    follow_ups: bool = False
    beam_states: int = Field(default=12, ge=1)  # B1
    beam_steps: int = Field(default=10, ge=1)  # B2
    beam_margin: float = Field(default=10.0, gt=0)
    answer_share: float = Field(default=0.5, gt=0, le=1)
    step_budget: Annotated[int, Field(ge=0)] | Literal["auto"] = "auto"
    policy_share: float = Field(default=0.4, ge=0, le=1)
    coverage_weight: float = Field(default=0.0, ge=0)
    similarity_weight: float = Field(default=0.0, ge=0, validation_alias=_SIMILARITY_NAMES)
    policy_weight: float = Field(default=1.0, ge=0)
    value_weight: float = Field(default=0.3, ge=0)
    result_hint: float = Field(default=5.0, ge=0)
    simulations: int = Field(default=64, ge=1)
    c_puct: float = Field(default=0.3, ge=0)
    epsilon: float = Field(default=0.1, ge=0, le=1)
    temperature: float = Field(default=0.1, gt=0)
    extra_visits: int = Field(default=1, ge=0)  # added to N(s) in eq. 3
    pool_untried: bool = True

    def answering(self, is_causal_lm: bool, many_relations: bool = False) -> SearchSettings:
        """Return the settings with a narrower margin: only training gains from unlikely plans.

        Args:
            is_causal_lm: The policy is a language model, whose margin is narrow already and is
                kept.
            many_relations: The graph has so many that most steps miss the policy's caches. The
                budget is then on, unless the ranking has a similarity, which needs finished plans.
        """
        if is_causal_lm:
            return self
        margin = self.answer_share * self.beam_margin
        changes = {"beam_margin": margin, "answer_share": 1.0}
        if self.step_budget == "auto" and many_relations and not self.similarity_weight:
            changes["step_budget"] = _STEP_BUDGET
        return self.model_copy(update=changes)
