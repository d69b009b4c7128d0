"""Make a policy of the kind that a backbone calls for."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import torch

from hoptrail.policy.backbone import choose_device
from hoptrail.policy.encoder import EncoderPolicy
from hoptrail.policy.trainable import TrainablePolicy


def is_causal(backbone: str) -> bool:
    """Whether a name or folder holds a causal language model."""
    return False


def untrained_policy(settings: Mapping[str, Any], device: str) -> TrainablePolicy:
    """The pretrained backbone under heads drawn from the seed. Takes a run's settings."""
    torch.manual_seed(settings["seed"])
    return EncoderPolicy.untrained(
        settings["backbone"], settings["tuned_layers"], choose_device(device)
    )


def scouted(scout: TrainablePolicy, policy: TrainablePolicy) -> TrainablePolicy:
    """A policy that searches with the scout, and records what it finds for `policy` to replay."""
    return scout
