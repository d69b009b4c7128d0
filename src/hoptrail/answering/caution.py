"""What a model has learned about when to doubt itself."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any


@dataclass(frozen=True)
class Caution:
    """The defaults are those of a model that has learned nothing.

    Attributes:
        weights: Of the signs from which confidence is computed, by name.
        calibrated: They were fitted on real questions.
        usage: For each word of the training questions, how often it came with each relation.
    """

    weights: dict[str, float] = field(default_factory=dict)
    calibrated: bool = False
    usage: dict[str, dict[str, int]] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Caution:
        return cls(**fields)
