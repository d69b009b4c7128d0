"""A query's text as standard SPARQL tokens, whether it came standard or in Virtuoso's dialect."""

import re
from urllib.parse import urljoin

from hoptrail.graph.iris import XSD, quote_text
from hoptrail.graph.terms import Literal, Node
from hoptrail.plans.queries.sparql.errors import NotConvertible, RefusedQuery
from hoptrail.plans.queries.sparql.prefixes import KNOWN_PREFIXES

Token = Node | Literal | str  # a Node holds a full IRI; a str is a keyword, variable or symbol

_LOCAL = r"(?:[\w:%-]|\\[^\w\s])"
_NUMBER = r"[+-]?(?:(?:\d+\.?\d*|\.\d+)[eE][+-]?\d+|\d*\.\d+|\d+)"
_LEXEME = re.compile(
    rf"""(?P<blank>\s+|\#[^\r\n]*)
    |(?P<long>\"\"\"(?:"{{0,2}}(?:[^"\\]|\\.))*\"\"\"|'''(?:'{{0,2}}(?:[^'\\]|\\.))*''')
    |(?P<string>"(?:[^"\\\r\n]|\\.)*"|'(?:[^'\\\r\n]|\\.)*')
    |(?P<iri><(?:[^<>"{{}}|^`\\\x00-\x20]|\\[uU])*>)
    |(?P<variable>[?$]\w+|_:\w+)
    |(?P<name>(?:[^\W\d_][\w.-]{{0,200}})?:(?:{_LOCAL}|\.+(?={_LOCAL}))*)
    |(?P<language>@[A-Za-z]+(?:-[A-Za-z0-9]+)*)
    |(?P<number>{_NUMBER})
    |(?P<word>[A-Za-z]\w*)
    |(?P<symbol>\^\^|\|\||&&|[<>!]=|[{{}}()\[\].,;*/|^+?!=<>-])
    |(?P<stray>.)""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\(u[0-9A-Fa-f]{4}|U00(?:0[0-9A-Fa-f]|10)[0-9A-Fa-f]{4}|.)", re.DOTALL)
_CONTROLS = {"t": "\t", "n": "\n", "r": "\r", "b": "\b", "f": "\f"}
_ABSOLUTE = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:[^<>\"{}|^`\\\x00-\x20]*")
_PARTIAL_DATE = re.compile(r"(-?\d{4,})(-\d\d)?(-\d\d)?")
_UPDATES = {"INSERT", "DELETE", "LOAD", "CLEAR", "DROP", "CREATE", "ADD", "MOVE", "COPY", "WITH"}
_OUTSIDE = {"SERVICE": "calls another server", "FROM": "reads another graph"}
_AGGREGATES = ("COUNT", "SUM", "AVG", "MIN", "MAX")
_DATE_TIME = Node(XSD + "dateTime")


def tokenise(text: str) -> list[Token]:
    """Return a query's tokens without its prologue, with names expanded and the dialect removed.

    Raises:
        RefusedQuery: It is an update, or has SERVICE or FROM.
        NotConvertible: It cannot be split into tokens.
    """
    lexemes = [(m.lastgroup or "", m[0]) for m in _LEXEME.finditer(text) if m.lastgroup != "blank"]
    for kind, lexeme in lexemes:
        if kind == "word":
            _refuse(lexeme.upper())
    return _compare_differences(
        _bracket_aggregates(_bracket_having(_split_signs(_resolve(lexemes))))
    )


def standardise(text: str) -> str:
    """Return the query as any SPARQL 1.1 engine reads it. Raises as `tokenise` does."""
    tokens = tokenise(text)
    spelled = []
    for number, token in enumerate(tokens):
        if isinstance(token, Literal):
            cast = tokens[max(number - 2, 0) : number] == [_DATE_TIME, "("]
            spelled.append(_spell(token, cast or token.datatype == _DATE_TIME.id))
        else:
            spelled.append(f"<{token.id}>" if isinstance(token, Node) else token)
    return " ".join(spelled)


def _refuse(word: str) -> None:
    # A lenient parser needs no space around a keyword, so these two are looked for inside words.
    causes = [(name, effect) for name, effect in _OUTSIDE.items() if name in word]
    for name, effect in causes or ([(word, "changes a graph")] if word in _UPDATES else []):
        raise RefusedQuery(
            f"the query is refused: {name} {effect}.\n"
            "A gold query may only read this graph: write it as a plain SELECT or ASK."
        )


def _resolve(lexemes: list[tuple[str, str]]) -> list[Token]:
    prefixes, base = dict(KNOWN_PREFIXES), ""
    tokens: list[Token] = []
    pending = lexemes[::-1]

    def iri(kind: str, lexeme: str) -> str:
        prefix, _, local = lexeme.partition(":")
        if kind == "iri":
            full = _unescape(lexeme[1:-1])
            full = full if _ABSOLUTE.match(full) else urljoin(base, full) + "#" * full.endswith("#")
        elif kind == "name" and prefix in prefixes:
            full = prefixes[prefix] + local.replace("\\", "")
        else:
            raise NotConvertible(f"{lexeme or 'its end'} is not an IRI or a declared name")
        if not _ABSOLUTE.fullmatch(full):
            raise NotConvertible(f"{lexeme} is not a full IRI")
        return _DATE_TIME.id if full == XSD + "datetime" else full

    def take() -> tuple[str, str]:
        return pending.pop() if pending else ("", "")

    while pending:
        kind, lexeme = take()
        word = lexeme.upper() if kind == "word" else ""
        if word == "PREFIX":
            name = take()[1].removesuffix(":")
            prefixes[name] = iri(*take())
        elif word == "BASE":
            base = iri(*take())
        elif kind in ("iri", "name"):
            tokens.append(Node(iri(kind, lexeme)))
        elif kind in ("string", "long"):
            text = _unescape(lexeme[3:-3] if kind == "long" else lexeme[1:-1])
            if pending and pending[-1][0] == "language":
                tokens.append(Literal(text, language=take()[1][1:].lower()))
            elif pending and pending[-1][1] == "^^":
                take()
                datatype = iri(*take())
                tokens.append(Literal(text, "" if datatype == XSD + "string" else datatype))
            else:
                tokens.append(Literal(text))
        elif kind == "number" and tokens[-1:] not in (["LIMIT"], ["OFFSET"]):
            tokens.append(Literal(lexeme, _number_type(lexeme)))
        elif word in ("TRUE", "FALSE"):
            tokens.append(Literal(word.lower(), XSD + "boolean"))
        elif kind == "stray":
            raise NotConvertible(f"it is not valid SPARQL: it has a stray {lexeme}")
        elif word and lexeme != "a":
            tokens.append({"OR": "||", "AND": "&&"}.get(word, word))
        else:
            tokens.append(lexeme.replace("$", "?"))
    return tokens


def _unescape(text: str) -> str:
    def character(escape: re.Match[str]) -> str:
        code = escape[1]
        return chr(int(code[1:], 16)) if len(code) > 1 else _CONTROLS.get(code, code)

    try:  # the detour through UTF-16 joins the halves of a character that was escaped in two
        return _ESCAPE.sub(character, text).encode("utf-16", "surrogatepass").decode("utf-16")
    except UnicodeError:
        raise NotConvertible("it is not valid SPARQL: it holds half a character") from None


def _number_type(text: str) -> str:
    return XSD + ("double" if "e" in text.lower() else "decimal" if "." in text else "integer")


def _spell(literal: Literal, moment: bool) -> str:
    text = literal.text
    if re.fullmatch(_NUMBER, text) and literal.datatype == _number_type(text):
        return text
    if moment and (date := _PARTIAL_DATE.fullmatch(text)):
        text = f"{date[1]}{date[2] or '-01'}{date[3] or '-01'}T00:00:00"
    if literal.language:
        return f"{quote_text(text)}@{literal.language}"
    return quote_text(text) + (f"^^<{literal.datatype}>" if literal.datatype else "")


def _closing(tokens: list[Token], opening: int) -> int:
    """Return the position after the bracket that closes the one at `opening`."""
    depth = 0
    for number in range(opening, len(tokens)):
        depth += (tokens[number] == "(") - (tokens[number] == ")")
        if not depth:
            return number + 1
    return len(tokens)


def _split_signs(tokens: list[Token]) -> list[Token]:
    """Rewrite `?a -1` in an expression as `?a - 1`. A row of VALUES is no expression."""
    split: list[Token] = []
    in_expression = [False]
    for token in tokens:
        last = split[-1] if split else ""
        if token in ("(", "{"):
            in_expression.append(token == "(" and last not in ("{", ")"))
        elif token in (")", "}") and len(in_expression) > 1:
            in_expression.pop()
        elif isinstance(token, Literal) and token.text[:1] in ("+", "-"):
            after_operand = isinstance(last, Literal) or last == ")" or str(last).startswith("?")
            if after_operand and in_expression[-1]:
                split += [token.text[0], Literal(token.text[1:], token.datatype)]
                continue
        split.append(token)
    return split


def _bracket_having(tokens: list[Token]) -> list[Token]:
    """Add the brackets that `HAVING COUNT(?x) = 2` lacks."""
    for start in reversed([n + 1 for n, token in enumerate(tokens) if token == "HAVING"]):
        if tokens[start : start + 1] != ["("]:
            after = (n for n in range(start, len(tokens)) if tokens[n] in ("}", "ORDER", "LIMIT"))
            end = next(after, len(tokens))
            tokens[start:end] = ["(", *tokens[start:end], ")"]
    return tokens


def _bracket_aggregates(tokens: list[Token]) -> list[Token]:
    """Add the brackets that `SELECT COUNT(?x)` lacks, and a name if it has none."""
    for start in range(len(tokens) - 1, 0, -1):
        if tokens[start - 1] in ("SELECT", "DISTINCT") and tokens[start] in _AGGREGATES:
            end = _closing(tokens, start + 1)
            if tokens[end : end + 1] == ["AS"]:
                tokens[start : end + 2] = ["(", *tokens[start : end + 2], ")"]
            else:
                tokens[start:end] = ["(", *tokens[start:end], "AS", f"?_column{start}", ")"]
    return tokens


def _compare_differences(tokens: list[Token]) -> list[Token]:
    """Rewrite `a - b > 0` as `a > b`, which is standard for dates too."""
    zero, tests = Literal("0", XSD + "integer"), ("<", "<=", "=", ">", ">=")

    def operand_end(start: int) -> int:
        called = tokens[start + 1 : start + 2] == ["("] and isinstance(tokens[start], Node)
        return _closing(tokens, start + 1) if called else start + 1

    for start in range(len(tokens) - 1, 0, -1) if "-" in tokens else ():
        if tokens[start - 1] in ("(", "&&", "||"):
            minus = operand_end(start)
            end = operand_end(minus + 1)
            test, number, after = (tokens[end : end + 3] + [""] * 3)[:3]
            closed = number == zero and after in (")", "&&", "||")
            if closed and test in tests and tokens[minus] == "-":
                tokens[minus : end + 2] = [test, *tokens[minus + 1 : end]]
    return tokens
