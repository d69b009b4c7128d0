"""Notice text that is plainly not English, which the default backbone cannot read."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from itertools import islice

from hoptrail.english.words import QUESTION_WORDS

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

_ENGLISH_ONLY = re.compile(r"(^|/)all-(MiniLM|mpnet|distilroberta)", re.IGNORECASE)
# Question words of German, Dutch, French, Spanish, Portuguese and Italian.
_FOREIGN_WORD = re.compile(
    "wer|wo|wann|wie|welche[mnrs]?|welke?|waar|hoeveel|qui|quel(le)?s?|où|combien"
    "|quién(es)?|qué|cuál(es)?|dónde|cuándo|cuánt[oa]s|quem|onde|qua(l[ei]?|is|ndo|nt[oa]s|nt[ei])"
)
_LAST_LATIN = "\u024f"
_SAMPLE = 200


def mostly_non_latin(texts: Sequence[str]) -> bool:
    """Return whether most texts are written in another script than English is.

    Args:
        texts: Each counts by the script of most of its letters.

    Returns:
        False where there are no texts.
    """
    letters = ([letter for letter in text if letter.isalpha()] for text in texts)
    other = sum(2 * sum(c > _LAST_LATIN for c in text) > len(text) for text in letters)
    return 2 * other > len(texts)


def backbone_advice(finding: str) -> str:
    """Return the warning for text that is not English.

    Args:
        finding: A clause that says which text, such as "Most names are not in English".

    Returns:
        The cause, and on a second line the remedy.
    """
    remedy = f"Train with --backbone {MULTILINGUAL}"
    return f"{finding}, and the default backbone reads only English.\n{remedy}"


def question_warning(questions: Iterable[str], backbone: str) -> str | None:
    """Return a warning if most questions are in a language that the backbone is known to lack.

    Args:
        questions: Their texts, of which the first 200 are read.
        backbone: The encoder's name or path.

    Returns:
        None unless most are in another script, or have another language's question word.
    """
    sample = list(islice(questions, _SAMPLE)) if _ENGLISH_ONLY.search(backbone) else []
    if 2 * sum(map(_is_foreign, sample)) <= len(sample):
        return None
    subject = "The question does" if len(sample) == 1 else "The questions do"
    return backbone_advice(f"{subject} not seem to be in English")


def _is_foreign(question: str) -> bool:
    """Return whether a question is in another language.

    An English one may hold a long foreign name, so "the" or an English question word decides first.
    """
    words = set(re.findall(r"\w+", question.lower()))
    if words & {"the", *QUESTION_WORDS}:
        return False
    return mostly_non_latin([question]) or any(map(_FOREIGN_WORD.fullmatch, words))
