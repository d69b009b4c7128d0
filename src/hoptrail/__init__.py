"""Answers from your own knowledge graph, each with its trail.

The names in `__all__` are the public API. Everything in the subpackages may change.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hoptrail.errors import HoptrailError, InputError

if TYPE_CHECKING:
    from hoptrail.answering.answer import Answer
    from hoptrail.api.diagnosis import diagnose
    from hoptrail.api.engine import Engine, ask, evaluate
    from hoptrail.api.evaluation import score
    from hoptrail.api.graphs import (
        cache,
        describe,
        export_graph,
        import_graph,
        info,
        link,
        open_graph,
    )
    from hoptrail.api.suggestions import suggest
    from hoptrail.api.training import pretrain, train
    from hoptrail.questions.files import QuestionFile
    from hoptrail.server.running import serve
    from hoptrail.training.progress import Progress, TrainingReport

__all__ = [
    "Answer",
    "Engine",
    "HoptrailError",
    "InputError",
    "Progress",
    "QuestionFile",
    "TrainingReport",
    "ask",
    "cache",
    "describe",
    "diagnose",
    "evaluate",
    "export_graph",
    "import_graph",
    "info",
    "link",
    "open_graph",
    "pretrain",
    "score",
    "serve",
    "suggest",
    "train",
]

_HOMES = (
    "api.graphs",
    "api.engine",
    "questions.files",
    "api.evaluation",
    "api.suggestions",
    "api.training",
    "api.diagnosis",
    "server.running",
)


def __getattr__(name: str) -> Any:
    """Import the API on first use, so that `hoptrail --help` starts at once."""
    if name in __all__:
        for home in _HOMES:
            if hasattr(module := import_module(f"hoptrail.{home}"), name):
                return getattr(module, name)
    raise AttributeError(f"module 'hoptrail' has no attribute {name!r}")
