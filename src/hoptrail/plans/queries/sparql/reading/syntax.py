"""rdflib's parse trees, shared between all queries that differ only in their constants."""

import functools
import threading
from collections.abc import Sequence
from typing import Any

from hoptrail.graph.terms import Literal, Node, Term
from hoptrail.plans.queries.sparql.errors import NotConvertible
from hoptrail.plans.queries.sparql.reading.tokens import tokenise

_PLACEHOLDER = "constant:"
_PATH_MODIFIERS = ("*", "+", "?")  # rdflib allows no space before these
_PARSER = threading.Lock()  # pyparsing's grammars are not safe to share between threads


class Syntax:
    """A parsed query.

    rdflib's parser is slow, and it rewrites the spelling of literals. So it sees numbered
    placeholders, and `constant` gives back the terms. Its algebra is not used, because that
    reorders a pattern, and the order of the text is the order of the steps.
    """

    def __init__(self, text: str) -> None:
        self._constants: list[Term] = []
        spelled = []
        for token in tokenise(text):
            if not isinstance(token, str):
                number = len(self._constants)
                self._constants.append(token)
                token = f"<{_PLACEHOLDER}{number}>" if isinstance(token, Node) else f'"{number}"'
            spelled.append(token if token in _PATH_MODIFIERS else f" {token}")
        self.tree = _parse("".join(spelled))
        if form(self.tree) not in ("SelectQuery", "AskQuery"):
            raise NotConvertible("it is not a SELECT or ASK query")

    def constant(self, tree: Any) -> Term | None:
        """Return the literal, or the node with its full IRI, that a part of the tree stands for."""
        if form(tree) == "literal":
            return self._constants[int(tree.string)]
        if form(tree) != "URIRef":
            return None
        number = str(tree).removeprefix(_PLACEHOLDER)
        return self._constants[int(number)] if number.isdigit() else Node(number)

    def iri(self, tree: Any) -> str:
        """Return the IRI that a part of the tree stands for, or "" if it is something else."""
        term = self.constant(tree)
        return "" if term is None or isinstance(term, Literal) else term.id


def form(tree: Any) -> str:
    """Return the name of a part's rule in the grammar, or of its class for a leaf."""
    is_rule = isinstance(tree, dict) and hasattr(tree, "name")
    return str(tree.name if is_rule else type(tree).__name__)


def bare(tree: Any) -> Any:
    """Return an expression without the operators' rules of which it is the only operand."""
    while form(tree).endswith("Expression") and len(tree) == 1:
        tree = tree["expr"]
    return tree


def operands(tree: Any, rule: str) -> Sequence[Any]:
    """Return the operands of a chain of `||` or `&&`, however it is bracketed."""
    tree = bare(tree)
    if form(tree) != rule:
        return [tree]
    return [operand for part in (tree.expr, *tree.other) for operand in operands(part, rule)]


@functools.lru_cache(maxsize=2048)
def _parse(text: str) -> Any:
    from pyparsing import ParseBaseException
    from rdflib.plugins.sparql.parser import parseQuery

    try:
        with _PARSER:
            return parseQuery(text)[1]
    except ParseBaseException as error:
        near = " ".join(text[error.loc :].split()[:1]) or "its end"
        near = "a constant" if near.startswith((f"<{_PLACEHOLDER}", '"')) else near
        raise NotConvertible(f"it is not valid SPARQL, at or after {near}") from None
