"""Vary a question as people type it: lower case, no punctuation, a typo, or keywords only."""

import re

_FILLERS = {"a", "an", "the", "is", "are", "was", "were", "do", "does", "did", "please", "me"}
_FILLERS |= {"what", "which", "show", "list", "give", "find", "return", "tell", "that", "there"}
_YES_OR_NO = re.compile(r"(is|are|was|were|do|does|did|has|have)\b", re.IGNORECASE)


def varied(text, names, rng):
    """Return another spelling of a question.

    Args:
        text: The question.
        names: The spans of its names and values, in which no letter is changed or dropped.
        rng: Chooses the change.
    """
    words = [
        word
        for word in re.finditer(r"(?<!\S)[A-Za-z]+(?![^\s?.,])", text)
        if not any(begin < word.end() and word.start() < end for begin, end in names)
    ]
    how = rng.choice(("lower", "bare", "typo", "keywords"))
    if how == "typo" and (long := [word for word in words if len(word[0]) > 4]):
        word = rng.choice(long)
        at = rng.randrange(word.start() + 1, word.end() - 1)
        first, second = text[at : at + 2]
        return text[:at] + rng.choice((second, second + first, first * 2 + second)) + text[at + 2 :]
    if how == "keywords" and not _YES_OR_NO.match(text):
        for word in reversed(words):
            if word[0].lower() in _FILLERS:
                text = text[: word.start()] + text[word.end() :]
    if how != "lower":
        text = re.sub(r'["?]|,(?= )|\.\s*$', "", text)
    return " ".join((text.lower() if how == "lower" or rng.random() < 0.6 else text).split())
