"""Draw one figure for each analysis from its JSON. Each function returns an `<svg>` element."""

from __future__ import annotations

import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any
from xml.etree import ElementTree

import matplotlib
import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from hoptrail.reports.wording import ERRORS

Json = Mapping[str, Any]

_SIZE = (5.2, 2.7)  # inches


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


def separability(drawn: Json) -> Markup:
    """Plot a pair's questions in their principal plane, before and after training."""
    figure, tips = Figure(_SIZE, layout="constrained"), {}
    for axes, moment in zip(figure.subplots(1, 2), ("before", "after"), strict=True):
        score = drawn[moment]["score"]
        for side, (colour, marker) in enumerate(((BLUE, "o"), (ORANGE, "^"))):
            x, y = zip(*drawn[moment]["points"][side], strict=True)
            gid = f"{moment}-{side}"
            axes.plot(x, y, marker, color=colour, alpha=0.75, markeredgewidth=0, gid=gid)
            tips[gid] = drawn["questions"][side]
        shown = "undefined" if score is None else f"{score:.2f}"
        axes.set(title=f"{moment.capitalize()} training: {shown}", xticks=[], yticks=[])
        axes.set_aspect("equal", adjustable="datalim")
        axes.margins(0.1)
        axes.spines[:].set_visible(True)
    return _svg(figure, f"Separability of pair {drawn['pair'] + 1}", tips)


def gold_probability(analysis: Json) -> Markup:
    """Plot the histogram of gold-plan probability, with the bin above 0.9 set off."""
    figure, axes = _blank("probability of the gold plan", "questions")
    counts = analysis["histogram"]
    edges = np.linspace(0, 1, len(counts) + 1)
    colours = [PALE] * (len(counts) - 1) + [BLUE]
    bars = axes.bar((edges[:-1] + edges[1:]) / 2, counts, 0.9 / len(counts), color=colours)
    axes.bar_label(bars, [f"{count:,}" for count in counts], padding=2)
    axes.set_xticks(edges)
    _unscaled(axes)
    return _svg(figure, "Histogram of gold-plan probability")


def agreement(analysis: Json, measure: str) -> Markup:
    """Plot edge hit rate or edit distance (`measure`) against the size of the gold plan."""
    rows = [row for row in analysis["by_edges"] if row[measure] is not None]
    name = measure.replace("_", " ")
    figure, axes = _blank("edges in the gold plan (questions)", name)
    values = [row[measure] for row in rows]
    bars = axes.bar(range(len(rows)), values, 0.6, color=BLUE)
    axes.bar_label(bars, fmt="%.2f", padding=2)
    _columns(axes, rows, "edges")
    axes.set_ylim(0, 1.12 * max([1, *values]))
    return _svg(figure, f"The {name} by the size of the gold plan")


def errors(counts: Mapping[str, int]) -> Markup:
    """Plot the numbers of wrong answers by kind."""
    figure, axes = _blank("wrong answers", "")
    numbers = [counts[kind] for kind in ERRORS]
    bars = axes.barh(list(ERRORS.values()), numbers, 0.6, color=[BLUE, ORANGE, GREY, GREY])
    axes.bar_label(bars, [f"{number:,}" for number in numbers], padding=3)
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.margins(x=0.15)
    axes.invert_yaxis()
    return _svg(figure, "Main-path against filter errors")


def delta_q(rows: Sequence[Json]) -> Markup:
    """Plot the values of right and wrong steps at each hop, with the gap between them."""
    figure, axes = _blank("hop (questions)", "mean value")
    places = range(len(rows))
    low, high = ([row[key] for row in rows] for key in ("wrong", "right"))
    axes.vlines(places, low, high, color=PALE, linewidth=4)
    for key, marker, colour, label in (
        ("right", "o", BLUE, "gold relation"),
        ("best_wrong", "^", ORANGE, "best wrong one"),
        ("wrong", "s", GREY, "all wrong ones"),
    ):
        axes.plot(places, [row[key] for row in rows], marker, color=colour, label=label)
    for place, row in enumerate(rows):
        top = place, max(row["right"], row["best_wrong"]) + 0.06
        axes.annotate(f"ΔQ {row['delta_q']:.2f}", top, ha="center", annotation_clip=False)
    _columns(axes, rows, "hop")
    axes.set(ylim=(-0.04, 1.16), yticks=[0, 0.5, 1])
    figure.legend(loc="outside upper center", ncols=3, handletextpad=0, columnspacing=1)
    return _svg(figure, "The gap in value between right and wrong relations, by hop")


def path_diversity(analysis: Json) -> Markup:
    """Plot the histogram of each question's path diversity."""
    figure, axes = _blank("mean cosine distance between a question's plans", "questions")
    reach = 0, max([1, *analysis["distances"]])
    axes.hist(analysis["distances"], 20, range=reach, rwidth=0.9, color=PALE)
    axes.axvline(analysis["mean"], color=BLUE)
    axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    return _svg(figure, "Histogram of path diversity")


def _blank(across: str, up: str) -> tuple[Figure, Axes]:
    figure = Figure(_SIZE, layout="constrained")
    return figure, figure.add_subplot(xlabel=across, ylabel=up)


def _columns(axes: Axes, rows: Sequence[Json], key: str) -> None:
    axes.set_xticks(range(len(rows)), [f"{row[key]}\n({row['questions']:,})" for row in rows])
    spare = 0.5 + max(3 - len(rows), 0) / 2
    axes.set_xlim(-spare, len(rows) - 1 + spare)


def _unscaled(axes: Axes) -> None:
    """Hide the vertical axis, which bars that bear their numbers do not need."""
    axes.set_yticks([])
    axes.spines["left"].set_visible(False)
    axes.margins(y=0.12)


@contextmanager
def styled() -> Iterator[None]:
    """Apply our style, whatever the user's matplotlibrc says, and restore theirs afterwards."""
    with matplotlib.rc_context():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)
        yield


def _svg(figure: Figure, label: str, tips: Mapping[str, Sequence[str]] | None = None) -> Markup:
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
