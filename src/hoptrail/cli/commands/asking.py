"""The commands that answer questions. docs/reference.md describes them."""

from __future__ import annotations

import json
import shlex
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import hoptrail
from hoptrail.cli import options, prompt
from hoptrail.cli.commands import serving
from hoptrail.cli.output import spreadsheet
from hoptrail.cli.output.answers import answer_lines, ask_lines
from hoptrail.cli.output.training import training_lines
from hoptrail.cli.terminal import print_message, print_result, printable, showing_progress
from hoptrail.description import shape_words
from hoptrail.errors import InputError
from hoptrail.storage import cache_folder

_DEMO_SHOWN = 6
_DEMO_QUESTION = "What is the capital of Peru?"


def demo(
    minutes: Annotated[float, Option(help="How long to train.")] = 2.0,
    out: Annotated[Path | None, Option(help="Where to keep the model.")] = None,
    serve: Annotated[bool, Option("--serve", help="Then open the page that asks it.")] = False,
    port: serving.Port = 8000,
) -> None:
    """Answer a question about a small graph of the Americas, learn it, and answer some more."""
    from hoptrail.server import running

    if serve:
        running.require_extra("serve")
        running.check_port(port)
    data = Path(__file__).parents[2] / "demo"
    source, unseen = data / "graph.ttl", data / "unseen.jsonl"
    model = out or cache_folder().parent / "demo-model"
    graph = hoptrail.open_graph(source)
    size = shape_words.counts(hoptrail.info(graph))
    print_message(f"The countries and rivers of the Americas: {size}.")
    print_result(
        ["", "With no training:", "", *answer_lines(graph, hoptrail.ask(graph, _DEMO_QUESTION)), ""]
    )
    print_message("Learning it from model-written questions and their answers.")
    with showing_progress() as show:
        report = hoptrail.train(
            graph, data / "train.jsonl", model, minutes=minutes, on_progress=show
        )
    print_result(training_lines(report))
    if serve:
        corrections = model.resolve().with_name(f"{model.resolve().name}-corrections.jsonl")
        print_message(f"Corrections go to {corrections}. Ctrl+C stops the server.")
        running.serve(graph, model, port=port, corrections=corrections, on_ready=serving.open_page)
        return
    engine = hoptrail.Engine(graph, model)
    print_result(["", "Questions that it did not train on:"])
    for line in unseen.read_text(encoding="utf-8").splitlines()[:_DEMO_SHOWN]:
        print_result(["", *answer_lines(graph, engine.ask(json.loads(line)["question"]))])
    scores = engine.evaluate(unseen)
    command = shlex.join(["hoptrail", "ask", str(source), _DEMO_QUESTION, "--model", str(model)])
    summary = f"F1 on all {scores['questions']} unseen questions: {scores['f1']:.1f}."
    print_result(["", f"{summary} Ask your own:", f"  {command}"])


def ask(
    graph: options.Graph,
    question: Annotated[
        str | None, Argument(help="In plain language. Without one, a prompt opens.")
    ] = None,
    questions: Annotated[Path | None, Option(metavar="FILE", help="Ask each in a file.")] = None,
    model: options.Model = None,
    topic: Annotated[
        list[str] | None, Option(metavar="NAME", help="An entity to start from; may be repeated.")
    ] = None,
    corrections: Annotated[
        Path | None, Option(metavar="FILE", help="The question file for the prompt's corrections.")
    ] = None,
    apply_corrections: options.ApplyCorrections = False,
    link: options.Link = False,
    search: options.Strategy = None,
    description: options.Description = None,
    config: options.Config = None,
    device: options.Device = "cpu",
    today: Annotated[
        str | None,
        Option(metavar="YYYY-MM-DD", help='The date from which "last month" is counted.'),
    ] = None,
    as_json: options.AsJson = False,
    as_csv: Annotated[bool, Option("--csv", help="Print the answers or the table as CSV.")] = False,
) -> None:
    """Answer a question, with its plan, triples and query."""
    from hoptrail.questions.corrections import check_corrections
    from hoptrail.questions.fields import check_text, read_date

    day = read_date(today)
    if as_csv and as_json:
        raise InputError("--csv and --json are two forms of the output.\nGive one of them.")
    if as_csv and question is None and questions is None:
        raise InputError("--csv is not for the prompt.\nGive a question, or --questions FILE.")
    if questions is not None and (question is not None or topic):
        raise InputError(
            "ask takes either one question, with any --topic, or --questions FILE.\n"
            'For example: hoptrail ask GRAPH "who directed Heat?" --model MODEL'
        )
    at_prompt = question is None and questions is None
    if at_prompt:
        if corrections is not None:  # the default must not stop someone who only asks
            check_corrections(corrections)
        corrections = corrections or prompt.default_corrections(graph)
        prompt.check_outside(graph, corrections)
    elif corrections is not None and not apply_corrections:
        raise InputError(
            "--corrections is for the prompt.\n"
            "Give no question, and the prompt opens; or add --apply-corrections."
        )
    elif apply_corrections and not (corrections and corrections.is_file()):
        raise InputError("there are no corrections to apply.\nName their file with --corrections.")
    if question is not None:
        check_text(question)
    opened = hoptrail.open_graph(graph, description)
    applied = corrections if apply_corrections else None
    engine = hoptrail.Engine(
        opened, model, search=search, config=config, device=device, corrections=applied
    )
    topics = () if link else topic or ()
    if at_prompt and corrections is not None:
        session = prompt.Prompt(opened, engine, corrections, topics, as_json, day)
        try:
            session.run()
        finally:
            if session.saved:
                command = prompt.training_command(graph, corrections, model, description)
                print_message(f"To learn from the corrections, run:\n  {command}")
        return
    if question is not None:
        answers: Iterable[hoptrail.Answer] = [engine.ask(question, topics=topics, today=day)]
    else:
        answers = engine.ask_all(questions or (), link=link, today=day)
    if as_csv:
        _print_csv(answers, is_batch=question is None)
        return
    for number, answer in enumerate(answers):
        print_result([*[""] * bool(number and not as_json), *ask_lines(opened, answer, as_json)])


def _print_csv(answers: Iterable[hoptrail.Answer], is_batch: bool) -> None:
    if is_batch:
        print_result([spreadsheet.BATCH_HEADER])
    for answer in answers:
        if lines := [*(spreadsheet.batch_lines if is_batch else spreadsheet.csv_lines)(answer)]:
            print_result(map(printable, lines) if sys.stdout.isatty() else lines)
        for warning in spreadsheet.csv_warnings(answer):
            print_message(f"warning: {f'question {answer.id}: ' if is_batch else ''}{warning}")
