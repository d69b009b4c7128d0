"""Word the difference between two plans as a follow-up."""

import re
from dataclasses import replace

from hoptrail.english.morphology import inflect, with_number
from hoptrail.english.numbers import CARDINALS
from hoptrail.english.stock.phrases import adjectives_for
from hoptrail.graph.terms import Quantity
from hoptrail.plans.steps import (
    Combine,
    Either,
    FilterStep,
    Follow,
    Group,
    Keep,
    KeepIf,
    Match,
    Start,
    Top,
    TopBy,
)
from hoptrail.plans.steps.running import last_move
from hoptrail.plans.tables.expressions import Aggregate, Ends, kind_of
from hoptrail.synthesis.wording.syntax import clause
from turns.describing import YES, Unsayable, flag
from turns.parts import COUNT, GROUP_SIZE, MEMBERS, Parts, as_column, is_of_type, key_of
from turns.showing import ShowingWriter

_SIDES = {
    ">": "[more than|over|above|greater than]",
    "<": "[less than|under|below]",
    ">=": "at least",
    "<=": "at most",
    "=": "[|exactly]",
    "!=": "[not|other than]",
}
_TIMES = _SIDES | {">": "after", "<": "before", ">=": "since", "<=": "until", "=": "[in|]"}


class FollowUpWriter(ShowingWriter):
    """Words one follow-up."""

    def follow_up(self, earlier, later):
        """Return the words that lead from some `Parts` to others, and the kind of change.

        Raises:
            Unsayable: There is no wording for such a change.
        """
        self._earlier, self._later = earlier, later
        text, kind = self._change(earlier.members, later.members)
        return self.finished(text), kind

    def _change(self, old, new):
        earlier, later = self._earlier, self._later
        if old == new:
            return self._sorted() if later.sorts not in (earlier.sorts, ()) else self._same()
        if isinstance(new[-1], Combine) and new[-1] not in old:
            return self._combined(new[-1]), "combine"
        if (earlier.group and not later.group and isinstance(new[-1], Keep)) or (
            is_of_type(old[0]) and not is_of_type(new[0]) and len(new) == 1
        ):
            slots = {"value": self._name(new[-1].named_terms), "listed": flag(len(new) == 1)}
            return self._say("one", **slots), "one of them"
        if later.group and not earlier.group:
            return self._grouped(), "group"
        begin = next((n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), None)
        begin = min(len(old), len(new)) if begin is None else begin
        end = 0
        while begin + end < min(len(old), len(new)) and old[-1 - end] == new[-1 - end]:
            end += 1
        gone, added = old[begin : len(old) - end], new[begin : len(new) - end]
        if gone:
            return self._replaced(gone[0], added[0], begin) if added else self._dropped(gone, begin)
        if isinstance(added[0], Follow):
            return self._moved(added), "move"
        if isinstance(added[0], Either):
            test = added[0].condition
            slots = self.narrowed(old[:-1], (test,)) | {"old": self._name(old[-1].operand)}
            return self._say("either", value=self._name(test.operand), **slots), "either"
        if isinstance(added[0], Top | TopBy):
            return self._ranked(added[0]), "rank"
        return self._narrowed(new[:begin], added, new[len(new) - end :]), "narrow"

    def _narrowed(self, before, steps, after):
        earlier, later, rng = self._earlier, self._later, self._rng
        slots = self.narrowed(before, steps)
        if not all(isinstance(step, Keep | Match | KeepIf | Either) for step in after):
            return self._say("among", **slots)
        plain = len(earlier.members) == 1 and is_of_type(earlier.members[0])
        slots |= {"open": flag(plain or slots.get("anaphor")), "tested": flag(not plain)}
        match steps[0]:
            case KeepIf(left, test, Quantity() as number) if left == GROUP_SIZE and test in _SIDES:
                if later.shown in (earlier.shown, MEMBERS) and rng.random() < 0.4:
                    amount = f"{self._fill(_SIDES[test])} {self._number(number)}"
                    return self._say("threshold", amount=amount)
        lists = later.shown == MEMBERS and (
            earlier.is_total or later.group or earlier.is_everything
        )
        if lists or (later.shown == earlier.shown and not later.is_total and rng.random() < 0.45):
            return self._say("narrow_list", **slots)
        if later.shown == earlier.shown and (later.shown != COUNT or rng.random() < 0.5):
            return self._say("narrow", **slots)
        return self._asked(slots)

    def _number(self, number):
        spelled = self._rng.random() < 0.4 and CARDINALS.get(getattr(number, "low", number))
        return spelled or str(getattr(number, "text", number))

    def _extreme(self, key, descending):
        if isinstance(key, Aggregate) and key.function == "count":
            return self._fill("[most|most|highest count]" if descending else "[fewest|least]")
        words = self._vocabulary.words(key.path[-1]) if getattr(key, "path", ()) else ""
        if (adjectives := adjectives_for(words)) and self._rng.random() < 0.6:
            return adjectives.most if descending else adjectives.least
        if kind_of(self._graph.schema, key) == "date" or "year" in words:
            return self._fill("[latest|most recent|newest]" if descending else "[earliest|oldest]")
        return self._fill("[highest|largest|greatest]" if descending else "[lowest|smallest]")

    def _ranked(self, step):
        earlier, later, rng = self._earlier, self._later, self._rng
        (key, descending), slots = key_of(step), self.narrowed(earlier.members, (step,))
        kept = later.shown == earlier.shown
        values = [x for x in earlier.shown if x == as_column(key) or self._is_amount(earlier, x)]
        listed = later.shown == MEMBERS and (earlier.is_total or as_column(key) in earlier.shown)
        if not (kept or listed):
            return self._asked(slots)
        slots |= {"extreme": self._extreme(key, descending), "number": self._number(step.last)}
        if (
            earlier.is_total
            and getattr(earlier.shown[0], "of", None) == key
            and step.last == 1
            and earlier.shown[0].function == ("maximum" if descending else "minimum")
        ):
            return self._say("rank_total", value=self._attribute(key.path, "one"), **slots)
        if step.first > 1:
            return self._say("rank", **slots)
        if earlier.sorts and key_of(earlier.sorts[0]) == (key, descending) and rng.random() < 0.7:
            slots |= {"number": "one", "is": "is"} if step.last == 1 else {"is": "are"}
            return self._say("rank_sorted", **slots)
        if values == [as_column(key)] and rng.random() < 0.55:
            key = "rank_shown" if step.last == 1 else "ranks_shown"
            return self._say(key, falling=flag(descending), **slots)
        return self._say("rank" if step.last == 1 else "ranks", **slots)

    def _grouped(self):
        earlier, later, group = self._earlier, self._later, self._later.group
        at = last_move(later.members)
        known = earlier.members != later.members[:at] or Ends(group.path) in earlier.shown
        slots = {"key": self.key_noun(later), "nouns": self.grouped_nouns(later)}
        if later.sorts or group.unit or len(later.filters) > 1:
            raise Unsayable
        if later.filters:
            rank = later.rank
            if rank and rank.expression == GROUP_SIZE and rank.last == 1 and later.shown == MEMBERS:
                slots["extreme"] = "most" if rank.descending else self._fill("[fewest|least]")
                often = self._fill("[common|common|frequent|popular]")
                slots["common"] = f"{'most' if rank.descending else 'least'} {often}"
                return self._say("group_rank_known" if known else "group_rank", **slots)
            if not known:
                raise Unsayable
            slots = self.narrowed(later.members[: at + 1], later.filters)
            if later.shown != MEMBERS:
                return self._asked(slots)
            return self._say(
                ("ranks" if rank.last > 1 else "rank") if rank else "narrow_list", **slots
            )
        totals = [x for x in later.shown if x != Ends()]
        if not totals or not all(isinstance(x, Aggregate) for x in totals):
            raise Unsayable
        if (earlier.shown == tuple(replace(x, over="all") for x in totals)) and (
            totals != [GROUP_SIZE] or self._rng.random() < 0.65
        ):
            return self._say("group_same", **slots)
        key = "group_count" if totals == [GROUP_SIZE] else "group_total"
        slots["totals"] = self.columns(later, totals)["column"]
        return self._say(key + "_known" * known, **slots)

    def _moved(self, moves):
        later, rng, slots = self._later, self._rng, self.pronouns(self._earlier)
        of, hop = self._splitter.members(later.members), moves[-1].hop
        plural = of.handle.size > 1 or later.shown == COUNT
        frame = self._vocabulary.frame(hop, rng, role=rng.random() < 0.7)
        vague = len(moves) > 1 or self._vocabulary.is_named_by_target(hop)
        noun = frame.words if frame.names_target and not (vague and of.noun) else of.noun
        if not noun and vague:
            raise Unsayable
        nouns = with_number(noun or "one", plural)
        if vague or frame.names_target or (noun and self._graph.schema.mapping):
            tie = self._fill("[associated with|linked to|related to|for]")
            asked, attached = f"{slots['do']} {slots['they']} have", f"{tie} {slots['whole']}"
            whole = rng.choice(
                [f"{slots['their']} {nouns}"] * 3 + [f"the {nouns} of {slots['whole']}"]
            )
        else:
            said = clause(frame, slots["they"] if frame.forward else slots["whole"], plural, rng)
            asked, attached = said.asked, said.attached
            if frame.forward and frame.kind == "verb":
                attached = f"{slots['they']} {inflect(frame.words, 'VBD')} {frame.particle}"
            whole = f"the {nouns} {attached}"
            if not noun:
                if later.shown != MEMBERS or later.sorts:
                    raise Unsayable
                return f"{'who' if of.is_person else 'what'} {re.sub('^have', 'has', asked)}"
        slots = {"whole": whole, "nouns": nouns, "asked": asked, "attached": attached}
        slots |= {"wh": "who" if of.is_person else "what", "is": "are" if plural else "is"}
        if later.sorts:
            raise Unsayable
        if later.shown in (MEMBERS, COUNT):
            return self._say("move" if later.shown == MEMBERS else "move_count", **slots)
        return self._asked({"whole": whole, "narrowed": YES})

    def _replaced(self, old, new, at):
        earlier, later = self._earlier, self._later
        slots = {"counted": flag(later.shown == COUNT), "listed": flag(not later.is_total)}
        if isinstance(new, Group):
            return self._say("other_group", key=self.key_noun(later)), "other key"
        if isinstance(new, FilterStep):
            slots |= self.narrowed(later.members[:at], (new,))
        if isinstance(new, Top | TopBy):
            slots |= {"extreme": self._extreme(*key_of(new)), "number": self._number(new.last)}
            if key_of(old) != key_of(new):
                return self._say("other_end", **slots), "opposite"
            return self._say("second" if new.first > 1 else "other_places", **slots), "other value"
        operand = getattr(new, "operand", getattr(new, "right", None))
        turned = isinstance(new, Match) or (not isinstance(new, Start) and old.test != new.test)
        if turned and new.test not in "<>":
            key = "negate" if isinstance(new, KeepIf) or new.negated else "affirm"
            return self._say(key, **slots), "opposite"
        if not isinstance(new, Start) and not isinstance(operand, tuple):
            dated = re.search("year|date", " ".join(map(self._vocabulary.words, new.hops)))
            side = self._fill((_TIMES if dated else _SIDES)[new.test])
            slots["test"] = isinstance(operand, Quantity) and f"{side} {operand.text}"
            slots["side"] = turned and (side if dated else "above" if new.test == ">" else "below")
            return self._say("other_test", **slots), "opposite" if turned else "other value"
        folded = self._splitter.from_type(Parts(later.members[:2]))
        if isinstance(new, Start) and folded.filters[:1] and is_of_type(folded.members[0]):
            slots |= self.narrowed(folded.members[:1], folded.members[1:2])
        path = folded.members[1].hops if "whole" in slots and isinstance(new, Start) else new.hops
        slots["key"] = (
            path and path[-1].direction == "forward" and self._attribute(path[-1:], "one")
        )
        slots["place"] = flag(re.search("city|country|state|location|region", slots["key"] or ""))
        slots |= {"value": self._name(new.named_terms), "old": self._name(old.named_terms)}
        if earlier.members[at + 2 :] and isinstance(new, Start):
            slots["whole"] = ""
        return self._say("other_value", **slots), "other value"

    def _dropped(self, steps, at):
        later, step = self._later, steps[0]
        path = getattr(step, "path", ())
        key = path and path[-1].direction == "forward" and self._attribute(path[-1:], "one")
        noun = self._splitter.members(later.members[:at]).noun
        others = [x for x in later.members if isinstance(x, Keep | Match | KeepIf)]
        slots = {"key": key, "keys": key and with_number(key, True), "only": flag(not others)}
        slots |= {"total": flag(later.is_total or later.rank), "listed": flag(not later.is_total)}
        slots |= {"counted": flag(later.shown == COUNT), "nouns": noun and with_number(noun, True)}
        is_named = isinstance(step, Keep) and step.test == "=" and step.named_terms
        return self._say("drop", old=is_named and self._name(is_named), **slots), "drop"

    def _combined(self, step):
        own = self._later.members[:-1]
        earlier = self._splitter.joined(self._earlier)[:-1]
        if step.operation == "all but" and earlier == own:
            return self._say("negate", listed=YES)
        steps = own if step.operation == "all but" else step.other
        while (
            len(steps) > 2
            and isinstance(steps[-1], Follow)
            and steps[-1].hop.direction == "forward"
        ):
            steps = steps[:-1]
        start, *rest = self._splitter.from_type(Parts(steps)).members
        tests = tuple(x for x in rest if isinstance(x, FilterStep))
        if step.operation == "or" or not start.instances or len(tests) > 1:
            raise Unsayable
        if tests and tests[0] != rest[0]:
            raise Unsayable
        nouns = with_number(self._splitter.members((start,)).noun, True)
        if tests and isinstance(tests[0], Keep) and tests[0].test == "has":
            nouns, tests = with_number(self._neighbour(tests[0].path), True), ()
        others = self.narrowed((start,), tests)["described"] if tests else nouns
        return self._say("both" if step.operation == "and" else "lacking", others=others)
