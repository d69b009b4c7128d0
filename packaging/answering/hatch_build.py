"""Copy the main project's metadata, and move its largest dependencies into extras."""

import re
import tomllib
from pathlib import Path

from hatchling.metadata.plugin.interface import MetadataHookInterface

IMPORTING = {"duckdb", "pyarrow", "scipy", "sqlalchemy"}
TRAINING = {"torch", "transformers"}


class AnsweringMetadata(MetadataHookInterface):
    def update(self, metadata):
        main = Path(self.root).parents[1] / "pyproject.toml"
        project = tomllib.loads(main.read_text("utf-8"))["project"]
        named = {re.match(r"[\w-]+", line)[0]: line for line in project["dependencies"]}
        extras = {name: x for name, x in project["optional-dependencies"].items() if name != "dev"}
        extras["import"] = [named[name] for name in sorted(IMPORTING)]
        extras["train"] = [named[name] for name in sorted(IMPORTING | TRAINING)]
        metadata["dependencies"] = [x for x in named.values() if x not in extras["train"]]
        metadata["optional-dependencies"] = extras
        metadata |= {key: project[key] for key in ("requires-python", "scripts")}
