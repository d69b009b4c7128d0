"""The words that fill a follow-up's patterns: pronouns, narrowed members and columns."""

import re
from dataclasses import replace

from hoptrail.english.morphology import with_number
from hoptrail.graph.terms import Quantity
from hoptrail.plans.steps import Either, Keep, KeepIf, Top, TopBy, ValueOf
from hoptrail.plans.steps.running import last_move
from hoptrail.plans.tables.expressions import Aggregate, Ends, PlanValue, is_constant
from hoptrail.synthesis.wording.filling import FIXED_SPACE, listed
from hoptrail.synthesis.wording.lexicon.frames import frames_of
from hoptrail.synthesis.wording.lexicon.vocabulary import Vocabulary
from hoptrail.synthesis.wording.sets import SetWriter
from hoptrail.synthesis.wording.syntax import Clause, NounPhrase
from hoptrail.synthesis.wording.writer import placeholder
from turns.parts import Parts

YES = FIXED_SPACE  # fills a slot that only says when a pattern fits

_PEOPLES_WORDS = 0.75
_PLURAL = r"they\b|th[eo]se\b"
_SINGULAR = r"(?:it|he|she|th(?:at|is) one)\b"
_VERBS = {"is": "are", "was": "were", "does": "do", "has": "have"}


class Unsayable(Exception):
    """A change has no wording."""


def flag(holds):
    return YES if holds else ""


def agreeing(text):
    """Return a text whose auxiliary verbs agree with the pronouns beside them."""
    for one, many in _VERBS.items():
        text = re.sub(rf"\b{one} (?={_PLURAL})", f"{many} ", text)
        text = re.sub(rf"(?<=\bthey ){one}\b", many, text)
        if many != "have":
            text = re.sub(rf"(?<!you )\b{many} (?={_SINGULAR})", f"{one} ", text)
    return re.sub(r"\ba (?=[aeio])", "an ", text)


def pronouns_for(is_person, plural, rng):
    """Draw the pronouns for a subject, an object and an owner."""
    if plural:
        return "they", "them", "their"
    people = (("he", "him", "his"), ("she", "her", "her"), ("they", "them", "their"))
    return rng.choice(people) if is_person else ("it", "it", "its")


class _NoThesaurus:
    """Has no synonyms. People's own take their place, and no encoder has to be loaded."""

    nouns = ("thing",)

    def prepare(self, _words):
        return None

    def synonyms(self, _word):
        return {}

    def common_nouns(self, _groups, _count):
        return []

    def question_word(self, _names):
        return "what"


class PlainVocabulary(Vocabulary):
    """The graph's own words, with no verb turned round."""

    def __init__(self, grammar):
        super().__init__(grammar, _NoThesaurus())

    def _frames(self, relation, rng):
        phrase = rng.choice(self._phrases(relation.id))
        if self._is_heading(relation, frames := frames_of(phrase)):
            return self._heading_frames(relation, phrase, rng)
        return frames


class Describer(SetWriter):
    """Draws the slots of patterns, in people's words where the graph's questions have some."""

    def __init__(self, vocabulary, splitter, phrases, rng):
        super().__init__(vocabulary, rng, [])
        self._splitter, self._phrases = splitter, phrases

    def finished(self, text):
        """Return a filled pattern as plain text, with its names."""
        text = agreeing(" ".join(text.replace(FIXED_SPACE, " ").split())).replace(" ,", ",")
        text = re.sub(r"(?<=[^aeiou])ys\b", "ies", re.sub(r"\bon (?=[\d.]+(?: |$))", "of ", text))
        names = {ord(placeholder(n)): " ".join(name.split()) for n, name in enumerate(self._names)}
        return re.sub(r"\bis of (?=\d)", "is ", text).translate(names)

    def pronouns(self, parts, counted=False):
        """Return the slots for the members of an earlier turn, which are plural if `counted`."""
        of = self._splitter.members(parts.members)
        plural = parts.rank.last > parts.rank.first if parts.rank else of.handle.size != 1
        plural |= parts.is_total or counted
        they, them, their = pronouns_for(of.is_person, plural, self._rng)
        noun = of.noun or (self.key_noun(parts) if parts.group else "")
        nouns = noun and with_number(noun, plural)
        that = self._fill("[those|these]" if plural else "[that|this]")
        wholes = [them, f"{that} {nouns}" if noun else them, that if plural else f"{that} one"]
        verbs = ("are", "do", "have") if they == "they" else ("is", "does", "has")
        return {
            "whole": self._rng.choices(wholes, (3, 4, 2))[0],
            "they": they,
            "them": them,
            "their": their,
            "noun": noun,
            "nouns": noun and with_number(noun, True),
            "same": YES,
            "many": flag(plural),
            "one": flag(not plural),
            "people": flag(of.is_person),
            "named": flag(Ends() in of.columns or not self._graph.schema.mapping),
            **dict(zip(("be", "do", "have"), verbs, strict=True)),
        }

    def narrowed(self, members, steps):
        """Return the slots for the members that pass one filter."""
        rng, of, parts, step = self._rng, self._splitter.members(members), Parts(members), steps[0]
        noun = self.key_noun(parts) if parts.group else of.noun
        phrase = NounPhrase(noun or "one", plural=True, keeps_noun=True)
        self._expressions_of(parts)
        real = None if parts.group else self._phrases.clauses.get(steps)
        if real and rng.random() < _PEOPLES_WORDS:
            phrase.plural = not isinstance(step, Top | TopBy)
            phrase.add(rng.choice(real))
        else:
            phrase.add(self._clause(phrase, steps))
        attached, asked, _ = phrase.clauses[0] if phrase.clauses else ("", "", "")
        before = " ".join(phrase.before)
        one = "ones" if phrase.plural else "one"
        head = phrase.noun if phrase.noun != noun or rng.random() < 0.25 else "one"
        whole = f"the {replace(phrase, noun=head).head} {attached}"
        if head == "one" and phrase.plural and not before and rng.random() < 0.6:
            whole = f"those {attached}"
        if before:
            be = "are" if phrase.plural else "is"
            asked = "" if attached else f"{be} {'the' * phrase.is_ranked} {before}"
        elif not phrase.clauses:
            asked = f"are {phrase.head}"
        said = before or attached or not phrase.clauses
        return {
            "whole": said and whole.replace("ones", one, 1),
            "described": said and f"{phrase.head} {attached}",
            "asked": asked,
            "attached_state": not before and re.match(r"(from|in) ", attached) and attached,
            "anaphor": flag(head == "one"),
            "narrowed": YES,
            "noun": noun,
            "nouns": noun and with_number(noun, True),
            "people": flag(of.is_person),
            "many": flag(phrase.plural),
        }

    def _clause(self, phrase, steps):
        is_far = len(steps[0].hops) > 1 and not self._graph.schema.mapping
        if isinstance(getattr(steps[0], "operand", None), ValueOf) or is_far:
            raise Unsayable
        match steps:
            case (TopBy() as step,):
                return self.expressions.top_by(step, phrase)
            case (KeepIf(_, test, right) as step,) if test != "!=" and not isinstance(
                right, PlanValue
            ):
                return self.expressions.keep_if(step, phrase)
            case (Keep(path, "=" | "!=", tuple()) as step,) if not 0 < len(path) < 3:
                if path:
                    step = replace(step, path=path[-1:])
                    return self._conditions.said(phrase, step)
            case (Keep(path, "!=", Quantity() as number),) if path:
                value = self._attribute(path, phrase.noun)
                test = f"{self._fill('[not|not|other~than]')} {number.text}"
                return Clause(f"whose {value} is {test}", f"have a {value} that is {test}")
            case (Keep(path, test) as step,) if path or test == "is a":
                return self._conditions.said(phrase, step)
            case (Keep(_, "=" | "<" | ">") as step, Either(Keep(_, "=" | "<" | ">") as other)):
                if step.path != other.path:
                    return self._either(phrase, step, other)
            case (step,) if not isinstance(step, Keep | KeepIf):
                return self._conditions.said(phrase, step)
        raise Unsayable

    def _grouped_members(self, parts):
        return self._splitter.members(parts.members[: last_move(parts.members)])

    def grouped_nouns(self, parts):
        """Return the plural noun for what some groups hold."""
        return with_number(self._grouped_members(parts).noun or "one", True)

    def key_noun(self, parts):
        """Return the noun for what some groups are of."""
        noun, group = self._grouped_members(parts).noun, parts.group
        kind = self._splitter.members(parts.members).noun
        return group.unit or kind or self._attribute(group.path[-1:], noun or "one")

    def _expressions_of(self, parts):
        if parts.group:
            noun = self._grouped_members(parts).noun or "one"
            self.expressions.grouped = NounPhrase(noun, plural=True, is_said=True)
        return self.expressions

    def columns(self, parts, shown, plural=None):
        """Return the slots for some columns: `columns` to suit the members, `column` for one."""
        rng, of = self._rng, self._splitter.members(parts.members)
        if plural is None:
            plural = of.handle.size > 1 and rng.random() < 0.7
        owner, writer = (
            NounPhrase(of.noun or "one", True, is_said=True),
            self._expressions_of(parts),
        )
        if all(isinstance(column, Aggregate) for column in shown):
            one = several = writer.nouns(list(shown), owner)
            plural = False
        else:
            words = [self._heading(parts, column, owner) for column in shown]
            plurals = [
                with_number(word, True) if isinstance(column, Ends) else word
                for word, column in zip(words, shown, strict=True)
            ]
            one, several = listed(words, rng), listed(plurals if plural else words, rng)
        real = self._phrases.columns.get((of.type, frozenset(shown)), ())
        real = [
            x for x in real if x.endswith("s") == plural or len(shown) > 1 or is_constant(shown[0])
        ]
        if real and rng.random() < _PEOPLES_WORDS:
            several = rng.choice(real)
        many = plural or len(shown) > 1
        return {"column": one, "columns": several, "is": "are" if many else "is"}

    def _heading(self, parts, column, owner):
        if column != Ends():
            return self.expressions.noun(column, owner)
        of = self._splitter.members(parts.members)
        names = [
            x
            for x in of.paths.shown
            if x[1:] == () and x[0].relation in self._grammar.side_paths.names
        ]
        if len(names) == 1:
            return self._attribute(names[0], owner.noun)
        if parts.group:
            return self.key_noun(parts)
        if self._graph.schema.mapping:
            raise Unsayable
        return "name"
