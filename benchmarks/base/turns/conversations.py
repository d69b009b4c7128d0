"""Make one graph's conversations, and check that search offers each turn's plan."""

import re
from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

from wording_noise import varied

from hoptrail.graph.terms import Node
from hoptrail.plans.records import steps_from_json, steps_to_json
from hoptrail.plans.steps import Follow, Keep, Match
from hoptrail.plans.wording import word_plan
from hoptrail.synthesis.wording.filling import fill
from turns.describing import PlainVocabulary, Unsayable, agreeing, pronouns_for
from turns.earlier import Earlier
from turns.later import Later
from turns.parts import Parts, Splitter, is_of_type
from turns.phrases import Phrases, about_those, with_pronoun
from turns.showing import PATTERNS
from turns.wording import FollowUpWriter

_ALONE = 0.35  # the share of turns that change the subject
_RELATED = 0.06  # and of those that stand alone, though they are close to the one before
_OPENED, _VARIED = 0.12, 0.1
_DRAWS, _CHECKS = 25, 4  # the most that are spent on one turn
_ASKS = re.compile(r"and |((for|of|among|out of|also)[^,]*, )?(wh|how|can|could)", re.I)
_ORDERS = re.compile(
    r"(also |just |only |please )?(show|list|give|find|return|tell|display|sort|order|I |add|keep"
    r"|include|count|group|drop|remove|limit|filter|make|rank|arrange|put|break|restrict|narrow"
    r"|only|just|no,|sorry|do the|compute|calculate|ignore|forget|change|switch|exclude|leave)"
)


class Asked(NamedTuple):
    """A question of the corpus, with its plan and that plan's `Parts`, if it has them."""

    record: dict
    plan: tuple
    parts: Parts | None


class Turn(NamedTuple):
    """A turn: its text, its plan, its kind, and other fields of its record."""

    text: str
    plan: tuple
    kind: str
    fields: dict | None = None


class ConversationMaker:
    """Makes conversations out of a graph's questions.

    Args:
        entry: The graph's `Entry`.
        records: Its questions.
        rng: The source of every choice.
    """

    def __init__(self, entry, records, rng):
        self._entry, self._rng, self._graph = entry, rng, entry.graph
        splitter = self._splitter = Splitter(entry.grammar)
        plans = ((x, steps_from_json(x["steps"])) for x in records if "steps" in x)
        self._questions = [Asked(x, plan, splitter.split(plan)) for x, plan in plans]
        self._split = [question for question in self._questions if question.parts]
        self._phrases, self._vocabulary = (
            Phrases(splitter, self._split),
            PlainVocabulary(entry.grammar),
        )
        self._earlier, self._later = (
            kind(splitter, self._phrases, rng) for kind in (Earlier, Later)
        )
        self._by_start, self._by_hop = defaultdict(list), defaultdict(list)
        for question in self._split:
            start, second = question.plan[:2]
            self._by_start[self._subject(question.parts)].append(question)
            if not start.instances and isinstance(second, Follow):
                self._by_hop[second.hop].append(question)
        # Conditions that no word names, such as a flag. Search does not start at their values.
        self._implied = {x.plan[1] for x in self._split if is_of_type(x.plan[0])}
        self._seen = set()

    def conversations(self, count):
        """Yield lists of turns, of which about `count` are not the first of theirs."""
        rng, made = self._rng, defaultdict(int)
        for _ in range(4 * count if self._split else 0):
            if sum(made.values()) >= count:
                return
            question = rng.choice(self._split)
            longer = max(question, rng.choice(self._split), key=lambda asked: len(asked.plan))
            turns = [] if self._entry.held_out or rng.random() < 0.45 else self._built_up(longer)
            turns = turns or [self._as_asked(question, "first")]
            for _ in range(rng.choice((1, 1, 2) if len(turns) == 1 else (0, 0, 1))):
                turns += filter(None, [self._follow_up(turns[-1].plan)])
            made["follow-up"] += len(turns) - 1
            for kind, share in (("related", _RELATED), ("unrelated", _ALONE)):
                is_due = made[kind] < share * (sum(made.values()) + rng.random())
                if is_due and (turn := self._stand_alone(turns[-1].plan, kind)):
                    turns.append(turn)
                    made[kind] += 1
            if len(turns) > 1:
                yield turns

    def _subject(self, parts):
        return self._splitter.from_type(parts).members[0]

    def _as_asked(self, question, kind):
        fields = {
            k: v for k, v in question.record.items() if k not in ("id", "question", "tags", "steps")
        }
        return Turn(question.record["question"], question.plan, kind, fields)

    def checked(self, text, plans, previous, kind):
        """Return a turn if search offers its plan after the previous one, and otherwise None."""
        entry, rng = self._entry, self._rng
        if (text, previous) in self._seen:
            return None
        self._seen.add((text, previous))
        entry.tried += 1
        plan, mentions = entry.offered(text, plans, previous)
        if plan and not entry.held_out and rng.random() < _VARIED:
            other = varied(text, [m.span for m in mentions if m.span and m.kind != "type"], rng)
            if other and (other_plan := entry.offered(other, (plan,), previous)[0]):
                text, plan = other, other_plan
        return Turn(text, plan, kind) if plan and plan != previous else None

    def _opened(self, text):
        """Return a text that may begin with a word such as "now", whatever kind of turn it is."""
        if self._rng.random() >= _OPENED or re.match(
            r"(and|now|also|no|sorry|hi|hello|or)\b", text, re.I
        ):
            return text
        opening = fill(PATTERNS["opening"], self._rng)
        first = text[0].upper() if opening[-1] in ".!" or text[:2] == "I " else text[0].lower()
        return f"{opening.capitalize() if text[0].isupper() else opening} {first}{text[1:]}"

    def _worded(self, earlier, later, previous):
        writer = FollowUpWriter(self._vocabulary, self._splitter, self._phrases, self._rng)
        try:
            text, kind = writer.follow_up(earlier, later)
        except Unsayable:
            return None
        if self._rng.random() < 0.8:
            mark = (
                "?" if _ASKS.match(text) else "." if _ORDERS.match(text) else self._rng.choice("?.")
            )
            text = text[0].upper() + text[1:] + mark
        return self.checked(self._opened(text), (self._splitter.joined(later),), previous, kind)

    def _built_up(self, question):
        """Return two to four turns that end at a question's plan, or as far as they can be said."""
        pairs, parts = [], question.parts
        for _ in range(self._rng.choice((1, 2, 2, 3, 3))):
            if not (pair := self._earlier.draw(parts)) or pair[0] == pair[1]:
                break
            pairs.insert(0, pair)
            parts = pair[0]
        turns = []
        for earlier, later in pairs:
            if len(turns) < 2:
                turns = [self._rough(earlier)]
            tries = (self._worded(earlier, later, turns[-1].plan) for _ in range(2))
            if turn := next(filter(None, tries), None):
                turns.append(turn)
            elif len(turns) > 1:
                break
        return turns if len(turns) > 1 else []

    def _rough(self, parts):
        """Return a first turn that is never trained on. Its text is the plan's own wording."""
        if parts.members[1:2] and parts.members[1] not in self._implied:
            parts = self._splitter.from_name(parts)
        plan = self._splitter.joined(parts)
        return Turn("; ".join(word_plan(self._graph, plan))[:400], plan, "first")

    def _follow_up(self, previous):
        if not (parts := self._splitter.split(previous)):
            return None
        draw, checks = self._rng.random(), self._entry.tried + _CHECKS
        if not self._splitter.members(parts.members).handle.size:
            return None
        for way in [self._about_those] * 4 * (draw < 0.45) + [self._about_it] * 6 * (draw > 0.55):
            if self._entry.tried < checks - 2 and (turn := way(parts, previous)):
                return turn
        for _ in range(_DRAWS):
            pair = self._entry.tried < checks and self._later.draw(parts)
            if pair and (turn := self._worded(*pair, previous)):
                return turn
        return None

    def _about_those(self, parts, previous):
        """Ask a real question about a type of the previous turn's members alone."""
        start, *tests = (parts := self._splitter.from_type(parts)).members
        plain = all(isinstance(step, Keep | Match) for step in tests)
        of = self._splitter.members(parts.members)
        if not (
            start.instances and plain and of.noun and of.handle.size > 1 and self._by_start[start]
        ):
            return None
        question = self._rng.choice(self._by_start[start])
        own = self._splitter.from_type(question.parts)
        steps = own.members[1:]
        if any(x.kind == "combine" or x.hops in [test.hops for test in tests] for x in steps):
            return None
        later = replace(own, members=(*parts.members, *steps))
        text = about_those(question.record["question"], of.noun, self._rng)
        if not (text and self._splitter.members(later.members).handle.size):
            return None
        return self.checked(text, (self._splitter.joined(later),), previous, "those")

    def _about_it(self, parts, previous):
        """Ask a real question about a name of the previous turn's answers, or of its topic."""
        rng, members = self._rng, parts.members
        answers = self._splitter.members(members).handle
        is_topic = not members[0].instances and (rng.random() < 0.4 or len(members) > 3)
        members = members[:1] if is_topic else members
        if len(members) > 4 or (len(members) == 1 and members[0].instances):
            return None
        of, arrivals = self._splitter.members(members), [h for x in previous for h in x.hops]
        hops = [hop for hop in self._graph.hops(of.handle) if hop in self._by_hop]
        hops = [hop for hop in hops if hop not in arrivals and hop.reverse() not in arrivals]
        if is_topic and answers != of.handle:  # else "it" would be the answer
            hops = [hop for hop in hops if hop not in self._graph.hops(answers)]
        if not hops or not (of.links or of.columns):
            return None
        question = rng.choice(self._by_hop[rng.choice(sorted(hops))])
        start, *steps = question.plan
        if any(step.kind == "combine" for step in steps) or not (
            name := self._graph.name(start.terms[0])
        ):
            return None
        if not isinstance(start.terms[0], Node) and self._graph.schema.mapping:
            return None
        pronouns = pronouns_for(of.is_person, of.handle.size > 1 and not is_topic, rng)
        if not (text := with_pronoun(question.record["question"], name, of.noun, pronouns, rng)):
            return None
        steps = [Follow(step.hop) if isinstance(step, Follow) else step for step in steps]
        kind = "topic" if is_topic else "answer"
        return self.checked(self._opened(agreeing(text)), ((*members, *steps),), previous, kind)

    def _stand_alone(self, previous, kind):
        """Return a real question as it is, after a plan that it owes nothing to."""
        rng, parts = self._rng, self._splitter.split(previous)
        beside = self._by_start[self._subject(parts)] if parts else []
        hops = {hop for step in previous for hop in step.hops}
        if kind == "related":
            choices = [x for x in self._split if any(hops.intersection(s.hops) for s in x.plan)]
            choices = [x for x in choices if x in beside] or choices
        else:
            choices = beside if len(beside) > 3 and rng.random() < 0.25 else self._questions
        if not choices or (question := rng.choice(choices)).plan == previous:
            return None
        turn = self._as_asked(question, kind)
        if self._entry.held_out or "topics" in turn.fields:
            return turn
        text = turn.text
        if question not in beside and rng.random() < 0.1:
            about = rng.choice(("What about the", "How about the"))
            text = re.sub(r"^(What (is|are)|Show|List|Find) the\b", about, text)
        return self.checked(self._opened(text), (question.plan,), previous, kind)

    def records(self, name, turns):
        """Yield the records of one conversation."""
        for number, (text, plan, kind, fields) in enumerate(turns):
            record = {
                "id": f"{name}-{number}",
                "conversation": name,
                "question": text,
                "tags": [kind],
            }
            record |= fields or {}
            if self._entry.held_out and not {"rows", "answers"} & set(record):
                record |= self._entry.answers(plan)
            yield record | {"steps": steps_to_json(plan)}
