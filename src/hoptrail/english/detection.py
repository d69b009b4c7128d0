"""Notice text that is not English, which the default backbone cannot read."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import islice

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

_ENGLISH_ONLY = re.compile(r"(^|/)all-(MiniLM|mpnet|distilroberta)", re.IGNORECASE)
# Foreign names mislead a detector in a text as short as a question. These words do not.
_ENGLISH_SIGN = re.compile(r"\b(?:what|which|who|whom|whose|where|when|how|the)\b", re.IGNORECASE)
_SAMPLE, _CHARACTERS = 200, 20_000


def foreign_language(text: str) -> str | None:
    """The name of a text's language, if it is clearly not English."""
    import pycld2  # type: ignore[import-untyped]

    clean = "".join(c if c.isprintable() else " " for c in text[:_CHARACTERS])
    try:
        reliable, _, ((name, code, *_), *_) = pycld2.detect(clean, isPlainText=True)
    except pycld2.error:
        return None
    return str(name).split("_")[0].title() if reliable and code not in ("en", "sco", "un") else None


def backbone_advice(what: str) -> str:
    """The warning for some text that is not English. `what` says which, as a clause."""
    remedy = f"Train with --backbone {MULTILINGUAL}"
    return f"{what}, and the default backbone reads only English.\n{remedy}"


def question_warning(questions: Iterable[str], backbone: str) -> str | None:
    """A warning, if most of the questions are in a language that the backbone is known to lack."""
    if not _ENGLISH_ONLY.search(backbone):
        return None
    sample = list(islice(questions, _SAMPLE))
    doubtful = [text for text in sample if not _ENGLISH_SIGN.search(text)]
    if 2 * len(doubtful) <= len(sample) or not (name := foreign_language("\n".join(doubtful))):
        return None
    subject = "The question seems" if len(sample) == 1 else "The questions seem"
    return backbone_advice(f"{subject} to be in {name}")
