"""The command that finds what a model confuses. docs/diagnosis.md describes it."""

from __future__ import annotations

import json
import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Argument

import hoptrail
from hoptrail.cli import options
from hoptrail.cli.terminal import print_result, printable, showing_progress
from hoptrail.english.inflection import counted
from hoptrail.errors import HoptrailError
from hoptrail.reports.wording import VERDICTS, coverage

_PAIRS_SHOWN, _EXAMPLES_SHOWN, _WIDTH = 10, 2, 96


def diagnose(
    graph: options.Graph,
    model: options.Model = None,
    questions: Annotated[
        list[Path] | None,
        Argument(metavar="[QUESTIONS]...", help="By default, those that the model trained on."),
    ] = None,
    report: options.Report = None,
    description: options.Description = None,
    teacher: options.Teacher = None,
    config: options.Config = None,
    device: options.Device = "cpu",
    as_json: options.AsJson = False,
) -> None:
    """List the relations that a model mixes up, and what to do about each pair."""
    with showing_progress() as show:
        diagnosis = hoptrail.diagnose(
            graph,
            questions or None,
            model=model,
            report=report,
            description=description,
            teacher=teacher,
            config=config,
            device=device,
            on_progress=show,
        )
    print_result([json.dumps(diagnosis)] if as_json else diagnosis_lines(diagnosis))
    if failure := diagnosis["teacher_error"]:
        raise HoptrailError(f"{failure}\nIts usable replies are kept, so a new run resumes.")


def diagnosis_lines(diagnosis: Mapping[str, Any]) -> Iterator[str]:
    """Yield the worst pairs, then the advice for each verdict, from the JSON of `diagnose`."""
    pairs = diagnosis["pairs"]
    yield from textwrap.wrap(coverage(diagnosis), _WIDTH)
    if not pairs:
        if diagnosis["gold_plans"]["none"] < diagnosis["questions"]:
            yield "\nThe model confused no plans on these questions."
        return
    yield f"\n{counted(len(pairs), 'confused pair')}, worst first. X and Y stand for names."
    yield f"A pair is a defect if a judge sorts over {diagnosis['threshold']:.0%} of its questions."
    for number, pair in enumerate(pairs[:_PAIRS_SHOWN], 1):
        yield from _pair_lines(number, pair)
    if len(pairs) > _PAIRS_SHOWN:
        yield f"\nand {len(pairs) - _PAIRS_SHOWN:,} more; --json and --report list them"
    yield "\nWhat to do"
    advice = {pair["verdict"]: pair["advice"] for pair in pairs}
    counts = Counter(pair["verdict"] for pair in pairs)
    for verdict in filter(counts.__contains__, VERDICTS):
        yield f"  {VERDICTS[verdict]} ({counted(counts[verdict], 'pair')})"
        wrapped = textwrap.fill(advice[verdict], _WIDTH, break_on_hyphens=False)
        yield textwrap.indent(wrapped, "    ")


def _pair_lines(number: int, pair: Mapping[str, Any]) -> Iterator[str]:
    accuracy = pair["judge_accuracy"]
    judged = (
        "" if accuracy is None else f"; the judge sorts {accuracy:.0%} of its questions rightly"
    )
    errors = f"{pair['expected_errors']:.1f} expected errors"
    yield f"\n{number}. {VERDICTS[pair['verdict']]}: {errors}{judged}"
    for letter, other, side in zip("AB", "BA", pair["sides"], strict=True):
        yield f"   {letter}: {printable(side['plan'])} ({counted(side['questions'], 'question')})"
        for example in side["examples"][:_EXAMPLES_SHOWN]:
            taken = f" (taken for {other} in {example['share']:.0%} of samples)"
            yield f'        "{printable(example["question"])}"{taken if example["share"] else ""}'
