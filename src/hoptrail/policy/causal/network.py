"""The weights: a frozen language model, LoRA on its upper layers, and two linear heads."""

from __future__ import annotations

import importlib.util
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from torch import Tensor, nn
from transformers import GenerationConfig
from transformers.pytorch_utils import Conv1D

from hoptrail.errors import InputError
from hoptrail.policy.backbone import first_line
from hoptrail.policy.causal.decoder import Decoder
from hoptrail.policy.protocol import value_from_tanh

_HEAD_INPUT_NORM = 4.0  # hidden states differ in size from model to model, so they are rescaled
_SHARD = "4GB"


def require_peft() -> None:
    """Raise an `InputError` if peft is not installed, before anything is downloaded."""
    if importlib.util.find_spec("peft") is None:
        raise InputError(
            "a causal language model needs the peft package, which is not installed.\n"
            "In hoptrail's folder, run: pip install '.[lm]'"
        )


class Network(nn.Module):
    """A language model with LoRA. Its output layer is the policy head (FD-PORT, section 5.3).

    Args:
        model: Already on its device. LoRA is added to it in place.
        tuned_layers: How many of its last layers get LoRA.
        rank: LoRA's.
        checkpointing: Recompute activations in the backward pass, to save memory.

    Attributes:
        without_lora: Makes a context in which the model is as it was pretrained.
    """

    def __init__(self, model: Any, tuned_layers: int, rank: int, checkpointing: bool) -> None:
        super().__init__()
        self.backbone = model.eval()
        weights = dict(model.named_parameters(remove_duplicate=False))
        copies = weights.keys() - dict(model.named_parameters()).keys()
        self._pretrained = {n: w for n, w in model.state_dict().items() if n not in copies}
        self.decoder = Decoder(model.get_decoder())
        self.without_lora = _add_lora(model, tuned_layers, rank).disable_adapter
        if checkpointing and model.supports_gradient_checkpointing:
            renamed = getattr(model, "activation_checkpointing_enable", None)  # in later releases
            (renamed or model.gradient_checkpointing_enable)({"use_reentrant": False})
            model.disable_input_require_grads()  # or the backward pass runs below the tuned layers
        width = model.get_output_embeddings().weight.shape[1]
        self.value, self.evidence = (nn.Linear(width, 1, device=model.device) for _ in range(2))
        for weight in (*self.value.parameters(), *self.evidence.parameters()):
            nn.init.zeros_(weight)
        self.eval()

    def logits(self, hidden: Tensor, ids: Tensor) -> Tensor:
        """Return the logits of a few tokens: [places, ids], from [places, width] and [ids]."""
        layer = self.backbone.get_output_embeddings()
        logits: Tensor = hidden @ layer.weight[ids].float().T
        return logits if layer.bias is None else logits + layer.bias[ids]

    def heads(self, hidden: Tensor) -> tuple[Tensor, Tensor]:
        """Return, at the ends of steps, V and what each adds to its log π in its plan's score."""
        scaled = _HEAD_INPUT_NORM * nn.functional.normalize(hidden, dim=1)
        return value_from_tanh(self.value(scaled)[:, 0].tanh()), self.evidence(scaled)[:, 0]

    def save_pretrained(self, folder: Path) -> None:
        """Write the language model as it came, in 16 bits where that loses nothing."""
        self.backbone.generation_config = GenerationConfig()  # unused, and some fail validation
        weights = {name: _in_16_bits(weight) for name, weight in self._pretrained.items()}
        try:
            self.backbone.save_pretrained(folder, state_dict=weights, max_shard_size=_SHARD)
        except SafetensorError as error:  # such as a full disk
            raise OSError(first_line(error)) from error


def _add_lora(model: Any, tuned_layers: int, rank: int) -> Any:
    """Add LoRA to every linear map of the last layers. It is float32 whatever the model is."""
    from peft import LoraConfig, get_peft_model

    stacks = (m for m in model.get_decoder().modules() if isinstance(m, nn.ModuleList))
    layers = max(stacks, key=len, default=nn.ModuleList())[-tuned_layers:]
    linear = {module for module in layers.modules() if isinstance(module, nn.Linear | Conv1D)}
    for module in layers.modules():  # Mamba's fused kernel would bypass an adapter on its output
        if hasattr(module, "A_log") and hasattr(module, "out_proj"):
            linear.discard(module.out_proj)
    config = LoraConfig(
        r=rank,
        lora_alpha=2 * rank,
        target_modules=[name for name, module in model.named_modules() if module in linear],
        fan_in_fan_out=any(isinstance(module, Conv1D) for module in linear),
    )
    try:
        return get_peft_model(model, config)
    except ValueError as error:
        raise InputError(
            f"peft cannot add LoRA to {model.name_or_path}: {first_line(error)}\n"
            "Choose another backbone."
        ) from error


def _in_16_bits(weight: Tensor) -> Tensor:
    for dtype in (torch.bfloat16, torch.float16) if weight.dtype == torch.float32 else ():
        if torch.equal(narrow := weight.to(dtype), weight):
            return narrow
    return weight
