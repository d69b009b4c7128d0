"""Patterns for the words that mark other words as text to look for. Use them ignoring case."""

# Nouns for a piece of text. Some are nothing else; the others need a verb or "the" before them.
FRAGMENT_NOUN = "sub-?strings?|prefix|suffix"
WORD_NOUN = "(?:key)?words?|strings?|phrases?|text"
# These mark only a single character, since "the character Bella" is a role in a film.
LETTER_NOUN = "letters?|characters?|chars?|digits?|initial|symbols?"
# Nouns for what holds text.
TEXT_FIELD = (
    "(?:sur|nick|user|file)?names?|titles?|labels?|descriptions?|address(?:es)?|e-?mails?|texts?"
    "|details?|comments?|notes?|subjects?|(?:post|zip)?codes?|urls?"
)

HAS = "has|have|having|had|with|without"
CONTAINS = "contain(?:s|ed|ing)?|mention(?:s|ing)?"
# These count only after a `TEXT_FIELD`.
INCLUDES = "includ(?:es?|ed|ing)|match(?:es|ing)?|like|about"
AT_AN_END = "(?:start|begin|beginn|end|finish)(?:s|es|ed|ing)? with|began with"
ENDS_IN = "end(?:s|ing)? in"
