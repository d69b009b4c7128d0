"""Score recorded states with gradients, in one pass. A test holds this equal to `scorer`."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from hoptrail.policy.causal.decoder import ancestor_mask
from hoptrail.policy.causal.network import Network
from hoptrail.policy.causal.trie import Record
from hoptrail.policy.trainable import StateScores


def replay(records: Sequence[Record], network: Network) -> StateScores:
    """Score the records' states."""
    lengths = [record.length for record in records]
    hidden = torch.split(network.decoder.read([record.tree for record in records]), lengths)
    scores = [_score(*pair, network) for pair in zip(records, hidden, strict=True)]
    return StateScores(*(torch.cat(column) for column in zip(*scores, strict=True)))


def _score(record: Record, hidden: Tensor, network: Network) -> StateScores:
    def tensor(array: NDArray[np.integer]) -> Tensor:
        return torch.from_numpy(array).to(hidden.device).long()

    ids, columns = np.unique(record.candidates.clip(min=0), return_inverse=True)
    logits = network.logits(hidden[tensor(record.tree.parents[record.forks])], tensor(ids))
    logits = logits.gather(1, tensor(columns.reshape(record.candidates.shape)))
    choices = logits.masked_fill(tensor(record.candidates) < 0, -torch.inf).log_softmax(1)[:, 0]
    values, evidence = network.heads(hidden[tensor(record.ends)])

    # A step's tokens are those above its end that are not above its beginning.
    above = torch.from_numpy(ancestor_mask(record.tree)).to(hidden)
    in_plan = above[tensor(record.ends)]
    in_step = in_plan - above[tensor(record.beginnings)]
    log_probs = in_step[:, tensor(record.forks)] @ choices
    own = (log_probs + evidence) * in_step.any(1)
    return StateScores(log_probs, values, in_plan[:, tensor(record.ends)] @ own)
