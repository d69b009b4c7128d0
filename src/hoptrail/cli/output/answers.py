"""Results in readable form, for standard output."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from hoptrail.cli.terminal import printable
from hoptrail.graph.terms import Node

if TYPE_CHECKING:
    from hoptrail.answering.answer import Answer, Json
    from hoptrail.graph.protocol import Graph
    from hoptrail.training.progress import TrainingReport

_ANSWERS, _TRIPLES, _UNSOLVED, _ROWS = 20, 8, 10, 30
_METRICS = {
    "f1": "F1",
    "exact": "Exact",
    "hits_at_1": "Hits@1",
    "hits": "Hits",
    "f1_of_means": "F1 of means",
    "substring_hit": "Substring Hit",
    "substring_f1": "Substring F1",
}
_DEV_KINDS = {
    "held out": "development F1 {:.1f}",
    "synthetic": "F1 {:.1f} on synthetic questions, which flatter it",
    "training": "F1 {:.1f} on questions that it has trained on",
}


def answer_lines(graph: Graph, answer: Answer) -> Iterator[str]:
    """An answer with its trail."""
    yield printable(answer.question)
    if answer.status == "no_answer":
        yield from _field("no answer", (answer.reason or "").splitlines())
        yield from _field("perhaps", _alternatives(graph, answer))
        return
    yield from _field("answer", [_members(graph, answer.answers, len(answer.answers))])
    doubt = f", unsure: {answer.reason}" if answer.reason else ""
    cut = "" if answer.complete else " (the list of answers is cut short)"
    yield from _field("confidence", [f"{answer.confidence:.0%}{doubt}{cut}"])
    yield from _field("plan", (f"{n}. {step}" for n, step in enumerate(answer.plan, 1)))
    triples = [
        f"{_node(graph, s)} —{graph.schema.relations[relation].words}→ {_node(graph, o)}"
        for s, relation, o in answer.evidence[:_TRIPLES]
    ]
    if more := len(answer.evidence) - len(triples):
        triples.append(f"and {'' if answer.evidence_complete else 'over '}{more} more")
    yield from _field("evidence", triples)
    yield from _field("sparql", (answer.sparql or "").split("\n"))
    yield from _field("or", _alternatives(graph, answer))


def _alternatives(graph: Graph, answer: Answer) -> Iterator[str]:
    for number, other in enumerate(answer.alternatives, 1):
        members = _members(graph, other.answers[:3], other.count)
        yield f"{number}. {other.confidence:.0%} {members} ({'; '.join(other.plan)})"


def _field(label: str, lines: Iterable[str]) -> Iterator[str]:
    for number, line in enumerate(lines):
        yield f"  {'' if number else label:<12}{printable(line)}"


def _node(graph: Graph, id_or_text: str) -> str:
    return graph.name(Node(id_or_text)) or id_or_text


def _members(graph: Graph, items: Sequence[Json], count: int) -> str:
    def word(item: Json) -> str:
        if "id" in item:
            return graph.describe(Node(item["id"]))
        if isinstance(item["value"], bool):
            return "yes" if item["value"] else "no"
        return str(round(item["value"], 4) if isinstance(item["value"], float) else item["value"])

    words = [word(item) for item in items[:_ANSWERS]]
    more = f"; and {count - len(words)} more" if count > len(words) else ""
    return "; ".join(words) + more if words else "none"


def score_lines(scores: Mapping[str, Any]) -> Iterator[str]:
    """What `eval` and `score` found."""
    notes = [
        f"{scores[key]} {words}"
        for key, words in (
            ("declined", "with no answer"),
            ("unsure", "unsure"),
            ("missing", "missing"),
            ("unlabelled", "unlabelled and left out"),
            ("extra", "extra predictions"),
        )
        if scores.get(key)
    ]
    if "topics_given" in scores:
        notes.insert(0, f"topics given for {scores['topics_given'] or 'none'}")
    yield "; ".join([f"{scores['questions']} questions", *notes])
    yield from _table([(name, f"{scores[key]:.2f}") for key, name in _METRICS.items()])
    if "calibration_error" in scores:
        yield (
            f"\nCalibration error {scores['calibration_error']:.3f}; "
            f"Hits@1 {scores['confident_hits_at_1']:.1f} on the more confident half."
        )
    if "lost" in scores:
        yield "\nPoints of F1 lost"
        yield from _table(
            [(k.replace("_", " "), f"{lost:.2f}") for k, lost in scores["lost"].items()]
        )
    for key, title in (("by_tag", "tag"), ("by_plan_length", "plan length")):
        rows = [
            (
                group,
                str(part["questions"]),
                *(f"{part[m]:.1f}" for m in ("f1", "exact", "hits_at_1")),
            )
            for group, part in scores.get(key, {}).items()
        ]
        if rows:
            yield ""
            yield from _table([(title, "questions", "F1", "Exact", "Hits@1"), *rows])


def counts(summary: Mapping[str, Any]) -> str:
    """A graph's size in one line."""
    return (
        f"{summary['triples']:,} triples, {summary['nodes']:,} nodes "
        f"({summary['named_nodes']:,} named), {summary['relations']:,} relations"
    )


def training_lines(report: TrainingReport) -> Iterator[str]:
    """How a run ended."""
    scored = _DEV_KINDS[report.dev_kind]
    measured = "" if report.dev_f1 is None else f", with {scored.format(report.dev_f1)}"
    which = f"the model of round {report.best_round} of {report.rounds}"
    if report.rounds and not report.best_round:
        which = "the starting model, which no round beat,"
    yield f"Saved {which} in {printable(report.model)}{measured} ({report.seconds:.0f} s)."
    if report.made:
        yield f"It learned from {report.made:,} questions that it made or labelled itself."
    if not report.calibrated:
        yield "Its confidence is not calibrated: that takes 50 real questions, held out."
    if report.questions:
        yield (
            f"Search reached {report.searched} of {report.questions} questions, "
            f"and could not solve {len(report.unsolved)} exactly."
        )
    for item in report.unsolved[:_UNSOLVED]:
        yield printable(f"  {item.id}: {item.question} ({item.reason})")
    if len(report.unsolved) > _UNSOLVED:
        yield f"  All are listed in {printable(report.model / 'unsolved.jsonl')}."


def suggestion_lines(graph: Graph, suggestions: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    """The questions most worth answering."""
    for number, item in enumerate(suggestions, 1):
        alike = f" (and {item['alike'] - 1} like it)" if item["alike"] > 1 else ""
        yield f"{number}. {printable(item['question'])}{alike}"
        if item["plan"]:
            guess = _members(graph, item["guess"], len(item["guess"]))
            yield from _field(
                "guess", [f"{item['confidence']:.0%} {guess}", "; ".join(item["plan"])]
            )
        yield from _field("doubt", [item["reason"]] if item["reason"] else [])


def _table(rows: Sequence[Sequence[str]], left: Sequence[int] = (0,)) -> Iterator[str]:
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        aligned = (
            cell.ljust(width) if i in left else cell.rjust(width)
            for i, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        yield "  " + "  ".join(aligned).rstrip()
