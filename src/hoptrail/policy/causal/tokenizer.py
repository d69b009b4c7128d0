"""Questions and steps as a language model's tokens: the question on a line, then a line a step.

Saved models depend on these lines, and so on each step's `words`.
"""

from __future__ import annotations

import copy
import re
from functools import lru_cache
from typing import Any

from hoptrail.errors import InputError
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.steps import Step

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
