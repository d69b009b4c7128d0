"""The commands that train and score. docs/reference.md describes them."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import hoptrail
from hoptrail.cli import options
from hoptrail.cli.output.answers import suggestion_lines
from hoptrail.cli.output.training import score_lines, training_lines
from hoptrail.cli.terminal import print_message, print_result, showing_progress
from hoptrail.reports.output import check_report


def train(
    graph: options.Graph,
    out: Annotated[Path, Option(metavar="MODEL", help="The folder to save the model in.")],
    questions: Annotated[
        list[Path] | None,
        Argument(metavar="[QUESTIONS...]", help="With or without answers. None are needed."),
    ] = None,
    dev: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Questions that choose the best round.")
    ] = None,
    minutes: Annotated[float | None, Option(help="Bounds the whole run; 20 by default.")] = None,
    seed: Annotated[int | None, Option(help="0 by default.")] = None,
    method: Annotated[
        str | None, Option(metavar="auto|sft|dpo|fdport|dr2|fdport+dr2", help="What to optimise.")
    ] = None,
    backbone: Annotated[
        str | None, Option(metavar="NAME", help="An encoder or a causal language model.")
    ] = None,
    teacher: options.Teacher = None,
    preset: Annotated[
        str | None, Option(metavar="fd-port|dr2", help="A paper's own settings.")
    ] = None,
    description: options.Description = None,
    config: options.Config = None,
    device: options.Device = "auto",
    from_model: Annotated[
        Path | None, Option("--from", metavar="MODEL", help="A model to go on from.")
    ] = None,
    base: Annotated[
        str | None,
        Option(metavar="BASE|none", help="What to start from; the shipped base by default."),
    ] = None,
) -> None:
    """Learn a graph, from examples or none. After an interruption, the same command resumes."""
    run = partial(
        hoptrail.train,
        graph,
        questions or (),
        out,
        dev=dev or (),
        description=description,
        minutes=minutes,
        seed=seed,
        method=method,
        backbone=backbone,
        teacher=teacher,
        preset=preset,
        config=config,
        device=device,
        from_model=from_model,
        base=base,
    )
    _run_training(run)


def pretrain(
    corpus: Annotated[Path, Argument(metavar="CORPUS.toml", help="Lists graphs and questions.")],
    out: Annotated[Path, Option(metavar="BASE", help="The folder to save the base in.")],
    minutes: Annotated[float | None, Option(help="Bounds the training; 20 by default.")] = None,
    seed: Annotated[int | None, Option(help="0 by default.")] = None,
    backbone: Annotated[str | None, Option(metavar="NAME", help="An encoder.")] = None,
    config: options.Config = None,
    device: options.Device = "auto",
    from_base: Annotated[
        str | None,
        Option("--from", metavar="BASE|auto", help="A base to go on from; auto is the shipped."),
    ] = None,
) -> None:
    """Train a base on many graphs. After an interruption, the same command resumes."""
    run = partial(hoptrail.pretrain, corpus, out, minutes=minutes, seed=seed, backbone=backbone)
    _run_training(partial(run, config=config, device=device, from_base=from_base))


def _run_training(run: Callable[..., hoptrail.TrainingReport]) -> None:
    try:
        with showing_progress() as show:
            report = run(on_progress=show)
    except KeyboardInterrupt:
        print_message(
            "Interrupted. Run the same command again to resume after the last finished round."
        )
        raise typer.Exit(130) from None
    if os.environ.get("RANK", "0") == "0":  # of several processes, one speaks
        print_result(training_lines(report))


def eval_(
    graph: options.Graph,
    questions: options.QuestionFiles,
    model: options.Model = None,
    link: options.Link = False,
    predictions: Annotated[
        Path | None, Option(metavar="OUT", help="Write the answers here.")
    ] = None,
    report: options.Report = None,
    analysis: Annotated[bool, Option(help="Search again, to say where accuracy is lost.")] = True,
    search: options.Strategy = None,
    description: options.Description = None,
    config: options.Config = None,
    device: options.Device = "cpu",
    as_json: options.AsJson = False,
) -> None:
    """Score a model, and say where accuracy is lost."""
    if report is not None:
        check_report(report)
    opened = hoptrail.open_graph(graph, description)
    engine = hoptrail.Engine(opened, model, search=search, config=config, device=device)
    with showing_progress() as show:
        scores = engine.evaluate(
            questions,
            link=link,
            predictions=predictions,
            report=report,
            analyse=analysis,
            on_progress=show,
        )
    print_result([json.dumps(scores)] if as_json else score_lines(scores))


def score(
    predictions: Annotated[Path, Argument(help="Answers as JSON Lines, from any system.")],
    questions: options.QuestionFiles,
    as_json: options.AsJson = False,
) -> None:
    """Score saved answers. Needs no graph and no model."""
    scores = hoptrail.score(predictions, questions)
    print_result([json.dumps(scores)] if as_json else score_lines(scores))


def suggest(
    graph: options.Graph,
    model: options.Model = None,
    questions: Annotated[
        list[Path] | None, Argument(metavar="QUESTIONS...", help="Questions without answers.")
    ] = None,
    count: Annotated[int, Option(help="How many to list.")] = 10,
    description: options.Description = None,
    as_json: options.AsJson = False,
) -> None:
    """List the questions whose answers would teach a model most."""
    opened = hoptrail.open_graph(graph, description)
    found = hoptrail.suggest(opened, questions or (), model, count=count)
    print_result(map(json.dumps, found) if as_json else suggestion_lines(opened, found))
    if not as_json:
        print_message("Correct them at the prompt of hoptrail ask, then run hoptrail train --from.")
