"""The braces and indentation of a query."""

Lines = list[str]


def block(head: str, body: Lines, tail: str = "") -> Lines:
    """An indented group, with what goes before and after its braces."""
    return [f"{head} {{", *(f"  {line}" for line in body), f"}} {tail}".rstrip()]


def subquery(projection: str, body: Lines, modifiers: str = "") -> Lines:
    """A SELECT inside a group."""
    return block(f"{{ SELECT {projection} WHERE", body, f"{modifiers} }}".lstrip())


def inline(lines: Lines) -> str:
    """A group on one line."""
    return "{ " + " ".join(line.strip() for line in lines) + " }"
