"""What ids say: their words, and which relations give names, types and subclasses."""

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
    """An IRI's namespace and its last part."""
    iri = iri.rstrip("/#")
    cut = iri.rfind("#" if "#" in iri else "/")
    if cut < 0:
        cut = iri.rfind(":")
    part = iri[cut + 1 :]
    return iri[: cut + 1], unquote(part) if "%" in part else part


def split_words(text: str) -> str:
    """Text with spaces for its punctuation and at its changes of case: "HTTP Server"."""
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
    """How a relation reads when nothing but its id is known."""
    return split_words(local_name(relation)).lower() or relation


def is_opaque(part: str) -> bool:
    """Whether an IRI's last part is a code, a number or a hash, and so no name."""
    return _OPAQUE.fullmatch(part) is not None


def is_serial(part: str) -> bool:
    """Whether an IRI's last part is a word and a number: a name only where labels are rare."""
    # Capitals make a tag, such as AHU01, which is what people call the thing.
    return _SERIAL.fullmatch(part) is not None and not part.isupper()


def label_rank(relation: str) -> int | None:
    """An RDF predicate's rank as a source of names, or None if it is not one."""
    if relation in _LABEL_RANKS:
        return _LABEL_RANKS[relation]
    return _LOCAL_LABEL_RANKS.get(local_name(relation).rpartition(".")[2])


def gives_type(relation: str) -> bool:
    """Whether a relation between nodes is called as the type relation is."""
    return relation == _WIKIDATA + "P31" or _joined_words(relation) in ("type", "instanceof", "isa")


def gives_superclass(relation: str) -> bool:
    """Whether a relation between nodes is called as the subclass relation is."""
    return relation == _WIKIDATA + "P279" or _joined_words(relation) == "subclassof"


def local_name(id: str) -> str:
    """An IRI's last part, or any other id whole."""
    return split_iri(id)[1] if _IRI.fullmatch(id) else id


def _joined_words(relation: str) -> str:
    return relation_words(relation).replace(" ", "")
