"""Word a follow-up that shows the same members otherwise: other columns, a total, an order."""

import re
import tomllib
from pathlib import Path

from hoptrail.english.stock.phrases import adjectives_for
from hoptrail.plans.tables.expressions import Aggregate, Ends, kind_of
from hoptrail.synthesis.wording.syntax import NounPhrase
from turns.describing import YES, Describer, Unsayable, flag
from turns.parts import COUNT, GROUP_SIZE, MEMBERS, as_column, key_of

PATTERNS = tomllib.loads(Path(__file__).with_name("patterns.toml").read_text(encoding="utf-8"))

_FUNCTIONS = {
    "average": "[average|average|mean]",
    "sum": "[total|total|sum]",
    "minimum": "[minimum|lowest|smallest|min]",
    "maximum": "[maximum|highest|largest|max]",
}
_IDIOMS = {"where": r"(location|city|address)$", "origin": r"(nationality|hometown|country)$"}


class ShowingWriter(Describer):
    """Words what a follow-up asks of its members. A subclass sets `_earlier` and `_later`."""

    def _say(self, *keys, **slots):
        slots["show"] = self._fill(PATTERNS["show"])
        choices = [pattern for key in keys for pattern in PATTERNS[key]]
        fit = [x for x in choices if all(slots.get(name) for name in re.findall(r"{(\w+)}", x))]
        if not fit:
            raise Unsayable
        return self._fill(fit, **slots)

    def _same(self):
        """Word other columns, a count or a total of the same members."""
        earlier, later, rng = self._earlier, self._later, self._rng
        old, new, slots = earlier.shown, later.shown, self.pronouns(earlier, later.is_total)
        added, dropped = [x for x in new if x not in old], [x for x in old if x not in new]
        if not (added or dropped) or len(added) > 4:
            raise Unsayable
        totals = [x for x in (*added, *old) if getattr(x, "function", "") in _FUNCTIONS]
        if len(added) == 1 and totals[:1] == added:
            value = self._expressions_of(later).noun(added[0].of, NounPhrase("one", True))
            words = {"function": self._fill(_FUNCTIONS[added[0].function]), "value": value}
            if len(totals) == 2 and totals[0].of == totals[1].of:
                return self._say("other_total" if dropped else "further_total", **words), "total"
            if old == (as_column(added[0].of),) and later.is_total and rng.random() < 0.7:
                return self._say("total_shown", **words), "total"
        if added == [GROUP_SIZE] and later.rank and not dropped:
            return self._say("group_size", nouns=self.grouped_nouns(later)), "columns"
        if not dropped:
            return self._say("further", **slots | self.columns(later, added)), "further column"
        if not added or (earlier.is_everything and not later.is_total and rng.random() < 0.5):
            slots["dropped"] = not added and self.columns(earlier, dropped)["columns"]
            return self._say("fewer", **slots | self.columns(later, new)), "columns"
        if len(old) == 1 and new == (Aggregate("count", old[0], "all"),) != COUNT:
            return self._say("count_shown"), "count"
        counted = (Aggregate("count", new[0], "all"),)
        if len(new) == 1 and old == counted and rng.random() < 0.8:
            plain = {"many": YES, "same": YES}
            return self._say("list", **slots if new == MEMBERS else plain), "columns"
        kind = "count" if new == COUNT else "total" if later.is_total else "columns"
        return self._idiom(slots) or self._asked(slots), kind

    def _idiom(self, slots):
        """Return "how old is she" or the like, where that can mean only the one column."""
        column, *others = self._later.shown
        if others or not isinstance(column, Ends) or len(column.path) != 1:
            return None
        words, draw = self._vocabulary.words(column.path[0]), self._rng.random()
        own = self._splitter.members(self._later.members).columns
        headings = [self._vocabulary.words(x.path[0]) for x in own if x.path]
        kind = self._graph.schema.relations[column.path[0].relation].kind
        if draw < 0.5 and kind == "number" and (adjectives := adjectives_for(words)):
            return self._say("measure", adjective=adjectives.plain, **slots)
        if draw < 0.4 and kind == "date" and self._is_only_date(column.path[0]):
            return self._say("when", **slots)
        for key, pattern in _IDIOMS.items():
            if draw < 0.6 and [x for x in headings if re.search(pattern, x)] == [words]:
                return self._say(key, **slots)
        return None

    def _asked(self, slots):
        """Ask for the later turn's columns, of the members that some slots describe."""
        later = self._later
        if later.is_everything:
            return self._say("everything", **slots)
        match later.shown:
            case shown if shown == COUNT:
                return self._say("count", **slots)
            case (Aggregate("count", Ends() as values, "all"),):
                words = self.columns(later, [values], plural=True)
                return self._say("count_values", **slots | words)
        key = "total" if later.is_total else "columns"
        return self._say(key, **slots | self.columns(later, later.shown, bool(slots.get("many"))))

    def _is_amount(self, parts, column):
        amounts = self._splitter.members(parts.members).amounts
        return isinstance(column, Aggregate) or column in map(as_column, amounts)

    def _sorted(self):
        earlier, later = self._earlier, self._later
        (key, descending), slots = key_of(later.sorts[0]), self.pronouns(earlier)
        if earlier.sorts and earlier.sorts[0].expression == key:
            return self._say(
                "reverse", direction="descending" if descending else "ascending"
            ), "order"
        column, kind = as_column(key), kind_of(self._graph.schema, key)
        words = self.columns(later, [column], plural=False)["column"]
        adjectives = isinstance(key, Ends) and kind == "number" and adjectives_for(words)
        ends = ("latest", "earliest") if kind == "date" else ("highest", "lowest")
        most, least = (adjectives.most, adjectives.least) if adjectives else ends
        rivals = [x for x in later.shown if not kind or self._is_amount(later, x)]
        order = self._say(
            ("falling" if descending else "rising") + ("" if kind else "_text"),
            key=words,
            most=most,
            least=least,
            adjective=flag(adjectives),
            evident=flag(rivals == [column]),
        )
        if earlier.shown != later.shown:
            asked = self._asked({name: slots[name] for name in slots if name != "same"})
            return f"{asked}{self._fill('[,|] [sorted|ordered]')} {order}", "order"
        slots |= {"by": flag(order.startswith("by")), "within": flag(order.startswith("in"))}
        return self._say("other_sort" if earlier.sorts else "sort", order=order, **slots), "order"
