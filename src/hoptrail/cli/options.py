"""The arguments and options that several commands share."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Graph = Annotated[
    str,
    Argument(
        metavar="GRAPH",
        help="A graph file or database, a folder of files, a URL, or an imported graph.",
    ),
]
QuestionFiles = Annotated[list[Path], Argument(metavar="QUESTIONS...", help="Question files.")]
Model = Annotated[
    Path | None, Option("--model", metavar="MODEL", help="From train. The base by default.")
]
Report = Annotated[Path | None, Option(metavar="FILE.html", help="Write a report with figures.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Link = Annotated[bool, Option("--link", help="Ignore given topics, and find the entities.")]
Config = Annotated[Path | None, Option(metavar="FILE.toml", help="Settings to change.")]
Device = Annotated[str, Option(help="cpu, cuda, cuda:1 and so on, or auto.")]
Strategy = Annotated[
    str | None, Option("--search", metavar="beam|tree", help="How plans are proposed.")
]
Description = Annotated[
    Path | None, Option(metavar="FILE.toml", help="What the graph's relations and columns mean.")
]
Teacher = Annotated[
    str | None,
    Option(metavar="NAME|URL", help="For DR²: a language model, or an OpenAI-compatible endpoint."),
]
ApplyCorrections = Annotated[
    bool, Option("--apply-corrections", help="Let each correction hold for its question at once.")
]
