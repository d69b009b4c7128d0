"""One question and its legal steps, as a trie of tokens.

The model writes a step token by token, and may only choose among the branches of this trie. So π is
normalised over all of a state's legal steps, at the price of reading only the steps of interest.

The question is a line, and so is each step. Saved models depend on these lines, and so on each
step's `words`.
"""

from __future__ import annotations

import copy
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hoptrail.errors import InputError
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.plans.legal.states import LegalStep, State
from hoptrail.plans.steps import Step

Ints = NDArray[np.int32]

MAX_QUESTION_TOKENS, MAX_STEP_TOKENS = 128, 48

# Words that would cost a token in nearly every step, and tell nothing.
_OPENING = re.compile("^(?:start at|follow) ")


class PlanTokenizer:
    """Tokenises questions and steps. Their text never becomes a special token or a line break."""

    def __init__(self, tokenizer: Any) -> None:
        if not hasattr(tokenizer, "backend_tokenizer"):
            raise InputError(
                f"{tokenizer.name_or_path} has a tokenizer that the tokenizers library cannot run."
                "\nChoose a backbone that comes with a tokenizer.json."
            )
        self._tokenizer = copy.deepcopy(tokenizer.backend_tokenizer)
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True
        self.line_break: int = (self._split("\n") or self._split(";"))[-1]
        # A model's first position soaks up spare attention, so it should not hold a word.
        self._first = self.line_break if tokenizer.bos_token_id is None else tokenizer.bos_token_id
        self._words = lru_cache(1 << 16)(self._line)

    def question(self, text: str) -> tuple[int, ...]:
        """Return the tokens of the whole prompt."""
        return self._first, *self._line(text)[:MAX_QUESTION_TOKENS], self.line_break

    def step(self, grammar: Grammar, step: Step) -> tuple[int, ...]:
        """Return a step's tokens, without the line break that ends it. Stop has none."""
        # A Follow's exclusion is set by the exclusion mode, so it is no part of the choice.
        words = step.canonical(grammar.canonical).words(grammar.graph, ())
        return self._words(_OPENING.sub("", words))[:MAX_STEP_TOKENS]

    def _line(self, text: str) -> tuple[int, ...]:
        # After a space, a step's first word is the same token as it is within the question.
        return self._split("".join(f" {word}" for word in text.split()))

    def _split(self, text: str) -> tuple[int, ...]:
        return tuple(self._tokenizer.encode(text, add_special_tokens=False).ids)


@dataclass(slots=True, eq=False)
class Token:
    """A place in the tree.

    Attributes:
        steps: How many of its state's legal steps pass through it.
        branches: By their ids. A step's line break is its own, under a negative key, so that steps
            with the same words remain different states.
    """

    id: int
    parent: Token | None = None
    steps: int = 0
    branches: dict[int, Token] = field(default_factory=dict)

    def path(self) -> list[Token]:
        """Return the tokens from the prompt's first to this one."""
        tokens = [self]
        while parent := tokens[-1].parent:
            tokens.append(parent)
        return tokens[::-1]

    def subtree(self) -> Iterator[Token]:
        """Yield this token and all below it, parents first."""
        yield self
        for branch in self.branches.values():
            yield from branch.subtree()

    def extend(self, key: int, token_id: int) -> Token:
        """Return the branch under a key, and count one more step through it."""
        if key not in self.branches:
            self.branches[key] = Token(token_id, self)
        self.branches[key].steps += 1
        return self.branches[key]


class TokenTree(NamedTuple):
    """Tokens in a row, each after its parent: [tokens]. The first one's parent is -1."""

    ids: Ints
    parents: Ints


def flatten(tokens: Sequence[Token]) -> TokenTree:
    """Number some tokens, whose parents must be among them."""
    places: dict[Token | None, int] = {None: -1} | {token: i for i, token in enumerate(tokens)}
    return TokenTree(_ints([t.id for t in tokens]), _ints([places[t.parent] for t in tokens]))


class Record(NamedTuple):
    """The tokens of some states, and the choices that were made along them.

    Attributes:
        forks: The places of the tokens that had siblings, [forks].
        candidates: For each, its own id and then theirs, [forks, most]; padded with -1.
        ends: The place of each state's last token, [states].
        beginnings: The same for its parent; the empty plan is its own parent.
    """

    tree: TokenTree
    forks: Ints
    candidates: Ints
    ends: Ints
    beginnings: Ints

    @property
    def length(self) -> int:
        return len(self.tree.ids)


class TokenTrie:
    """Grows as states' legal steps are set. It needs the tokenizer, but not the model."""

    def __init__(self, space: PlanSpace, plan_tokenizer: PlanTokenizer) -> None:
        self._grammar, self._tokenizer = space.grammar, plan_tokenizer
        first, *rest = plan_tokenizer.question(space.text)
        self._prompt = Token(first)
        for token_id in rest:
            self._prompt = self._prompt.extend(token_id, token_id)
        self._legal_steps: dict[State, Sequence[LegalStep]] = {}
        self._ends: dict[State, list[Token]] = {}

    def set_legal_steps(self, state: State, legal_steps: Sequence[LegalStep]) -> None:
        """Note a state's legal steps. They are tokenised only when needed."""
        self._legal_steps[state] = legal_steps

    def end(self, state: State) -> Token:
        """Return the last token of a state's plan."""
        return self.step_ends(state.parent)[state.choice] if state.parent else self._prompt

    def step_ends(self, state: State) -> list[Token]:
        """Return the last token of each of a state's legal steps."""
        if state not in self._ends:
            origin, ends = self.end(state), self._ends.setdefault(state, [])
            for choice, legal_step in enumerate(self._legal_steps[state]):
                token = origin
                for token_id in self._tokenizer.step(self._grammar, legal_step.step):
                    token = token.extend(token_id, token_id)
                ends.append(token.extend(~choice, self._tokenizer.line_break))
        return self._ends[state]

    def record(self, states: Sequence[State]) -> Record:
        """Return what `replay` needs to score some states."""
        tokens = list({token: None for state in states for token in self.end(state).path()})
        places = {token: place for place, token in enumerate(tokens)}
        choices = {
            place: [token.id, *(t.id for t in token.parent.branches.values() if t is not token)]
            for token, place in places.items()
            if token.parent and len(token.parent.branches) > 1
        }
        most = max(map(len, choices.values()), default=1)
        candidates = np.full((len(choices), most), -1, np.int32)
        for row, ids in zip(candidates, choices.values(), strict=True):
            row[: len(ids)] = ids
        return Record(
            flatten(tokens),
            _ints(list(choices)),
            candidates,
            _ints([places[self.end(state)] for state in states]),
            _ints([places[self.end(state.parent or state)] for state in states]),
        )


def _ints(values: Sequence[int]) -> Ints:
    return np.array(values, np.int32)
