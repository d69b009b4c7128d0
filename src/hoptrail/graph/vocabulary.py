"""Read ids: their words, and which relations usually give names, types and subclasses."""

from __future__ import annotations

import re
from urllib.parse import unquote

from hoptrail.graph.iris import RDFS_LABEL, SKOS_LABEL

# Label relations have ranks: the lowest gives the preferred name, and this one only aliases.
ALIAS_RANK = 9

_LABEL_RANKS = {
    SKOS_LABEL: 0,
    RDFS_LABEL: 1,
    "http://purl.org/dc/terms/title": 3,
    "http://purl.org/dc/elements/1.1/title": 3,
    "http://www.w3.org/2006/vcard/ns#fn": 2,
    "http://purl.org/dc/terms/alternative": ALIAS_RANK,
    "http://xmlns.com/foaf/0.1/nick": ALIAS_RANK,
    "http://www.geneontology.org/formats/oboInOwl#hasExactSynonym": ALIAS_RANK,
}
_LOCAL_LABEL_RANKS = {
    **dict.fromkeys(("name", "prefLabel", "preferredName", "displayName", "fullName"), 2),
    **dict.fromkeys(("altLabel", "hiddenLabel", "alternateName", "alias"), ALIAS_RANK),
}
_WIKIDATA = "http://www.wikidata.org/prop/direct/"

_IRI = re.compile(r"[a-z][a-z0-9+.-]*:\S+")
_RUN = re.compile(r"[^\s!-/:-@\[-`{-~]+")
_OPAQUE = re.compile(
    r"[^\W\d]\.\d\w*"  # m.0100362r
    r"|[^\W\d][_-]?\d+"  # Q42
    r"|[\W\d_]*"  # no letters at all
    r"|.*(?=[a-fA-F-]*\d)(?:[0-9a-fA-F]{16}|[0-9a-fA-F]{8}(?:[_-][0-9a-fA-F]{4}){3}).*"  # hashes
)
# Most of the IRIs whose last part is opaque, in a form that Arrow can match all at once.
ENDS_IN_CODE = r"^([^#]*/|.*#)([A-Za-z]\.[0-9][A-Za-z0-9_]*|([A-Za-z][_-]?)?[0-9]+)$"
_SERIAL = re.compile(r"[^\W\d]+[.:-]?\d+")


def split_iri(iri: str) -> tuple[str, str]:
    """Return an IRI's namespace and its last part, percent-decoded.

    Args:
        iri: It is cut after its last "#", or else "/", or else ":".
    """
    iri = iri.rstrip("/#")
    cut = iri.rfind("#" if "#" in iri else "/")
    if cut < 0:
        cut = iri.rfind(":")
    part = iri[cut + 1 :]
    return iri[: cut + 1], unquote(part) if "%" in part else part


def split_words(text: str) -> str:
    """Return a text with spaces for its punctuation and at its changes of case.

    Args:
        text: An identifier. "HTTPServer" becomes "HTTP Server".
    """
    words = []
    for run in _RUN.findall(text):
        start = 0
        for at in () if run.islower() else range(1, len(run)):
            after_lower = run[at - 1].islower()
            after_acronym = run[at - 1].isupper() and run[at + 1 : at + 3].islower()
            if run[at].isupper() and (after_lower or (after_acronym and run[at + 1 :] != "s")):
                words.append(run[start:at])
                start = at
        words.append(run[start:])
    return " ".join(words) or text


def relation_words(relation: str) -> str:
    """Return how a relation reads when nothing but its id is known.

    Args:
        relation: Its id. One that ends in "hasPart" reads "has part".
    """
    return split_words(local_name(relation)).lower() or relation


def is_opaque(part: str) -> bool:
    """Return whether a text is a code, a number or a hash, and so no name.

    Args:
        part: An IRI's last part, such as "Q42".
    """
    return _OPAQUE.fullmatch(part) is not None


def is_serial(part: str) -> bool:
    """Return whether a text is a word and a number, which is a name only where labels are rare.

    Args:
        part: An IRI's last part, such as "marriage12".
    """
    # Capitals make a tag, such as AHU01, which is what people call the thing.
    return _SERIAL.fullmatch(part) is not None and not part.isupper()


def label_rank(relation: str) -> int | None:
    """Return a predicate's rank as a source of names (the lowest wins), or None if it is not one.

    Args:
        relation: Its IRI.
    """
    if relation in _LABEL_RANKS:
        return _LABEL_RANKS[relation]
    return _LOCAL_LABEL_RANKS.get(local_name(relation).rpartition(".")[2])


def gives_type(relation: str) -> bool:
    """Return whether a relation is called "type", "instance of" or the like.

    Args:
        relation: The id of a relation between nodes.
    """
    return relation == _WIKIDATA + "P31" or _joined_words(relation) in ("type", "instanceof", "isa")


def gives_superclass(relation: str) -> bool:
    """Return whether a relation is called "subclass of" or the like.

    Args:
        relation: The id of a relation between nodes.
    """
    return relation == _WIKIDATA + "P279" or _joined_words(relation) == "subclassof"


def local_name(id: str) -> str:
    """Return an IRI's last part.

    Args:
        id: One that is no IRI is returned whole.
    """
    return split_iri(id)[1] if _IRI.fullmatch(id) else id


def _joined_words(relation: str) -> str:
    return relation_words(relation).replace(" ", "")
