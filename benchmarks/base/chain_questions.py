"""Draw a plan on a domain's graph and word it, one step at a time."""

from chain_phrases import Description, Edge, NounPhrase, a, noun_phrase, plural, question, request
from schemas import Phrases, Verb

from hoptrail.graph.protocol import Order
from hoptrail.graph.terms import Node
from hoptrail.plans.legal.listing import MAX_STEPS
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.plans.legal.states import LegalStep
from hoptrail.plans.parts.paths import path_kind, reverse, walk
from hoptrail.plans.steps import Follow, Keep, Reduce, Start, Stop, Top, ValueOf

_HOPS = {0: 7, 1: 27, 2: 36, 3: 24, 4: 6}  # by their weights; a last hop to a value adds one
_ENDINGS = {"set": 60, "value": 20, "count": 8, "yes or no": 8, "aggregate": 4}
_MORE = {">": ("more than", "over", "above"), "<": ("less than", "under", "below")}
_MORE |= {">=": ("at least", "no less than"), "<=": ("at most", "no more than")}
_WHEN = {">": ("after", "later than"), "<": ("before", "prior to"), "=": ("in",), ">=": ("since",)}
_LISTED = 200


class DeadEndError(Exception):
    """The plan that is being drawn cannot go on."""


class QuestionMaker:
    """Makes the questions of one graph.

    Args:
        domain: The schema, and the form that its facts were given.
        entry: Holds the opened graph.
        rng: The source of every choice.
    """

    def __init__(self, domain, entry, rng):
        self._domain, self._graph, self._linker, self._rng = domain, entry.graph, entry.linker, rng
        self._space = PlanSpace(entry.grammar, "", (), "back")
        self._state, self._kinds = self._space.root, domain.schema.kinds
        self._edges = []
        for link in domain.schema.links:
            path, ends, phrases = domain.paths[link], (link.source, link.target), link.forward
            self._edges += [
                Edge(*ends, path, phrases, link.backward, link.many, "@" in link.marked),
                Edge(*ends[::-1], reverse(path), link.backward, phrases, True),
            ]

    def questions(self, count):
        """Yield distinct questions, each as its text, its plan and its tags."""
        seen = set()
        while len(seen) < count:
            (hops,) = self._rng.choices(list(_HOPS), list(_HOPS.values()))
            (ending,) = self._rng.choices(list(_ENDINGS), list(_ENDINGS.values()))
            for _ in range(20):
                try:
                    text = self._draw(hops - (ending == "value" and hops > 0), ending)
                except DeadEndError:
                    continue
                if (plan := self._state.plan) not in seen and len(plan) <= MAX_STEPS:
                    seen.add(plan)
                    text = text[0].upper() + text[1:] + self._rng.choice(("?", "?", ""))
                    yield text.lower() if self._chance(0.2) else text, plan, [f"{hops}-hop", ending]
                    break

    def _chance(self, probability):
        return self._rng.random() < probability

    def _pick(self, choices):
        if not (choices := list(choices)):
            raise DeadEndError
        return self._rng.choice(choices)

    def _take(self, *steps, may_be_empty=False):
        for step in steps:
            self._state = self._space.advance(self._state, LegalStep(step), 0)
        if not (self._state.sets[-1].size or may_be_empty):
            raise DeadEndError

    def _ends(self, path=()):
        return self._graph.members(walk(self._graph, self._state.sets[-1], path), _LISTED).items

    def _values(self, kind):
        return [value for value in self._domain.schema.values if value.source == kind]

    def _draw(self, hops, ending):
        self._state = self._space.root
        kind, edge = self._pick(self._edges).source, None
        from_type = self._chance(0.1 if hops or ending == "value" else 1)
        if from_type:
            if self._domain.file.plain:
                raise DeadEndError
            self._take(Start((self._domain.file.type(kind),), instances=True))
            described = Description(self._kinds[kind], True)
            described = self._narrowed(described, kind, hops or ending in ("set", "value"), False)
            phrase = noun_phrase(described, self._rng)
        else:
            node = self._pick(self._domain.members[kind])
            self._take(Start((node,)))
            described, phrase = None, self._name(kind, node)
        while hops > 0:
            previous, edge = edge, self._pick(e for e in self._edges if e.source == kind)
            returns = previous and edge.path == reverse(previous.path)
            uses = sum(
                h.relation == edge.path[0].relation for s in self._state.plan for h in s.hops
            )
            if uses > 1 or (returns and (not edge.many or self._chance(0.5))):
                raise DeadEndError
            if hops > 1 and not (from_type or uses) and self._chance(0.17) and edge.onward.nouns:
                edge, hops = self._sharing(edge), hops - 1
            hops, kind = hops - 1, edge.target
            described = self._follow(edge, phrase)
            if self._chance(0.07 if hops else 0.3) and ending != "yes or no":
                described = self._narrowed(described, kind, hops or ending in ("set", "value"))
            elif returns and described.plural and self._chance(0.7):
                described = described._replace(before="other ")
            phrase = noun_phrase(described, self._rng)
        return self._finish(ending, kind, described, phrase)

    def _name(self, kind, node):
        name, of = self._domain.members[kind][node], self._kinds[kind]
        has_namesake = len(self._linker.resolve(name)) > 1
        if has_namesake or (self._chance(0.2) and not of.members):
            word = kind if has_namesake else self._pick(of.words)
            forms = ("the {0} {1}", "the {0} {1}", "{0} {1}", "the {0} called {1}", "the {1} {0}")
            name = self._pick(forms[: 4 if of.naming == "person" else 5]).format(word, name)
        return NounPhrase(name, is_name=True)

    def _sharing(self, edge):
        """Return the edge to the others that have the same target."""
        noun, word = self._pick(edge.onward.nouns), self._pick(self._kinds[edge.target].words)
        verbs = [Verb("does", f"have the same {noun} as"), Verb("does", f"share {a(noun)} with")]
        verbs += [Verb(v.auxiliary, f"{v.rest} the same {word} as") for v in edge.onward.verbs[:2]]
        path = edge.path + reverse(edge.path)
        return Edge(edge.source, edge.source, path, Phrases(), Phrases(verbs=verbs), True)

    def _follow(self, edge, inner):
        self._take(*map(Follow, edge.path))
        members = self._domain.members[edge.target]
        mixed = not self._domain.file.plain and any(end not in members for end in self._ends())
        if mixed:
            self._take(Keep((), "is a", (self._domain.file.type(edge.target),)))
        many = (edge.many or inner.plural) and self._chance(0.85)
        return Description(self._kinds[edge.target], many, edge, inner, needs_type=mixed)

    def _narrowed(self, described, kind, may_rank, may_name=True):
        size = self._state.sets[-1].size
        ways = [self._compared, *[self._ranked] * bool(may_rank), *[self._linked] * may_name]
        if size < 2:
            raise DeadEndError
        return self._pick(ways)(described._replace(plural=True), kind)

    def _linked(self, described, kind):
        came = described.edge.path[-1].relation
        edge = self._pick(
            e for e in self._edges if e.source == kind and all(h.relation != came for h in e.path)
        )
        members = self._domain.members[edge.target]
        name = members[end := self._pick(end for end in self._ends(edge.path) if end in members)]
        passives = [verb for verb in edge.onward.verbs if verb.is_passive]
        if passives and self._chance(0.15):
            self._take(Keep(edge.path, "!=", (end,)))
            return described._replace(after=f" not {self._pick(passives).rest} {name}")
        self._take(Keep(edge.path, "=", (end,)))
        if edge.attributive and self._chance(0.7):
            return described._replace(before=f"{name} ")
        forms = [f" {verb.reduced()} {name}" for verb in edge.onward.verbs]
        forms += [f" that {verb.finite(True)} {name}" for verb in edge.onward.verbs]
        forms += [f" whose {noun} is {name}" for noun in edge.onward.nouns]
        return described._replace(after=self._pick(forms))

    def _threshold(self, value):
        """Return a number near one of the set's values, and the quantity that it is read as."""
        path = self._domain.paths[value]
        end = self._pick(self._ends(path))
        number = int((end.id if isinstance(end, Node) else end.text).split("-")[0])
        if value.target != "date" and number > 100:
            number = round(number, 2 - len(str(number)))
        read = (mention.quantity for mention in self._linker.link(f"in {number}", ()))
        return number, self._pick(q for q in read if q and q.kind == path_kind(self._graph, path))

    def _compared(self, described, kind):
        value = self._pick(self._values(kind))
        path, noun = self._domain.paths[value], self._pick(value.forward.nouns)
        sign = self._pick("+-")
        adjectives = [x for x in value.marked.get(sign, ()) if x.endswith("est") and len(x) > 4]
        if adjectives and self._chance(0.25):
            other, name = self._pick(self._domain.members[kind].items())
            self._take(Keep(path, ">" if sign == "+" else "<", ValueOf((other,))))
            return described._replace(after=f" {self._pick(adjectives)[:-2]}r than {name}")
        number, quantity = self._threshold(value)
        test, words = self._pick((_WHEN if value.target == "date" else _MORE).items())
        bound = f"{self._pick(words)} {number}"
        self._take(Keep(path, test, quantity), may_be_empty=self._chance(0.3))
        forms = [f" with {a(noun)} {'of ' * bound.startswith(('at', 'no', 'more', 'less'))}{bound}"]
        forms += [f" whose {noun} is {bound}"]
        forms += [f" with {bound} {unit}" for unit in value.marked.get("#", ())] * 2
        forms += [f" {verb.reduced()} {bound}" for verb in value.forward.verbs] * 3
        return described._replace(after=self._pick(forms))

    def _ranked(self, described, kind):
        largest, described = self._chance(0.6), described._replace(plural=False)
        most = "most" if largest else self._pick(("fewest", "least"))
        if self._chance(0.2):
            edge = self._pick(e for e in self._edges if e.source == kind and e.many)
            self._take(Top(Order(edge.path[:1], "count", largest)))
            counted = f"the {most} {plural(edge.target)}"
            forms = [f" with the {most} {plural(noun)}" for noun in edge.onward.nouns]
            forms += [f" that {verb.finite(False)} {counted}" for verb in edge.onward.verbs]
            return described._replace(after=self._pick(forms))
        value = self._pick(self._values(kind))
        path = self._domain.paths[value]
        self._take(Top(Order(path, "value", largest, path_kind(self._graph, path))))
        if (adjectives := value.marked.get("+" if largest else "-")) and self._chance(0.75):
            return described._replace(before=f"{self._pick(adjectives)} ")
        extremes = ("earliest", "latest") if value.target == "date" else ("lowest", "highest")
        forms = [f" with the {extremes[largest]} {noun}" for noun in value.forward.nouns]
        forms += [f" with the {most} {unit}" for unit in value.marked.get("#", ())] * 2
        order = "last" if largest else "first"
        forms += [f" that {verb.finite(False)} {order}" for verb in value.forward.verbs]
        return described._replace(after=self._pick(forms))

    def _finish(self, ending, kind, described, phrase):
        if ending == "value":
            return self._value(self._pick(self._values(kind)), phrase)
        if ending == "yes or no":
            return self._yes_or_no(kind, described, phrase)
        if ending == "set":
            self._take(Stop())
            return question(described, self._rng)
        if not phrase.plural:
            raise DeadEndError
        if ending == "count":
            self._take(Reduce("count"), may_be_empty=True)
            return question(described, self._rng, counting=True)
        value = self._pick(v for v in self._values(kind) if v.target != "date")
        how = self._pick(("average", "sum", "maximum", "minimum"))
        self._take(Reduce(how, self._domain.paths[value]))
        if how == "sum":
            unit = self._pick(value.marked.get("#", ()))
            return f"how many {unit} do {phrase.text} have {self._pick(('in total', 'altogether'))}"
        words = {"average": "mean", "maximum": "highest", "minimum": "lowest"}
        noun = f"{self._pick((how, words[how]))} {self._pick(value.forward.nouns)}"
        return request(NounPhrase(f"the {noun} of {phrase.text}"), self._rng)

    def _value(self, value, phrase):
        self._take(*map(Follow, self._domain.paths[value]), Stop())
        noun, text = self._pick(value.forward.nouns), phrase.text
        asked = [f"the {noun} of {text}", *[f"{text}'s {noun}"] * phrase.is_name]
        forms = [request(NounPhrase(self._pick(asked)), self._rng)]
        forms += [f"when {verb.inverted(text, phrase.plural)}" for verb in value.forward.verbs] * 2
        if not phrase.plural:
            forms += [frame.format(text) for frame in value.marked.get("?", ())] * 2
            for unit in value.marked.get("#", ()):
                frames = ("does {} have", "does {} have", "has {}", "has {} got", "are there in {}")
                forms += [f"how many {unit} {self._pick(frames).format(text)}"] * 2
        return self._pick(forms)

    def _yes_or_no(self, kind, described, phrase):
        if not (described and described.edge):
            raise DeadEndError
        if not phrase.plural and self._chance(0.4):
            value = self._pick(self._values(kind))
            number, quantity = self._threshold(value)
            test = self._pick("<>")
            bound = f"{self._pick((_WHEN if value.target == 'date' else _MORE)[test])} {number}"
            self._take(*map(Follow, self._domain.paths[value]))
            self._take(Keep((), test, quantity), Reduce("exists"), may_be_empty=True)
            forms = [f"is the {noun} of {phrase.text} {bound}" for noun in value.forward.nouns]
            forms += [f"does {phrase.text} have {bound} {x}" for x in value.marked.get("#", ())]
            forms += [f"{v.inverted(phrase.text, False)} {bound}" for v in value.forward.verbs]
            return self._pick(forms)
        members, inner = self._domain.members[kind], described.inner
        end = self._pick(
            x for x in (self._ends() if self._chance(0.5) else members) if x in members
        )
        self._take(Keep((), "=", (end,)), Reduce("exists"), may_be_empty=True)
        name, edge = members[end], described.edge
        forms = [f"{v.inverted(inner.text, inner.plural)} {name}" for v in edge.onward.verbs]
        forms += [f"is {name} {a(noun)} of {inner.text}" for noun in edge.onward.nouns]
        if not inner.is_name:  # between two names, a plan starts at the verb's subject
            forms += [f"{verb.inverted(name, False)} {inner.text}" for verb in edge.back.verbs]
        return self._pick(forms)
