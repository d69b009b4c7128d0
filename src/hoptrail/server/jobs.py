"""The jobs that need the graph or the model. They run in workers, for HTTP and MCP alike."""

from __future__ import annotations

import json
import logging
import sqlite3
import traceback
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from hoptrail.api.engine import Engine
from hoptrail.api.graphs import GraphLike, info, open_graph
from hoptrail.api.inputs import PathLike
from hoptrail.description.summary import warning_groups
from hoptrail.errors import HoptrailError, InputError
from hoptrail.graph.terms import Node
from hoptrail.questions.fields import MAX_CHARACTERS
from hoptrail.server.excerpts import answer_excerpt, bounded, offers_excerpt
from hoptrail.server.names import search_names

FAILED = "The server failed on this request. Its log has the cause."

_log = logging.getLogger("hoptrail")


class Jobs:
    """A loaded graph and model, with one method for each job. `engine` goes to `Engine`.

    Attributes:
        summary: What `hoptrail.info` gives, with example questions and the relations' words.
    """

    def __init__(self, graph: GraphLike, model: PathLike | None, **engine: Any) -> None:
        self._graph = open_graph(graph)
        self._engine = Engine(self._graph, model, **engine)
        summary, import_warnings = info(self._graph), getattr(self._graph, "warnings", ())
        # What an import noted names files and servers, which clients must not see.
        warnings = [text for text in summary["warnings"] if text not in import_warnings]
        self.summary = summary | {
            "warnings": warnings,
            "warning_groups": warning_groups(warnings, ()),
            "left_out": {},
            "copied": None,
            "relation_words": {r.id: r.words for r in self._graph.schema.relations.values()},
            "examples": self._engine.examples(),
            "trained": model is not None,
            "corrections_apply": engine.get("corrections") is not None,
            "most_characters": MAX_CHARACTERS,
        }

    def work(self, job: str, arguments: dict[str, Any]) -> tuple[int, bytes]:
        """Run the method named `job`. Return 200 and its JSON, or another status and a message."""
        try:
            return 200, json.dumps(getattr(self, job)(**arguments), separators=(",", ":")).encode()
        except HoptrailError as error:
            from_disk = isinstance(error.__cause__, OSError | sqlite3.Error)
            if isinstance(error, InputError) and not from_disk:
                message = str(error).replace("\n", " ")
                return 422, (message[:1].upper() + message[1:]).encode(errors="replace")
            _log.error("%s", error)  # it may name a file or an endpoint
        except Exception:
            _log.error("The job %s failed.\n%s", job, traceback.format_exc().rstrip())
        return 500, FAILED.encode()

    def ask(self, question: str, id: str | None = None, **asked: Any) -> dict[str, Any]:
        """Answer a question, under the caller's id. `asked` goes to `Engine.ask`."""
        answer = self._engine.ask(question, **asked)
        return replace(answer, id=id or answer.id).to_json()

    def run(self, **given: Any) -> dict[str, Any]:
        """Run a plan. `given` goes to `Engine.run`."""
        return self._engine.run(**given).to_json()

    def edit(self, **given: Any) -> dict[str, Any]:
        """Edit a plan, and run it. `given` goes to `Engine.edit`."""
        return self._engine.edit(**given).to_json()

    def next_steps(self, **given: Any) -> dict[str, Any]:
        """List a page of a plan's next steps. `given` goes to `Engine.next_steps`."""
        return self._engine.next_steps(**given).to_json()

    def answer_excerpt(self, of: str, offset: int, **given: Any) -> dict[str, Any]:
        """Do the job `ask` or `run`, and cut the answer to the size of an MCP reply."""
        answer = getattr(self, of)(**given)
        return answer_excerpt(answer, offset, lambda id: self._graph.describe(Node(id)))

    def next_steps_excerpt(self, offset: int, **given: Any) -> dict[str, Any]:
        """List next steps, and cut the page to the size of an MCP reply."""
        return offers_excerpt(self.next_steps(offset=offset, **given), offset)

    def names(self, text: str, limit: int) -> dict[str, Any]:
        """Find the nodes and values that fit a text."""
        return search_names(self._graph, text, limit)

    def names_excerpt(self, text: str, limit: int) -> dict[str, Any]:
        """Find names, and cut the list to the size of an MCP reply."""
        return bounded(self.names(text, limit))

    def nodes(self, ids: Sequence[str]) -> dict[str, Any]:
        """Return the name and description of each id that is a node's."""
        graph = self._graph
        held = graph.members(graph.select(map(Node, ids)), len(ids)).items if ids else []
        nodes = (node for node in held if isinstance(node, Node))
        found = {n.id: {"name": graph.name(n), "description": graph.describe(n)} for n in nodes}
        return {"nodes": found}

    def correction(self, question: str, **fields: Any) -> dict[str, Any]:
        """Make a correction's record. The server saves it, so no time limit cuts a write short."""
        return self._engine.correct(question, None, **fields)
