"""People's own words for conditions and columns, cut out of a graph's questions."""

import re
from collections import defaultdict

from hoptrail.english.morphology import verb_lemma, with_number
from hoptrail.graph.terms import Quantity
from hoptrail.plans.steps import Either, FilterStep, Group, Top, TopBy
from hoptrail.plans.tables.expressions import Aggregate, Ends
from hoptrail.synthesis.wording.syntax import Clause
from turns.parts import is_of_type, runs

_COLUMNS = re.compile(
    r"(?:please )?(?:what (?:is|are|was|were)|show(?: me)?|list|find|give(?: me)?|return|tell me)"
    r" (?:all )?(?:the )?(?P<columns>[a-z ,]{2,70}?)(?<! number)(?<! date)(?<! amount)(?<! year)"
    r"(?<! dates)(?<! type) (?:of|for) (?=\w)",
    re.IGNORECASE,
)
_NOT_COLUMNS = re.compile(
    r"^(number|date|amount|year|type|list)s?$"
    r"|\b(that|which|who|whose|with|in|each|by|from|is|are|has|have|different|distinct|unique|its"
    r"|their|all|most|least|to|a)\b"
)
_RELATIVE = r"that|who|which|whose|with|without|having|where"
_VERB = r"are|is|were|was|have|has|had|do|does|did"
_MORE_ASKED = re.compile(
    r"[,?;|]|\. |\b(and (what|how|their|its|the)|as well|each|order\w*|sort\w*|are there)\b", re.I
)
_EXTREME = re.compile(r"est\b|most|least|max|min", re.IGNORECASE)
_DETERMINER = r"(?:all of the |all the |all |the )?"


def noun_pattern(noun):
    """Return a regular expression for a type's name, in either number."""
    return "|".join(re.escape(with_number(noun, plural)) for plural in (True, False))


def value_texts(graph, step):
    """Return how the names, numbers and text that a filter holds are spelled."""
    step = step.condition if isinstance(step, Either) else step
    operand = getattr(step, "operand", getattr(step, "right", None))
    if isinstance(operand, Quantity):
        return [operand.text]
    if hasattr(step, "text"):
        return [step.text]
    return [graph.name(term) or "\0" for term in step.named_terms[:1]]


class Phrases:
    """What a graph's questions ask of each type, and in which words.

    Args:
        splitter: The graph's.
        questions: Each has a `record` and its `parts`.

    Attributes:
        filters: By type, its conditions and rankings, each a tuple of steps.
        shown: By type, its sets of columns.
        groups: By type, its Group steps.
        clauses: By the steps of a filter, each `Clause` for it. One of its forms may be empty.
        columns: By type and columns, the words for them.
    """

    def __init__(self, splitter, questions):
        self._splitter, self._graph = splitter, splitter.graph
        self.filters, self.shown, self.groups = (defaultdict(list) for _ in range(3))
        self.clauses, self.columns = defaultdict(list), defaultdict(list)
        for question in questions:
            if question.parts and is_of_type(
                (parts := splitter.from_type(question.parts)).members[0]
            ):
                self._add(parts, " ".join(question.record["question"].split()), question.record)

    def _add(self, parts, text, record):
        start, *rest = parts.members
        kind, text = start.terms[0], text.rstrip("?.! ")
        moves = [at for at, step in enumerate(rest) if not isinstance(step, FilterStep)]
        own = rest[: moves[0]] if moves else rest
        self.filters[kind] += [tuple(own[begin:end]) for begin, end in runs(own)]
        if moves:
            self.groups[kind] += [step for step in rest[moves[0] :][:1] if isinstance(step, Group)]
            return
        if not parts.is_everything:
            self.shown[kind].append(parts.shown)
            if words := self._columns(parts, text, record["id"].startswith("synonyms")):
                self.columns[kind, frozenset(parts.shown)].append(words)
        noun = self._splitter.members((start,)).noun
        if len(list(runs(own))) == 1 and not parts.sorts and noun:
            self.clauses[tuple(own)] += self._clauses(own, noun, text)

    def _columns(self, parts, text, has_synonyms):
        """Return the words between "what are the" and "of", if they list just the columns."""
        if not (found := _COLUMNS.match(text)) or _NOT_COLUMNS.search(found["columns"].lower()):
            return None
        words, relations = found["columns"].lower(), self._graph.schema.relations
        headings = []
        for column in parts.shown:
            ends = column.of if isinstance(column, Aggregate) else column
            if not isinstance(ends, Ends) or getattr(column, "function", "") in (
                "count",
                "occurrences",
            ):
                return None
            headings.append(relations[ends.path[-1].relation].words if ends.path else "name title")
        listed = len(re.split(r",? and |, ", words)) == len(headings)
        said = all(any(word[:4] in words for word in x.split()) for x in headings)
        misnamed = "name" in words and not any("name" in heading for heading in headings)
        ranked = _EXTREME.search(words) and not parts.is_total
        return words if listed and (said or has_synonyms) and not (misnamed or ranked) else None

    def _clauses(self, steps, noun, text):
        """Return the words after the type's noun, if they say just one filter."""
        head = noun_pattern(noun)
        asked = re.match(rf"(?:how many|which|what) (?:{head}) ((?:{_VERB}|\w+ed) .+)", text, re.I)
        attached = re.search(
            rf"(?:^list|^show|^find| of| for) (?:all )?(?:the )?(?:(?:{head}) (?!(?:{_VERB}|and) )"
            rf"(?=(?:{_RELATIVE}|from|in|at|\w+ed|\w+ing|\w+er than) )"
            rf"|\w+ (?=(?:{_RELATIVE}) ))(.+)",
            text,
            re.IGNORECASE,
        )
        if not (found := asked or attached) or _MORE_ASKED.search(words := found[1]):
            return []
        if not asked and re.search(head, text[: found.start()], re.IGNORECASE):
            return []  # the clause may be of a later noun
        values = [value.lower() for step in steps for value in value_texts(self._graph, step)]
        if isinstance(rank := steps[0], Top | TopBy):
            if rank.last > 1 or not _EXTREME.search(words):
                return []
        elif not all(value in words.lower() for value in values):
            return []
        plural = not isinstance(rank, Top | TopBy)
        if asked:
            words = _agreeing(words, plural)
            inverted = re.match(r"(do|does|did) (?!not)|(is|are|was|were) (the|there)", words)
            return [Clause("" if inverted and plural else f"that {words}", words)]
        if relative := re.match(rf"(that|who|which) ((?:{_VERB}|\w+ed) .+)", words):
            verb = _agreeing(relative[2], plural)
            return [Clause(f"{relative[1]} {verb}", verb)]
        if having := re.match(r"(?:with|having) (.+)", words):
            return [Clause(words, f"{'have' if plural else 'has'} {having[1]}")]
        is_state = re.match(r"(from|in|at|\w+ed (in|by|on|at)|\w+er than) ", words)
        return [Clause(words, f"{'are' if plural else 'is'} {words}" if is_state else "")]


def _agreeing(words, plural):
    verb, _, rest = words.partition(" ")
    forms = [pair for pair in (("is", "are"), ("was", "were"), ("has", "have")) if verb in pair]
    return f"{forms[0][plural]} {rest}" if forms else words


def about_those(text, noun, rng):
    """Return a question about a type as one about the members just shown, or None."""
    head, those = noun_pattern(noun), rng.choice(("them", "them", "those", "these"))
    nouns = f"{rng.choice(('these', 'these', 'those'))} {with_number(noun, True)}"
    if re.search(r"\||\b(hi|hello|there|total number|in total)\b", text, re.IGNORECASE):
        return None
    rules = (
        (rf"^(how many) (?:{head})(?= (?:{_VERB}|\w+ed)\b)", (f"of {those}", f"of {nouns}")),
        (rf"^(which|what) (?:{head})(?= (?:{_VERB}|\w+ed)\b)", (f"of {those}", f"of {nouns}")),
        (rf"\b(of|for|across|among) {_DETERMINER}(?:{head})(?=\s*[?.]?$)", (those, nouns, nouns)),
        (rf"\b(of|for) (?:each|every) (?:{head})(?=\s*[?.]?$)", (f"each of {those}", nouns)),
        (rf"\b(of|for) {_DETERMINER}(?:{head})(?=,? (?:order|sort|in \w+ order))", (those, nouns)),
    )
    if rng.random() < 0.8:
        owned = re.match(
            rf"(.*?) (?:all )?the ([a-z ,]+) (?:of|for) {_DETERMINER}(?:{head})"
            r"(\s*[?.]?|,? (?:order|sort|in \w+ order).*)$",
            text,
            re.IGNORECASE,
        )
        if owned and not re.search(r"\b(number|count|the)\b", owned[2]) and rng.random() < 0.6:
            return f"{owned[1]} their {owned[2]}{owned[3]}"
        for pattern, words in rules:
            if found := re.search(pattern, text, re.IGNORECASE):
                lead = "Which" if found[1].lower() == "what" else found[1]
                return f"{text[: found.start()]}{lead} {rng.choice(words)}{text[found.end() :]}"
    if (
        not re.search(head, text, re.IGNORECASE)
        or re.search(r"\ball\b", text)
        or rng.random() < 0.4
    ):
        return None
    among = rng.choice(("Of", "Of", "Of", "Among", "Among", "Among", "Out of", "For"))
    ones = rng.choice(("ones", "ones", None))
    if ones:
        text = re.sub(
            rf"\b(?:the |all the |all )({head})(?= (?:{_RELATIVE}) )",
            lambda found: "the one" if found[1].lower() == noun else "the ones",
            text,
            count=1,
        )
    return f"{among} {rng.choice(('those', 'these', nouns))}, {text[0].lower()}{text[1:]}"


def with_pronoun(text, name, noun, pronouns, rng):
    """Return a question with a pronoun in the place of a name, or None where none would fit.

    Args:
        text: The question.
        name: The name.
        noun: The type of what it names, or "".
        pronouns: As a subject, an object and an owner: "she", "her", "her".
        rng: Chooses among the ways.
    """
    described = rf"(?:(?:the |a )?(?:{noun_pattern(noun)}) )?" if noun else ""
    named = rf"{described}(?:named |called |titled )?(?:the )?[\"']?{re.escape(name)}(?!\w)[\"']?"
    if "|" in text or not (found := re.search(rf"(?<!\w){named}", text, re.IGNORECASE)):
        return None
    before, after = text[: found.start()], text[found.end() :]
    subject, target, owner = pronouns
    last, following = (before.lower().split() or [""])[-1], (after.lower().split() or [""])[0]
    if noun and re.match(rf" (?:{noun_pattern(noun)})\b", after, re.IGNORECASE):
        return None
    that = (
        subject == "it" and rng.random() < 0.3 and f"{rng.choice(('that', 'this'))} {noun or 'one'}"
    )
    if owned := re.match(r"(?:(?<=')s|['’]s)\b", after) or (
        found[0][-1] == "'" and re.match("s(?= )", after)
    ):
        return before + owner + after[owned.end() :]
    ends = not after.strip("?. ")
    if ends and (role := re.search(r"\bthe ((?:\w+ ){1,2})of $", before)) and rng.random() < 0.7:
        return f"{before[: role.start()]}{owner} {role[1].strip()}{after}"
    if last in ("is", "was", "are", "were") and re.fullmatch(r"(who|what) \w+ ", before, re.I):
        is_state = ends or re.search(r"(ed|en|ing)\b|\b(in|for|of|to|by|from|on|as|an?)\b", after)
        return before + (subject if is_state else owner) + after
    if last in ("do", "does", "did") and not verb_lemma(following.strip("?.,")):
        return None
    if last in _VERB.split("|") or (not last and re.match(rf"({_VERB}|\w+ed)$", following)):
        return before + (that or subject) + after
    is_object = re.search(r"^(of|in|by|to|for|from|with|at|on|about|as)$|ed$|[^s]s$", last)
    if is_object and (ends or re.match(r"(in|and|that|with|to|for|by|as|have|has)$", following)):
        return before + (that or target) + after
    return None
