"""Matplotlib figures as SVG to put inside a page, with their text kept as text."""

from __future__ import annotations

import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any
from xml.etree import ElementTree

import matplotlib
from markupsafe import Markup
from matplotlib.figure import Figure

BLUE, ORANGE, GREY, PALE, INK = "#2563a8", "#d9730d", "#8a94a3", "#b9cde6", "#1f2733"

_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "text.color": INK,
    "font.size": 10,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.edgecolor": "#c5ccd6",
    "axes.labelcolor": "#566172",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "xtick.color": "#566172",
    "ytick.color": "#566172",
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "legend.frameon": False,
    "savefig.transparent": True,
}


@contextmanager
def styled() -> Iterator[None]:
    """Apply our style, whatever the user's matplotlibrc says, and restore theirs afterwards."""
    with matplotlib.rc_context():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)
        yield


def inline(figure: Figure, label: str, tips: Mapping[str, Sequence[str]] | None = None) -> Markup:
    """Return a figure as one `<svg>` element that scales with the page.

    Args:
        figure: A finished figure.
        label: For screen readers. It must differ between figures, since it seeds their ids.
        tips: By the `gid` of a set of markers, the text to show over each.
    """
    written = io.BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": label}):
        figure.savefig(written, format="svg")
    root = ElementTree.fromstring(written.getvalue())
    for element in root.iter():  # HTML has no use for namespaces
        element.tag = _local(element.tag)
        element.attrib = {_local(name): value for name, value in element.attrib.items()}
    for metadata in root.findall("metadata"):
        root.remove(metadata)
    for group in list(root.iter("g")):
        texts = (tips or {}).get(group.attrib.pop("id", ""), ())  # every figure has the same ids
        for marker, text in zip(list(group.iter("use")), texts, strict=False):
            ElementTree.SubElement(marker, "title").text = text
    root.attrib = {"viewBox": root.attrib["viewBox"], "role": "img", "aria-label": label}
    return Markup(ElementTree.tostring(root, encoding="unicode"))


def _local(name: str) -> str:
    return name.rpartition("}")[2]
