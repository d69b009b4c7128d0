"""Score one question's steps, reading only the tokens that the model finds plausible.

A state can have hundreds of steps. The token that ends it already says how likely each first word
is, so its tree is read from the likeliest branches down, in a pass or two over the cache. Where
even that is too slow for training, a quick proxy scores, and the language model only records.
"""

from __future__ import annotations

import math
import random
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np
import torch

from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.plans.legal.states import LegalStep, State
from hoptrail.policy.causal.decoder import Cache, select
from hoptrail.policy.causal.network import Network
from hoptrail.policy.causal.trie import PlanTokenizer, Record, Token, TokenTrie, flatten
from hoptrail.policy.protocol import VALUE_FLOOR, Policy, QuestionScorer, StepScores

LEAST_LOG_PROB = math.log(1e-3)  # of a branch that is read
TOKENS_PER_STATE = 128  # no further branch is begun after so many

_SMALL_BRANCH = 16  # so few tokens cost less than a second pass, and are read unasked


class _Context(NamedTuple):
    """The tokens that a state has read, its plan's first, and their cache."""

    tokens: list[Token]
    cache: Cache


class _HeadOutputs(NamedTuple):
    value: float
    evidence: float


_UNREAD = _HeadOutputs(VALUE_FLOOR, 0.0)


class CausalScorer:
    """The RecordingScorer protocol for a language model.

    The steps on a branch that is not read share its probability evenly, and have the least value.
    """

    def __init__(self, space: PlanSpace, trie: TokenTrie, network: Network) -> None:
        self._space, self._trie, self._network = space, trie, network
        self._contexts: dict[State, _Context] = {}
        self._scores: dict[State, StepScores] = {}
        self._head_outputs: dict[Token, _HeadOutputs] = {}
        self._hidden: dict[Token, torch.Tensor] = {}

    @property
    def value(self) -> float:
        root = self._space.root
        self.score_steps(root, self._space.legal_steps(root))  # the starts share the prompt's pass
        return self._head_outputs[self._trie.end(root)].value

    def score_steps(self, state: State, legal_steps: Sequence[LegalStep]) -> StepScores:
        if state not in self._scores:
            self._trie.set_legal_steps(state, legal_steps)
            ends = self._trie.step_ends(state)
            known = self._read_steps(state)
            self._scores[state] = StepScores(
                np.array([_log_prob(end, known) for end in ends], np.float32),
                np.array([self._head_outputs.get(end, _UNREAD).value for end in ends], np.float32),
            )
        return self._scores[state]

    def plan_scores(self, states: Sequence[State]) -> list[float]:
        return [self._plan_score(state) for state in states]

    def record(
        self, states: Sequence[State], normalised: Collection[State], rng: random.Random
    ) -> Record:
        """Keep all legal steps to normalise log π over, which costs nothing more."""
        return self._trie.record(states)

    def _plan_score(self, state: State) -> float:
        if state.parent is None:
            return 0.0
        evidence = self._head_outputs.get(self._trie.end(state), _UNREAD).evidence
        log_prob = float(self._scores[state.parent].log_probs[state.choice])
        return self._plan_score(state.parent) + log_prob + evidence

    @torch.no_grad()
    def _read_steps(self, state: State) -> dict[Token, float]:
        """Read a state's likely steps. Return log π as far as each token whose parent was read."""
        origin = self._trie.end(state)
        tokens, cache = self._parent_context(state)
        wanted = origin.path()[len(tokens) : -1]
        wanted += () if origin in tokens else _read_ahead(origin)
        known, allowed = {origin: 0.0}, len(origin.path()) + TOKENS_PER_STATE
        while True:
            if wanted:
                cache = self._read(tokens, wanted, cache)
                tokens = tokens + wanted
            read, wanted = set(tokens), []
            for token in filter(known.__contains__, tokens):
                if token.branches and next(iter(token.branches.values())) not in known:
                    known |= self._branch_log_probs(token, known[token])
            for token in sorted((t for t in known if t not in read), key=lambda t: -known[t]):
                if known[token] >= LEAST_LOG_PROB and len(tokens) + len(wanted) < allowed:
                    wanted += _read_ahead(token)
            if not wanted:
                self._contexts[state] = _Context(tokens, cache)
                return known

    def _parent_context(self, state: State) -> _Context:
        """Return as much of a state's plan as its parent has read, with its cache."""
        if state.parent is None:
            return _Context([], [])
        tokens, cache = self._contexts[state.parent]
        plan = set(self._trie.end(state).path())
        places = [place for place, token in enumerate(tokens) if token in plan]
        return _Context([tokens[place] for place in places], select(cache, places))

    def _read(self, earlier: list[Token], tokens: list[Token], cache: Cache) -> Cache:
        hidden, cache = self._network.decoder.read_on(
            flatten(earlier + tokens), len(earlier), cache
        )
        values, evidence = (scores.tolist() for scores in self._network.heads(hidden))
        self._head_outputs |= zip(tokens, map(_HeadOutputs, values, evidence), strict=True)
        self._hidden |= zip(tokens, hidden, strict=True)
        return cache

    def _branch_log_probs(self, token: Token, log_prob: float) -> dict[Token, float]:
        branches, hidden = token.branches.values(), self._hidden[token]
        ids = torch.tensor([branch.id for branch in branches], device=hidden.device)
        log_probs = log_prob + self._network.logits(hidden[None], ids)[0].log_softmax(0)
        return dict(zip(branches, log_probs.tolist(), strict=True))


def _read_ahead(token: Token) -> list[Token]:
    """Return what to read with a token: all below it if that is little, or else up to a fork."""
    below = list(islice(token.subtree(), _SMALL_BRANCH + 1))
    if len(below) <= _SMALL_BRANCH:
        return below
    tokens = [token]
    while len(tokens[-1].branches) == 1:
        tokens += tokens[-1].branches.values()
    return tokens


def _log_prob(end: Token, known: dict[Token, float]) -> float:
    while end not in known and end.parent:
        end = end.parent
    return known[end] - math.log(end.steps)


@dataclass(frozen=True)
class ProxyScorer:
    """Gives the proxy's scores, and the language model's records."""

    proxy: QuestionScorer
    trie: TokenTrie

    @property
    def value(self) -> float:
        return self.proxy.value

    def score_steps(self, state: State, legal_steps: Sequence[LegalStep]) -> StepScores:
        self.trie.set_legal_steps(state, legal_steps)
        return self.proxy.score_steps(state, legal_steps)

    def plan_scores(self, states: Sequence[State]) -> list[float]:
        return self.proxy.plan_scores(states)

    def record(
        self, states: Sequence[State], normalised: Collection[State], rng: random.Random
    ) -> Record:
        return self.trie.record(states)


@dataclass(frozen=True)
class ProxyPolicy:
    """The Policy protocol, by a quick proxy. It never runs the language model."""

    proxy: Policy
    plan_tokenizer: PlanTokenizer

    @property
    def is_causal_lm(self) -> bool:
        return self.proxy.is_causal_lm

    def prepare(self, grammar: Grammar) -> object:
        return self.proxy.prepare(grammar)

    def read(self, spaces: Sequence[PlanSpace]) -> list[ProxyScorer]:
        tries = (TokenTrie(space, self.plan_tokenizer) for space in spaces)
        return list(map(ProxyScorer, self.proxy.read(spaces), tries))
