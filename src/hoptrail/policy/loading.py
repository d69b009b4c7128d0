"""Make a policy of the kind that a backbone calls for."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

from hoptrail.policy.backbone import check_memory, choose_device, is_causal_config, read_config
from hoptrail.policy.causal.network import require_peft
from hoptrail.policy.causal.policy import CausalPolicy
from hoptrail.policy.causal.proxy import ProxyPolicy
from hoptrail.policy.encoder.policy import EncoderPolicy
from hoptrail.policy.protocol import Policy
from hoptrail.policy.trainable import TrainablePolicy


def is_causal(backbone: str) -> bool:
    """Whether a name or folder holds a causal language model."""
    return is_causal_config(read_config(backbone))


def check_backbone(backbone: str, training: bool, device: torch.device) -> None:
    """Refuse a backbone that this machine cannot run, before its weights are read."""
    check_memory(backbone, training, device)
    if is_causal(backbone):
        require_peft()


def untrained_policy(settings: Mapping[str, Any], device: str) -> TrainablePolicy:
    """The pretrained backbone under heads drawn from the seed. Takes a run's settings."""
    backbone, layers, chosen = settings["backbone"], settings["tuned_layers"], choose_device(device)
    check_backbone(backbone, True, chosen)
    torch.manual_seed(settings["seed"])
    if is_causal(backbone):
        return CausalPolicy.untrained(backbone, layers, settings["lora_rank"], chosen)
    return EncoderPolicy.untrained(backbone, layers, chosen)


def saved_policy(
    folder: Path, causal: bool, settings: Mapping[str, Any], device: torch.device
) -> TrainablePolicy:
    """Open what a policy's `save` wrote. Takes the settings of its run."""
    layers = int(settings["tuned_layers"])
    if causal:
        return CausalPolicy.load(folder, layers, int(settings["lora_rank"]), device)
    return EncoderPolicy.load(folder, layers, device)


def with_proxy_search(scout: Policy, policy: TrainablePolicy) -> Policy:
    """A policy that searches with the scout, and records what it finds for `policy` to replay."""
    if not isinstance(policy, CausalPolicy):
        raise TypeError(f"only a language model takes a scout, not {type(policy).__name__}")
    return ProxyPolicy(scout, policy.plan_tokenizer)
