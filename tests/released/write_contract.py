"""Write the public surface of the release into `fixtures`. It runs after `write_fixtures.py`.

This ran on commit a6e2448, and no other code may run it. It alone here imports internal modules,
to list every flag and key.
"""

import os
import sys
import tomllib
from pathlib import Path

import typer
from hoptrail.graph.description import Description, RelationEntry, TypeEntry
from released import surface
from released.stored import serving, unpack, write_record

import hoptrail
from hoptrail.cli.main import app
from hoptrail.training import settings


def commands():
    """Each command's arguments in order, and each flag with whether it takes a value."""
    found = {}
    for name, command in typer.main.get_command(app).commands.items():
        options = [p for p in command.params if p.param_type_name == "option"]
        flags = {flag: not p.is_flag for p in options for flag in (*p.opts, *p.secondary_opts)}
        found[name] = {"flags": flags, "required": [p.opts[0] for p in options if p.required]}
    return found


def choices(model, prefix=""):
    """The words and truth values that each setting may be."""
    found = {}
    for name, field in model.model_json_schema()["properties"].items():
        parts = field.get("anyOf", [field])
        values = [value for part in parts for value in part.get("enum", ())]
        values += [part["const"] for part in parts if "const" in part]
        values += [x for part in parts if part.get("type") == "boolean" for x in (True, False)]
        found |= {prefix + name: values} if values else {}
    return found


def setting_keys():
    defaults = settings.Settings().model_dump()
    tables = {name: settings.Settings.model_fields[name].annotation for name in ("search", "dr2")}
    values = choices(settings.Settings)
    for name, table in tables.items():
        values |= choices(table, f"{name}.")
    folder = Path(settings.__file__).with_name("presets")
    presets = {path.stem: tomllib.loads(path.read_text()) for path in sorted(folder.iterdir())}
    return {"defaults": defaults, "choices": values, "presets": presets}


def description_keys():
    tables = {name: field.annotation for name, field in Description.model_fields.items()}
    tables |= {"relations": RelationEntry, "types": TypeEntry}
    return {name: list(table.model_fields) for name, table in tables.items()}


if __name__ == "__main__":
    folder = unpack(Path(sys.argv[1]), "graph", "model")
    os.chdir(folder)
    os.environ["HOPTRAIL_CACHE"] = str(folder / "cache")
    surface.write_questions(folder)
    signatures, fields = surface.python_names()
    write_record("python", {"names": hoptrail.__all__, "signatures": signatures, "fields": fields})
    write_record("keys", setting_keys() | {"description": description_keys()})
    with serving(folder, *surface.SERVE_FLAGS.split(), token=surface.TOKEN) as served:
        client = served.client
        http = {"routes": surface.routes(client), "replies": surface.replies(client)}
        http["metrics"] = surface.metric_names(client)
    write_record("servers", http | {"tools": surface.tools(folder)})
    os.environ["HOPTRAIL_RUNTIME"] = "torch"
    write_record("commands", {"commands": commands(), "outputs": surface.command_outputs()})
