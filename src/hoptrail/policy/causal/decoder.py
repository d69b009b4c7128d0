"""Run a transformer over trees of tokens, so that each token sees only those above it."""

from __future__ import annotations

import inspect
import logging
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from transformers import DynamicCache

from hoptrail.policy.causal.trie import TokenTree
from hoptrail.policy.tensors import padded

Cache = list[tuple[Tensor, Tensor]]  # each layer's keys and values, [1, heads, tokens, width]

_ROWS_AT_ONCE = 32

_log = logging.getLogger("hoptrail")


def ancestors(tree: TokenTree) -> NDArray[np.bool_]:
    """Return [tokens, tokens]: true where the column is the row's token, or one above it."""
    above = np.eye(len(tree.ids), dtype=bool)
    for place, parent in enumerate(tree.parents[1:].tolist(), 1):
        above[place] |= above[parent]
    return above


def select(cache: Cache, places: Sequence[int]) -> Cache:
    """Return the part of a cache that belongs to some of its tokens."""
    kept = torch.tensor(places, device=cache[0][0].device if cache else None)
    return [(keys.index_select(2, kept), values.index_select(2, kept)) for keys, values in cache]


class Decoder:
    """A language model without its output layer.

    Attributes:
        packs: A whole tree goes in one row, under an attention mask. Models with recurrent layers
            or ALiBi ignore such a mask or refuse it, so each branch is read from the prompt on.
    """

    def __init__(self, body: Any) -> None:
        self._body = body
        renamed = "cache" in inspect.signature(body.forward).parameters  # in later transformers
        self._cache_argument = "cache" if renamed else "past_key_values"
        self.packs = self._obeys_mask()
        if not self.packs:
            _log.warning("This backbone cannot share a prompt between steps, so it will be slow.")

    def read(self, trees: Sequence[TokenTree]) -> Tensor:
        """Return the last hidden state of every token, tree after tree: [tokens, width]."""
        if not self.packs:
            return torch.cat([self._read_by_branch(tree, 0) for tree in trees])
        device = self._body.device
        ids = padded([tree.ids for tree in trees], device)
        seen = padded([ancestors(tree) for tree in trees], device)
        present = seen[:, :, 0].clone()
        seen[:, :, 0] = True  # padding must attend to something
        return self._forward(ids, seen, use_cache=False)[present]

    def read_on(self, tree: TokenTree, known: int, cache: Cache) -> tuple[Tensor, Cache]:
        """Return the hidden states of the tokens after the first `known`, and the grown cache."""
        if not self.packs:
            return self._read_by_branch(tree, known), []
        return self._read_cached(tree, known, cache)

    def _read_cached(self, tree: TokenTree, known: int, cache: Cache) -> tuple[Tensor, Cache]:
        grown: Any = DynamicCache()
        for layer, (keys, values) in enumerate(cache):
            grown.update(keys, values, layer)
        ids, seen = (padded([a[known:]], self._body.device) for a in (tree.ids, ancestors(tree)))
        hidden = self._forward(ids, seen, use_cache=True, **{self._cache_argument: grown})
        return hidden[0], [(layer.keys, layer.values) for layer in grown.layers]

    def _forward(self, ids: Tensor, seen: Tensor, **caching: Any) -> Tensor:
        mask = torch.zeros_like(seen, dtype=self._body.dtype)
        mask.masked_fill_(~seen, torch.finfo(mask.dtype).min)
        output = self._body(
            input_ids=ids.long(),
            attention_mask=mask[:, None],
            position_ids=seen.sum(2) - 1,
            **caching,
        )
        hidden: Tensor = output.last_hidden_state.float()
        return hidden

    def _read_by_branch(self, tree: TokenTree, known: int) -> Tensor:
        """Read one row for each leaf. Its padding comes after it, and so needs no mask."""
        above = ancestors(tree)
        leaves = above[known + np.flatnonzero(above[:, known:].sum(0) == 1)]
        rows = padded([tree.ids[branch] for branch in leaves], self._body.device).long()
        outputs = (self._body(ids, use_cache=False) for ids in torch.split(rows, _ROWS_AT_ONCE))
        hidden = torch.cat([output.last_hidden_state for output in outputs])
        return hidden[leaves[:, known:].argmax(0), above[known:].sum(1) - 1].float()

    @torch.no_grad()
    def _obeys_mask(self) -> bool:
        """Return whether a branch reads rightly from a cache that also holds another branch."""
        ids, parents = np.arange(100, 112, dtype=np.int32), np.arange(-1, 11, dtype=np.int32)
        parents[-2] = 1
        tree = TokenTree(ids % self._body.get_input_embeddings().num_embeddings, parents)
        expected = self._read_by_branch(tree, 10)
        try:
            _, cache = self._read_cached(TokenTree(tree.ids[:6], parents[:6]), 0, [])
            found = self._read_cached(tree, 6, cache)[0][-2:]
        except Exception:  # each architecture objects in its own way
            return False
        tolerance = 1e-3 if self._body.dtype == torch.float32 else 0.05
        return bool((found - expected).norm() < tolerance * expected.norm())
