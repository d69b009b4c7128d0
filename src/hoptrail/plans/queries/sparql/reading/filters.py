"""FILTER expressions as the conditions of a pattern."""

import dataclasses
import re
from collections.abc import Callable
from typing import Any

from hoptrail.graph.iris import node_id
from hoptrail.graph.protocol import Graph
from hoptrail.graph.terms import Literal, Node, Quantity, Term, ValueKind
from hoptrail.plans.queries.sparql.errors import NotConvertible
from hoptrail.plans.queries.sparql.reading.pattern import (
    MIRROR,
    Among,
    Bound,
    Call,
    Compare,
    Formula,
    Item,
    Link,
    NotExists,
    OfKind,
    Test,
    TextTest,
    Union,
    VariableTest,
)
from hoptrail.plans.queries.sparql.reading.quantities import (
    DAY,
    datatype_kind,
    equal_terms,
    read_quantity,
)
from hoptrail.plans.queries.sparql.reading.syntax import Syntax, bare, form, operands
from hoptrail.plans.steps import Match
from hoptrail.plans.steps.match import TextTest as TextMatch

_WHOLE_DAY = re.compile(r"-?\d{4,}-\d\d-\d\d")
_PLAIN_REGEX = re.compile(r"(\^?)((?:[^\\.^$*+?()\[\]{}|]|\\\W)+)(\$?)")
_OPERATORS = {"ConditionalAndExpression": "&&", "ConditionalOrExpression": "||", "UnaryNot": "!"}
_TEXT_TESTS: dict[str, TextMatch] = {
    "CONTAINS": "contains",
    "STRSTARTS": "starts with",
    "STRENDS": "ends with",
}


class Filters:
    """Reads the expressions of one query. `group` reads the patterns inside EXISTS."""

    def __init__(self, graph: Graph, syntax: Syntax, group: Callable[[Any], list[Item]]) -> None:
        self._graph, self._syntax, self._group = graph, syntax, group
        self.aliases: dict[str, str] = {}  # from a variable for a parsed value to its literal's

    def term(self, tree: Any) -> Term | None:
        """Return the constant that a part of the tree stands for, as the graph calls it."""
        term = self._syntax.constant(tree)
        return Node(node_id(self._graph.schema, term.id)) if isinstance(term, Node) else term

    def variable(self, tree: Any) -> str:
        """Return a variable's name, or "" for any other expression."""
        name = f"?{tree}" if form(tree) == "Variable" else ""
        return self.aliases.get(name, name)

    def uncast(self, tree: Any) -> tuple[Any, ValueKind | None]:
        """Return an expression without its cast to a number, date or time, and the kind of that."""
        tree = bare(tree)
        is_call = form(tree) == "Function" and len(tree.expr or ()) == 1
        if is_call and (kind := datatype_kind(self._syntax.iri(tree.iri))):
            inner = bare(tree.expr[0])
            return bare(inner.arg) if form(inner) == "Builtin_STR" else inner, kind
        return tree, None

    def formula(self, tree: Any) -> Formula:
        """Return any expression, without its casts."""
        tree = self.uncast(tree)[0]
        if leaf := self.variable(tree) or self.term(tree):
            return leaf
        name = form(tree)
        if name in ("AdditiveExpression", "MultiplicativeExpression"):
            formula = self.formula(tree.expr)
            for operator, other in zip(tree.op, tree.other, strict=True):
                formula = Call(operator, (formula, self.formula(other)))
            return formula
        if name == "RelationalExpression" and tree.op not in ("IN", "NOT IN"):
            return Call(tree.op, (self.formula(tree.expr), self.formula(tree.other)))
        if name in _OPERATORS:
            parts = [tree.expr, *(tree.other or ())]
            return Call(_OPERATORS[name], tuple(map(self.formula, parts)))
        if name.startswith("Aggregate_"):
            called = name.removeprefix("Aggregate_").upper() + " DISTINCT" * bool(tree.distinct)
            return Call(called, () if form(tree.vars) == "str" else (self.formula(tree.vars),))
        if name.startswith("Builtin_") and "EXISTS" not in name:
            given = (v if form(v) in ("list", "ParseResults") else [v] for v in dict(tree).values())
            arguments = tuple(self.formula(part) for parts in given for part in parts)
            return Call(name.removeprefix("Builtin_").upper(), arguments)
        if name == "Function":  # a cast of a cast, or a function that no plan has
            inner, kind = self.uncast(tree)
            return self.formula(inner) if kind else Call(f"<{self._syntax.iri(tree.iri)}>")
        return Call("an expression that no step has")

    def read(self, tree: Any) -> list[Item]:
        """Return the conditions that all hold where the expression does."""
        parts = operands(tree, "ConditionalAndExpression")
        return [item for part in parts for item in self._either(part)]

    def _either(self, tree: Any) -> list[Item]:
        options = operands(tree, "ConditionalOrExpression")
        if len(options) == 1:
            return self._test(options[0])
        if _is_language_guard(options):
            return []
        read = [self.read(option) for option in options]
        if len(read) == 2 and (bound := _bound(*read) or _bound(*read[::-1])):
            return [bound]
        sets = [item for item, *_ in filter(None, read) if isinstance(item, Among)]
        if [[Among(sets[0].variable, item.terms)] for item in sets] == read:
            return [Among(sets[0].variable, tuple(term for item in sets for term in item.terms))]
        return [Union(tuple(map(tuple, read)))]

    def _test(self, tree: Any) -> list[Item]:
        match form(tree):
            case "Builtin_EXISTS":
                return self._group(tree.graph)
            case "Builtin_NOTEXISTS":
                return [NotExists(tuple(self._group(tree.graph)))]
            case "UnaryNot":
                inner = self.read(tree.expr)
                match inner:
                    case [Among() as among]:
                        return [dataclasses.replace(among, negated=not among.negated)]
                    case [TextTest(name, step, cased)]:
                        step = dataclasses.replace(step, negated=not step.negated)
                        return [TextTest(name, step, cased)]
                    case [Test(Call("BOUND") as bound)]:
                        return [Test(Call("!", (bound,)))]
                return [NotExists(tuple(inner))]
            case "Builtin_isNUMERIC" if name := self.variable(bare(tree.arg)):
                return [OfKind(name, "number")]
            case "Builtin_sameTerm":
                pair = bare(tree.arg1), bare(tree.arg2)
                for left, right in (pair, pair[::-1]):
                    if (name := self.variable(left)) and (term := self.term(right)):
                        return [Among(name, (term,))]
            case "RelationalExpression" if tree.op in ("IN", "NOT IN"):
                return [self._membership(tree)]
            case "RelationalExpression":
                return [self._comparison(tree.expr, tree.op, tree.other)]
        formula = self.formula(tree)
        return [_text_test(formula) or Test(formula)]

    def _membership(self, tree: Any) -> Item:
        listed = [] if form(tree.other) == "URIRef" else [bare(part) for part in tree.other]
        terms = tuple(term for part in listed if (term := self.term(part)))
        if not (name := self.variable(bare(tree.expr))) or len(terms) < len(listed):
            raise NotConvertible("its IN does not test a variable against constants")
        equals = tuple(equal for term in terms for equal in self._equals(term))
        return Among(name, equals, negated=tree.op == "NOT IN")

    def _comparison(self, first: Any, operator: str, second: Any) -> Item:
        (left, left_cast), (right, right_cast) = self.uncast(first), self.uncast(second)
        negated = operator == "!="
        test = MIRROR[MIRROR["=" if negated else operator]]
        if self.term(left):
            left, test, right = right, MIRROR[test], left
        name, term, cast = self.variable(left), self.term(right), left_cast or right_cast
        if name and (other := self.variable(right)):
            return VariableTest(name, test, other, negated)
        if name and term:
            valued = isinstance(term, Literal) and (cast or datatype_kind(term.datatype))
            if test == "=" and not valued:
                return Among(name, (term,), negated)
            if isinstance(term, Literal) and (quantity := read_quantity(term, cast)):
                return Compare(name, test, quantity, negated)
            raise NotConvertible("it compares with something that is not a number, date or time")
        called = form(left) in ("Builtin_STR", "Builtin_DATATYPE")
        if called and term and test == "=" and (name := self.variable(bare(left.arg))):
            if form(left) == "Builtin_STR" and isinstance(term, Literal):
                return Among(name, self._spelled(term.text), negated)
            if not negated and (kind := datatype_kind(self._syntax.iri(right))):
                return OfKind(name, kind)
        return Test(Call(operator, (self.formula(first), self.formula(second))))

    def _spelled(self, text: str) -> tuple[Term, ...]:
        """Return the graph's literals with this text, whatever their language or datatype."""
        found = self._graph.names.exact(text)
        literals = [term for term in found if isinstance(term, Literal) and term.text == text]
        guesses = [Literal(text), Literal(text, language="en")]
        literals += [guess for guess in guesses if self._graph.degree(guess)]
        return tuple(dict.fromkeys(literals)) or (Literal(text),)

    def _equals(self, term: Term) -> list[Term]:
        """Return the graph's terms that are `=` to a constant."""
        if isinstance(term, Literal) and datatype_kind(term.datatype):
            return equal_terms(self._graph, term) or [term]
        return [term]


def _is_language_guard(options: Any) -> bool:
    """Return whether it is `!isLiteral(?x) || lang(?x) = ...`, which picks a translation."""
    first, *others = options
    tests = [bare(o.expr) if form(o) == "RelationalExpression" else o for o in others]
    return (
        form(first) == "UnaryNot"
        and form(bare(first.expr)) == "Builtin_isLITERAL"
        and all(form(test) in ("Builtin_LANG", "Builtin_LANGMATCHES") for test in tests)
    )


def _bound(missing: list[Item], present: list[Item]) -> Bound | None:
    """Read `NOT EXISTS { ?x p ?a } || EXISTS { ?x p ?b FILTER(?b <= date) }` as a Bound."""
    match missing, present:
        case [NotExists((Link() as lacked,))], [Link() as link, Compare(value, test, when, False)]:
            pass
        case _:
            return None
    forward = value == link.object
    member = link.subject if forward else link.object
    if member != (lacked.subject if forward else lacked.object) or value != link.beyond(member):
        return None
    hop = lacked.hop
    # Values lie at the end of a forward hop, so the typed side of a two-way hop has only that.
    two_way = link.hop._replace(direction="both") if link.hop and link.parsed else None
    if hop is None or hop not in (link.hop, two_way):
        return None
    if test == "<=" and when.kind == "date" and _WHOLE_DAY.fullmatch(when.text):
        test, when = "<", Quantity("date", when.low + DAY, when.low + DAY, when.text)
    bound = Bound(member, test, when, hop if forward else hop.reverse())
    return bound if test in ("<", "<=", ">=") else None


def _text_test(formula: Formula) -> TextTest | None:
    """Read CONTAINS, STRSTARTS, STRENDS, or a REGEX that says no more than one of those."""
    if not isinstance(formula, Call) or formula.name not in (*_TEXT_TESTS, "REGEX"):
        return None
    tested, wanted, *flags = formula.arguments
    (tested, case), (wanted, wanted_case) = _without_case(tested), _without_case(wanted)
    if not (isinstance(tested, str) and isinstance(wanted, Literal) and wanted.text):
        return None
    text, test = wanted.text, _TEXT_TESTS.get(formula.name, "contains")
    if formula.name == "REGEX":
        plain = _PLAIN_REGEX.fullmatch(text)
        if not plain or (plain[1] and plain[3]) or flags not in ([], [Literal("")], [Literal("i")]):
            return None
        test = "starts with" if plain[1] else "ends with" if plain[3] else "contains"
        text = re.sub(r"\\(.)", r"\1", plain[2])
    ignores_case = flags == [Literal("i")]
    folded = {"LCASE": text.lower(), "UCASE": text.upper(), "": text}
    if not ignores_case and folded[wanted_case] != folded[case]:
        return None
    return TextTest(tested, Match((), test, text), cased=not (ignores_case or case))


def _without_case(formula: Formula) -> tuple[Formula, str]:
    """Return what STR, LCASE and UCASE are applied to, and the outermost of the last two."""
    case = ""
    while isinstance(formula, Call) and formula.name in ("STR", "LCASE", "UCASE"):
        case, formula = case or formula.name.removeprefix("STR"), formula.arguments[0]
    return formula, case
