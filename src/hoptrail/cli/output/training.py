"""Scores and training reports as lines for the terminal."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from hoptrail.cli.output.layout import table_lines
from hoptrail.cli.terminal import printable

if TYPE_CHECKING:
    from hoptrail.training.progress import TrainingReport

_UNSOLVED = 10
_METRICS = {
    "f1": "F1",
    "exact": "Exact",
    "execution_accuracy": "Execution accuracy",
    "hits_at_1": "Hits@1",
    "hits": "Hits",
    "f1_of_means": "F1 of means",
    "substring_hit": "Substring Hit",
    "substring_f1": "Substring F1",
}
_BY_GROUP = {"f1": "F1", "exact": "Exact", "hits_at_1": "Hits@1", "execution_accuracy": "Execution"}
_DEV_KINDS = {
    "held out": "development F1 {:.1f}",
    "synthetic": "F1 {:.1f} on synthetic questions, which flatter it",
    "training": "F1 {:.1f} on questions that it has trained on",
}
_COUNTS = {
    "declined": "with no answer",
    "unsure": "unsure",
    "missing": "missing",
    "unlabelled": "unlabelled and left out",
    "extra": "extra predictions",
}


def score_lines(scores: Mapping[str, Any]) -> Iterator[str]:
    """Yield the lines that `eval` and `score` print for their JSON."""
    notes = [f"{scores[key]} {words}" for key, words in _COUNTS.items() if scores.get(key)]
    if "topics_given" in scores:
        notes.insert(0, f"topics given for {scores['topics_given'] or 'none'}")
    yield "; ".join([f"{scores['questions']} questions", *notes])
    yield from table_lines([(name, f"{scores[key]:.2f}") for key, name in _METRICS.items()], {1})
    if "calibration_error" in scores:
        yield (
            f"\nCalibration error {scores['calibration_error']:.3f}; "
            f"Hits@1 {scores['confident_hits_at_1']:.1f} on the more confident half."
        )
    if "lost" in scores:
        yield "\nPoints of F1 lost"
        lost = [(key.replace("_", " "), f"{f1:.2f}") for key, f1 in scores["lost"].items()]
        yield from table_lines(lost, {1})
    for key, title in (("by_tag", "tag"), ("by_plan_length", "plan length")):
        if groups := scores.get(key):
            rows = [(title, "questions", *_BY_GROUP.values()), *map(_group_row, groups.items())]
            yield from ["", *table_lines(rows, range(1, len(rows[0])))]


def _group_row(group: tuple[str, Mapping[str, Any]]) -> tuple[str, ...]:
    name, scores = group
    metrics = (f"{scores[metric]:.1f}" for metric in _BY_GROUP)
    return name, str(scores["questions"]), *metrics


def training_lines(report: TrainingReport) -> Iterator[str]:
    """Yield the lines that `train` prints when a run ends."""
    scored = _DEV_KINDS[report.dev_kind]
    measured = "" if report.dev_f1 is None else f", with {scored.format(report.dev_f1)}"
    which = f"the model of round {report.best_round} of {report.rounds}"
    if report.rounds and not report.best_round:
        which = "the starting model, which no round beat,"
    elif not report.rounds:
        which = "the starting model, as there was too little time to improve on it,"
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
