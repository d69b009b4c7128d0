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
from hoptrail.api.inputs import Config, PathLike
from hoptrail.errors import HoptrailError, InputError
from hoptrail.graph.terms import Node
from hoptrail.server.excerpts import answer_excerpt, bounded
from hoptrail.server.names import search_names

FAILED = "The server failed on this request. Its log has the cause."

_log = logging.getLogger("hoptrail")


class Jobs:
    """A loaded graph and model.

    Attributes:
        summary: What `hoptrail.info` gives, with example questions and the relations' words.
    """

    def __init__(
        self,
        graph: GraphLike,
        model: PathLike | None,
        *,
        search: str | None = None,
        config: Config | None = None,
        device: str = "cpu",
    ) -> None:
        self._graph = open_graph(graph)
        self._engine = Engine(self._graph, model, search=search, config=config, device=device)
        summary, of_import = info(self._graph), getattr(self._graph, "warnings", ())
        self.summary = summary | {
            # Those of the import name its files.
            "warnings": [warning for warning in summary["warnings"] if warning not in of_import],
            "relation_words": {r.id: r.words for r in self._graph.schema.relations.values()},
            "examples": self._engine.examples(),
            "trained": model is not None,
        }

    def work(self, job: str, arguments: dict[str, Any]) -> tuple[int, bytes]:
        """Do the job that a method names: 200 and its JSON, or another status and a message."""
        try:
            return 200, json.dumps(getattr(self, job)(**arguments), separators=(",", ":")).encode()
        except HoptrailError as error:
            if isinstance(error, InputError) and not isinstance(
                error.__cause__, OSError | sqlite3.Error
            ):
                return 422, one_line(str(error)).encode(errors="replace")
            _log.error("%s", error)  # it may name a file or an endpoint
        except Exception:
            _log.error("The job %s failed.\n%s", job, traceback.format_exc().rstrip())
        return 500, FAILED.encode()

    def ask(self, question: str, topics: Sequence[Any], id: str | None = None) -> dict[str, Any]:
        """The answer, under the caller's id."""
        answer = self._engine.ask(question, topics=topics)
        return replace(answer, id=id or answer.id).to_json()

    def ask_briefly(self, question: str, topics: Sequence[Any], offset: int) -> dict[str, Any]:
        """As much of the answer as an agent is sent."""
        return answer_excerpt(self.ask(question, topics), offset, self._describe)

    def names(self, text: str, limit: int) -> dict[str, Any]:
        """See `search_names`."""
        return search_names(self._graph, text, limit)

    def names_briefly(self, text: str, limit: int) -> dict[str, Any]:
        """As many of the names as an agent is sent."""
        return bounded(self.names(text, limit))

    def nodes(self, ids: Sequence[str]) -> dict[str, Any]:
        """The name of each id that is a node's, and what to show for it."""
        graph = self._graph
        held = graph.members(graph.select(map(Node, ids)), len(ids)).items if ids else []
        return {
            "nodes": {
                node.id: {"name": graph.name(node), "description": graph.describe(node)}
                for node in held
                if isinstance(node, Node)
            }
        }

    def correction(self, question: str, **said: Any) -> dict[str, Any]:
        """A correction's record. The server saves it, so that no time limit falls on the disk."""
        return self._engine.correct(question, None, **said)

    def _describe(self, id: str) -> str:
        return self._graph.describe(Node(id))


def one_line(message: str) -> str:
    """An error's cause and remedy, on one line."""
    return message[:1].upper() + message[1:].replace("\n", " ")
