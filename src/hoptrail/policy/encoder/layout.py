"""The names of the head's rows, so that saved weights outlive a new kind of step or feature.

A layout is saved beside the weights. Loading moves each row to where its name now stands.
"""

from __future__ import annotations

import json
from collections.abc import Hashable, Mapping, Sequence
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hoptrail.policy.encoder.features import (
    ATTACHMENTS,
    FEATURES,
    KINDS,
    MARKS,
    MENTION_FEATURES,
    ROLES,
)
from hoptrail.policy.encoder.scoring.formulas import EVIDENCE, GAIN, RANK, STEP_OUTPUTS

Layout = Mapping[str, Sequence[str]]


@cache
def _version_1() -> Layout:
    """Return the layout of version 1, which saved none. Never edit its file."""
    return dict(json.loads(Path(__file__).with_name("layout-v1.json").read_bytes()))


def current_layout() -> dict[str, list[str]]:
    """Return the names of this version's rows, in order, as JSON data."""
    return {
        "kinds": list(KINDS),
        "roles": list(ROLES),
        "features": list(FEATURES),
        "marks": list(MARKS),
        "mention features": list(MENTION_FEATURES),
    }


def align(
    name: str, array: NDArray[Any], saved: Layout | None, moment: bool = False
) -> NDArray[Any]:
    """Return a saved parameter with its rows in the current layout.

    A row that was not saved is zero, so no score that the model gave before changes. A new kind
    of step starts from its prior score.

    Args:
        name: As in the policy's `network.named_parameters()`, such as "head.kind_scores".
        array: The parameter as it was saved. It is returned itself if nothing has to move.
        saved: What `current_layout` gave when it was saved, or None for version 1.
        moment: The array is an optimizer's state for the parameter, so every new row is zero.
    """
    before, now = saved or _version_1(), current_layout()
    if before == now or not array.ndim:
        return array
    old_axes, new_axes = _named_axes(before).get(name, {}), _named_axes(now).get(name, {})
    for axis, labels in old_axes.items():
        unnamed = array.shape[axis] - len(labels)
        rows = {label: row for row, label in enumerate(labels, unnamed)}
        order = [*range(unnamed), *(rows.get(label, -1) for label in new_axes[axis])]
        zeros = np.zeros_like(array.take([0], axis))
        array = np.concatenate([array, zeros], axis).take(order, axis)
    if name == "head.kind_scores" and not moment:
        for row, kind in enumerate(KINDS):
            if kind not in before["kinds"]:
                array[row, EVIDENCE] = KINDS[kind].prior / GAIN
    return array


def _named_axes(layout: Layout) -> dict[str, dict[int, Sequence[Hashable]]]:
    """Return the labels along each parameter's named axes. Any unnamed rows come before those."""
    kinds, roles, features = layout["kinds"], layout["roles"], layout["features"]
    axes: dict[str, dict[int, Sequence[Hashable]]] = {
        "head.marks.weight": {1: layout["marks"]},
        "head.mention.0.weight": {1: layout["mention features"]},
        "head.match": {0: layout["mention features"]},
        "head.scales": {0: roles},
        "head.feature_weights": {0: [*kinds, *range(ATTACHMENTS)], 1: features},
        "head.kind_scores": {0: kinds},
        "head.reuse": {0: kinds},
    }
    for part in ("weight", "bias"):
        axes[f"head.keys.{part}"] = {0: [*product(roles, range(RANK))]}
        axes[f"head.outputs.{part}"] = {0: [*product(kinds, range(STEP_OUTPUTS))]}
        axes[f"head.question.{part}"] = {0: [*product(range(ATTACHMENTS), features)]}
    return axes
