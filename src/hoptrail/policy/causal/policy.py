"""The TrainablePolicy protocol on any Hugging Face causal language model."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from transformers import AutoModelForCausalLM

from hoptrail.errors import InputError
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.policy.backbone import causal_dtype, load_pretrained
from hoptrail.policy.causal.decoder import ancestors
from hoptrail.policy.causal.network import Network
from hoptrail.policy.causal.scorer import CausalScorer
from hoptrail.policy.causal.trie import PlanTokenizer, Record, TokenTrie, flatten
from hoptrail.policy.tensors import read_tensors, write_tensors
from hoptrail.policy.trainable import StateScores

_BATCH = 16
_BACKBONE, _WEIGHTS = "backbone", "weights.safetensors"


class CausalPolicy:
    """Reads the question, and writes its plan a line a step, held to the legal steps."""

    is_causal_lm = True

    def __init__(self, network: Network, tokenizer: Any) -> None:
        self.network, self.tokenizer, self.plan_tokenizer = (
            network,
            tokenizer,
            PlanTokenizer(tokenizer),
        )

    @classmethod
    def untrained(
        cls, name: str, tuned_layers: int, rank: int, device: torch.device
    ) -> CausalPolicy:
        """Return a pretrained model with new adapters, drawn from torch's random state."""
        if not tuned_layers:
            raise InputError(
                "with tuned_layers = 0, a language model has no policy weights to train.\n"
                "Set it to 1 or more."
            )
        model, tokenizer = load_pretrained(name, AutoModelForCausalLM, causal_dtype(device))
        return cls(Network(model.to(device), tuned_layers, rank, device.type == "cuda"), tokenizer)

    @classmethod
    def load(cls, folder: Path, tuned_layers: int, rank: int, device: torch.device) -> CausalPolicy:
        """Open what `save` wrote."""
        policy = cls.untrained(str(folder / _BACKBONE), tuned_layers, rank, device)
        tensors = read_tensors(folder / _WEIGHTS)
        for name, weight in policy._trained().items():
            if tensors[name].shape != weight.shape:
                raise ValueError(f"{_WEIGHTS} does not fit the model's settings")
            weight.data.copy_(tensors[name])
        return policy

    def save(self, folder: Path) -> None:
        """Write the pretrained model, and apart from it the adapters and heads."""
        write_tensors(folder / _WEIGHTS, self._trained())
        self.network.save_pretrained(folder / _BACKBONE)
        self.tokenizer.save_pretrained(folder / _BACKBONE)

    def backbone_parameters(self) -> list[nn.Parameter]:
        return [weight for weight in self.network.backbone.parameters() if weight.requires_grad]

    def prepare(self, grammar: Grammar) -> None:
        """Do nothing: steps are tokenised as they are met."""

    def read(self, spaces: Sequence[PlanSpace]) -> list[CausalScorer]:
        return [CausalScorer(s, TokenTrie(s, self.plan_tokenizer), self.network) for s in spaces]

    def replay(self, records: Sequence[Record]) -> StateScores:
        """Score the states in one pass. A test holds this equal to what `CausalScorer` gives."""
        hidden = self.network.decoder.read([record.tree for record in records])
        states = torch.split(hidden, [record.length for record in records])
        scores = [_score(*pair, self.network) for pair in zip(records, states, strict=True)]
        return StateScores(*(torch.cat(column) for column in zip(*scores, strict=True)))

    @torch.no_grad()
    def represent(self, spaces: Sequence[PlanSpace], pretrained: bool) -> NDArray[np.float32]:
        """Return the hidden state at each prompt's end."""
        prompts = [flatten(TokenTrie(s, self.plan_tokenizer).end(s.root).path()) for s in spaces]
        vectors: list[NDArray[np.float32]] = []
        with self.network.without_lora() if pretrained else nullcontext():
            for start in range(0, len(prompts), _BATCH):
                batch = prompts[start : start + _BATCH]
                hidden = self.network.decoder.read(batch).cpu().numpy()
                vectors.extend(hidden[np.cumsum([len(prompt.ids) for prompt in batch]) - 1])
        return np.array(vectors)

    def _trained(self) -> dict[str, nn.Parameter]:
        return {name: w for name, w in self.network.named_parameters() if w.requires_grad}


def _score(record: Record, hidden: Tensor, network: Network) -> StateScores:
    def tensor(array: NDArray[np.integer]) -> Tensor:
        return torch.from_numpy(array).to(hidden.device).long()

    ids, columns = np.unique(record.candidates.clip(min=0), return_inverse=True)
    logits = network.logits(hidden[tensor(record.tree.parents[record.forks])], tensor(ids))
    logits = logits.gather(1, tensor(columns.reshape(record.candidates.shape)))
    choices = logits.masked_fill(tensor(record.candidates) < 0, -torch.inf).log_softmax(1)[:, 0]
    values, evidence = network.heads(hidden[tensor(record.ends)])

    # A step's tokens are those above its end that are not above its beginning.
    above = torch.from_numpy(ancestors(record.tree)).to(hidden)
    in_plan = above[tensor(record.ends)]
    in_step = in_plan - above[tensor(record.beginnings)]
    log_probs = in_step[:, tensor(record.forks)] @ choices
    own = (log_probs + evidence) * in_step.any(1)
    return StateScores(log_probs, values, in_plan[:, tensor(record.ends)] @ own)
