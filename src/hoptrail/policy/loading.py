"""Make a policy of the kind that a backbone calls for."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

from hoptrail.policy.backbone import check_memory, choose_device, is_causal_config, read_config
from hoptrail.policy.causal.network import require_peft
from hoptrail.policy.causal.policy import CausalPolicy
from hoptrail.policy.causal.scorer import ProxyPolicy
from hoptrail.policy.encoder.policy import EncoderPolicy
from hoptrail.policy.protocol import Policy
from hoptrail.policy.trainable import TrainablePolicy


def is_causal(backbone: str) -> bool:
    """Return whether a backbone is a causal language model. Only its config is read.

    Args:
        backbone: A name on the Hugging Face hub, or a folder.

    Raises:
        HoptrailError: It cannot be found or read.
    """
    return is_causal_config(read_config(backbone))


def check_backbone(backbone: str, training: bool, device: torch.device) -> None:
    """Refuse a backbone that this machine cannot run, before its weights are read.

    Args:
        backbone: A name on the Hugging Face hub, or a folder.
        training: Allow for the memory that training adds.
        device: Where it would run.

    Raises:
        InputError: It is too large, or is a language model and peft is not installed.
    """
    check_memory(backbone, training, device)
    if is_causal(backbone):
        require_peft()


def untrained_policy(settings: Mapping[str, Any], device: str) -> TrainablePolicy:
    """Return a pretrained backbone under new heads. This seeds torch's random state.

    Args:
        settings: A run's, as a dictionary: `backbone`, `tuned_layers`, `lora_rank` and `seed`.
        device: A torch device's name, or "auto".

    Raises:
        HoptrailError: The backbone cannot be had, or cannot train on the device.
    """
    backbone, layers, chosen = settings["backbone"], settings["tuned_layers"], choose_device(device)
    check_backbone(backbone, True, chosen)
    torch.manual_seed(settings["seed"])
    if is_causal(backbone):
        return CausalPolicy.untrained(backbone, layers, settings["lora_rank"], chosen)
    return EncoderPolicy.untrained(backbone, layers, chosen)


def saved_policy(
    folder: Path, causal: bool, settings: Mapping[str, Any], device: torch.device
) -> TrainablePolicy:
    """Open a saved policy in torch, so that it can train.

    Args:
        folder: What the policy's `save` wrote.
        causal: It is a language model.
        settings: Those of the run that trained it, which say what was tuned.
        device: Where its weights go.

    Raises:
        OSError, ValueError, KeyError: The folder is damaged.
    """
    layers = int(settings["tuned_layers"])
    if causal:
        return CausalPolicy.load(folder, layers, int(settings["lora_rank"]), device)
    return EncoderPolicy.load(folder, layers, device)


def with_proxy_search(proxy: Policy, policy: TrainablePolicy) -> Policy:
    """Return a policy that searches with a quick one, and records for a language model to replay.

    Args:
        proxy: Gives every score.
        policy: The language model. Only its tokenizer is used.

    Raises:
        TypeError: `policy` is not a language model.
    """
    if not isinstance(policy, CausalPolicy):
        raise TypeError(f"only a language model takes a proxy, not {type(policy).__name__}")
    return ProxyPolicy(proxy, policy.plan_tokenizer)
