"""The prompt of `hoptrail ask`: questions and their corrections, with the model kept loaded."""

from __future__ import annotations

import re
import shlex
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from hoptrail.api.graphs import is_endpoint
from hoptrail.cli.output.answers import ask_lines, offered_nodes
from hoptrail.cli.read_flags import given_flags
from hoptrail.cli.terminal import print_message, print_result
from hoptrail.errors import HoptrailError, InputError
from hoptrail.ingest.sources.databases.urls import DatabaseUrl, parse_source

if TYPE_CHECKING:
    from hoptrail.answering.answer import Answer
    from hoptrail.api.engine import Engine
    from hoptrail.graph.protocol import Graph

_HELP = """\
Type a question, or a follow-up such as "only those after 2000". After its answer:
  N                 close call N is what you meant
  /right            it is right
  /pick N           alternative N is right; they count from 1
  /answer A | B     these names or values are right
  /none             the right answer is none
  /use N            ask again about namesake or near name N
  /new              begin a new conversation
/help shows this again, and /quit or Ctrl+D leaves."""
_EXAMPLES = 3
_SEPARATOR = re.compile(r"(?<!\\)\|")


class Prompt:
    """Reads questions and commands until the input ends. A bad line is reported and skipped.

    Attributes:
        saved: How many corrections it has saved.
    """

    def __init__(
        self,
        graph: Graph,
        engine: Engine,
        corrections: Path,
        topics: Sequence[str],
        as_json: bool,
        today: date | None = None,
    ) -> None:
        self._graph, self._engine, self._corrections = graph, engine, corrections
        self._topics, self._as_json, self._today = topics, as_json, today
        self._last: Answer | None = None
        self._last_topics: Sequence[Any] = ()
        self._turns: list[Answer] = []  # the last is `_last`, unless a bad line came after it
        self._interactive = sys.stdin.isatty()
        self.saved = 0

    def run(self) -> None:
        """Read and answer lines until `/quit`, or the end of the input."""
        print_message(f"{_HELP}\nCorrections go to {self._corrections}.")
        if self._interactive and (examples := self._engine.examples(_EXAMPLES)):
            print_message("\n  ".join(["Questions to try:", *examples]))
        for line in self._lines():
            if line.lower() in ("/quit", "/exit", "quit", "exit"):
                return
            try:
                if line.lower() in ("help", "?"):
                    print_message(_HELP)
                elif line.startswith("/"):
                    self._run_command(*[*line.split(maxsplit=1), ""][:2])
                elif line:
                    self._ask(line, self._topics)
            except HoptrailError as error:
                print_message(f"error: {error}")
            except KeyboardInterrupt:
                if not self._interactive:
                    raise
                print_message("Stopped.")

    def _lines(self) -> Iterator[str]:
        if not self._interactive:
            # Bytes that are not UTF-8 stay in the text, so that only their question is refused.
            yield from (
                line.decode("utf-8-sig", "surrogateescape").strip() for line in sys.stdin.buffer
            )
            return
        with suppress(ImportError):
            import readline  # noqa: F401  (it gives `input` its editing and history)
        while True:
            try:
                if sys.stdout.isatty():
                    yield input("\n? ").strip()
                else:  # the prompt is no result
                    print("\n? ", end="", file=sys.stderr, flush=True)
                    yield input().strip()
            except UnicodeDecodeError:
                print_message("error: the text is not valid UTF-8.\nSet the terminal to UTF-8.")
            except (EOFError, KeyboardInterrupt):
                print_message("")
                return

    def _ask(self, question: str, topics: Sequence[Any]) -> None:
        self._last = None  # a correction must never land on the question before a bad one
        answer = self._engine.ask(question, topics=topics, today=self._today, after=self._turns)
        if answer.source == "given":  # a pick, which takes the place of the turn that it is from
            self._turns, topics = self._turns[:-1], self._last_topics
        self._turns = [*[turn for turn in self._turns if turn.steps][-1:], answer]
        self._last, self._last_topics = answer, topics
        print_result(ask_lines(self._graph, answer, self._as_json))
        if self._interactive and answer.choices:
            print_message("Meant another close call? Type its number.")
        if self._interactive and offered_nodes(answer):
            print_message("Another one? /use its number.")
        if self._interactive and answer.alternatives:
            count = len(answer.alternatives)
            print_message(f"Wrong? /pick {'1' if count == 1 else f'1 to {count}'}, or /answer.")

    def _run_command(self, command: str, argument: str) -> None:
        if command == "/help":
            return print_message(_HELP)
        if command == "/new":
            self._turns, self._last = [], None
            return None
        if command not in ("/right", "/pick", "/answer", "/none", "/use"):
            raise InputError(f"there is no command {command[:40]}.\n/help lists them.")
        if self._last is None:
            raise InputError("there is no answer to correct.\nAsk a question first.")
        if argument and command in ("/right", "/none"):
            raise InputError(f"{command} takes nothing after it.\nFor names, use /answer A | B.")
        if command == "/use":
            topics = _new_topics(self._last, argument, self._last_topics)
            return self._ask(self._turns.pop().question, topics)
        correction: dict[str, Any]
        if command == "/answer":
            correction = {"answers": _answers(argument)}
        elif command == "/none":
            correction = {"answers": []}
        elif command == "/right" and self._last.source != "model":
            correction = {"steps": self._last.steps}
            if self._last.steps is None:
                raise InputError(
                    "that answer is a saved correction already.\nAsk another question."
                )
        else:
            correction = {
                "sparql": _sparql_of(self._last, argument if command == "/pick" else None)
            }
        record = self._engine.correct(
            self._last.question,
            self._corrections,
            topics=self._last_topics,
            today=self._today,
            after=self._turns[:-1],
            **correction,
        )
        if command == "/pick":  # a follow-up then builds on the reading that was right
            steps = self._last.alternatives[int(argument) - 1].steps
            self._turns[-1] = replace(self._last, steps=steps, choices=())
        self.saved += 1
        noun = "row" if "rows" in record else "answer"
        count = len(record[f"{noun}s"])
        return print_message(f"Saved, with {count or 'no'} {noun}{'s' * (count > 1)}.")


def _answers(argument: str) -> list[str]:
    names = [name.strip().replace("\\|", "|") for name in _SEPARATOR.split(argument)]
    if not any(names):
        raise InputError("/answer needs names or values.\nWrite /answer A | B, or else /none.")
    return list(filter(None, names))


def _new_topics(answer: Answer, number: str, topics: Sequence[Any]) -> list[Any]:
    """Return the topics, with the offered node of this number in place of its namesakes."""
    nodes = {str(n): node for n, node in enumerate(offered_nodes(answer), 1)}
    if number not in nodes:
        remedy = f"Write /use and a number up to {len(nodes)}" if nodes else "This answer has none"
        raise InputError(f"there is no such namesake or near name.\n{remedy}.")
    node = nodes[number]
    rivals = [other for other in nodes.values() if other.get("mention") == node.get("mention")]
    replaced = [*({"id": other["id"]} for other in rivals), node.get("mention")]
    return [*(topic for topic in topics if topic not in replaced), {"id": node["id"]}]


def _sparql_of(answer: Answer, number: str | None) -> str:
    if number is None:
        if answer.sparql is None or answer.status == "no_answer":
            raise InputError("no answer was given.\nGive the right one with /answer, or /none.")
        return answer.sparql
    choices = {str(n): other.sparql for n, other in enumerate(answer.alternatives, 1)}
    if number not in choices:
        remedy = f"Write /pick and one of {', '.join(choices)}; or give" if choices else "Give"
        raise InputError(f"there is no such alternative.\n{remedy} the answer with /answer.")
    return choices[number]


def default_corrections(graph: str) -> Path:
    """Return a file named for the graph, in the current folder unless that is inside the graph."""
    source = None if is_endpoint(graph) else parse_source(graph)
    if not isinstance(source, Path):
        return _corrections_file(source.short_name() if source else urlsplit(graph).hostname or "")
    source = source.resolve()
    file = _corrections_file(source.name)
    return source.parent / file if Path.cwd().is_relative_to(source) else file


def _corrections_file(name: str) -> Path:
    return Path(f"{name.partition('.')[0] or 'graph'}-corrections.jsonl")


def check_outside(graph: str, corrections: Path) -> None:
    """Raise `InputError` for a corrections file that would be read as part of the graph."""
    if corrections.resolve().is_relative_to(Path(graph).resolve()):
        raise InputError(
            f"{corrections} would be read as part of the graph.\n"
            "Give --corrections a file somewhere else."
        )


def training_command(
    graph: str, corrections: Path, model: Path | None, description: object = None
) -> str:
    """Return the shell command that learns the corrections. A database's password is left out."""
    source = None if is_endpoint(graph) else parse_source(graph)
    shown = str(source) if isinstance(source, DatabaseUrl) else graph
    words = ["hoptrail", "train", shown, str(corrections)]
    if model is None:
        words += ["--out", "model"]
    else:
        named = model.resolve() if model.name in ("", "..") else model
        words += ["--from", str(model), "--out", f"{named}-corrected"]
    if isinstance(description, Path):
        words += ["--description", str(description)]
    words += given_flags()
    return shlex.join(words)
