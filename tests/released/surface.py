"""Observe the public surface as JSON. The release was observed in the same way."""

import asyncio
import contextlib
import dataclasses
import inspect
import io
import json
import logging
import os
import runpy
import shlex
import sys
from unittest import mock

from mcp import Client, StdioServerParameters

import hoptrail

QUESTION = "Which team is Ivrin Thistlethorn's boss in?"
TOKEN = "a-token-for-this-test"

# They run in this order, beside the company's graph, model and questions.
COMMAND_LINES = {
    "info": "info graph --json",
    "search": "search graph Team Kestrel engineers 1200 --json",
    "ask": f'ask graph "{QUESTION}" --model model --search beam --device cpu --json',
    "ask by topic": 'ask graph "Who is the boss?" --topic "Nevin Wickquill" --model model --json',
    "ask an unknown name": 'ask graph "Who is Ivrn Thistletorm Jr?" --model model --json',
    "ask a file": "ask graph --questions few.jsonl --link --model model --json",
    "eval": "eval graph few.jsonl --model model --predictions answers.jsonl --json",
    "eval briefly": "eval graph few.jsonl --model model --link --no-analysis --json",
    "score": "score answers.jsonl few.jsonl --json",
    "suggest": "suggest graph unlabelled.jsonl --model model --count 2 --json",
    "diagnose": "diagnose graph mislabelled.jsonl --model model --json",
    "search a file": "search company.ttl Team Kestrel --skip-broken --encoding utf-8 --json",
    "cache": "cache company.ttl --json",
}
REQUESTS = {
    "ask": ("POST", "/v1/ask", {"question": QUESTION, "id": 7}),
    "ask by id": (
        "POST",
        "/v1/ask",
        {"question": QUESTION, "topics": [{"id": "http://example.org/company/IvrinThistlethorn"}]},
    ),
    "batch": ("POST", "/v1/ask/batch", {"questions": [{"question": QUESTION}, {"question": " "}]}),
    "names": ("GET", "/v1/names?q=Team+K&limit=3", None),
    "nodes": ("POST", "/v1/nodes", {"ids": ["http://example.org/company/TeamHeron"]}),
    "graph": ("GET", "/v1/graph", None),
    "correct": ("POST", "/v1/corrections", {"question": QUESTION, "answers": ["Team Heron"]}),
    "health": ("GET", "/healthz", None),
    "refusal": ("POST", "/v1/ask", {"topics": []}),
}
TOOL_CALLS = {
    "ask": {"question": QUESTION, "topics": ["Ivrin Thistlethorn"], "offset": 0},
    "search_names": {"query": "Team K", "limit": 3},
    "describe_graph": {"offset": 0},
}
SERVE_FLAGS = "graph --model model --corrections new.jsonl --host 127.0.0.1 --seconds 100 --queue 8"


def parameters(function):
    """Return each parameter's name, kind and default."""
    return [
        [p.name, p.kind.name, None if p.default is p.empty else repr(p.default)]
        for p in inspect.signature(function).parameters.values()
    ]


def python_names():
    """Return the parameters of each public function, class and method, and each class's fields."""
    signatures, fields = {}, {}
    for name in hoptrail.__all__:
        item = getattr(hoptrail, name)
        if inspect.isclass(item) and issubclass(item, Exception):
            continue
        signatures[name] = parameters(item)
        if inspect.isclass(item):
            for method, function in inspect.getmembers(item, inspect.isfunction):
                if not method.startswith("_"):
                    signatures[f"{name}.{method}"] = parameters(function)
        if dataclasses.is_dataclass(item):
            fields[name] = [field.name for field in dataclasses.fields(item)]
    return signatures, fields


def shape(value, path=""):
    """Return the path of every field in some JSON, with its type unless it is null."""
    if isinstance(value, dict):
        fields = {f"{path}.{key}": item for key, item in value.items()}
        return set(fields).union(*(shape(item, key) for key, item in fields.items()))
    if isinstance(value, list | tuple):
        return set().union(*(shape(item, f"{path}[]") for item in value))
    kinds = {bool: "boolean", str: "string"}
    return set() if value is None else {f"{path}: {kinds.get(type(value), 'number')}"}


def command(line):
    """Run a command line in this process, and return its exit status and standard output."""
    output, log = io.StringIO(), logging.getLogger("hoptrail")
    with (
        mock.patch.object(sys, "argv", ["hoptrail", *shlex.split(line)]),
        mock.patch.object(log, "handlers", []),
        contextlib.redirect_stdout(output),
    ):
        try:
            runpy.run_module("hoptrail", run_name="__main__")
        except SystemExit as stop:
            return stop.code or 0, output.getvalue()
    return 0, output.getvalue()


def write_questions(folder):
    """Write the question files that `COMMAND_LINES` name, from the company's questions."""
    lines = (folder / "questions.jsonl").read_text(encoding="utf-8").splitlines()
    records = [json.loads(line) for line in lines]
    names = ["Nevin Wickquill", "Brisa Thistlewhistle", "Farlo Thistlebrook", "Vessa Thistlevane"]
    query = (
        "SELECT ?x WHERE {{ <http://example.org/company/{}> <http://example.org/company/{}> ?x }}"
    )
    swapped = {"What is the salary of {}?": "age", "What is the age of {}?": "salary"}
    files = {
        "few": records[::31],
        "unlabelled": [{"question": f"Who is the dentist of {name}?"} for name in names],
        "mislabelled": [
            {"question": text.format(name), "sparql": query.format(name.replace(" ", ""), relation)}
            for text, relation in swapped.items()
            for name in names
        ],
    }
    for name, chosen in files.items():
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(x) + "\n" for x in chosen))


def command_outputs():
    """Return what each of `COMMAND_LINES` prints, as a list of its lines' JSON."""
    outputs = {}
    for name, line in COMMAND_LINES.items():
        status, output = command(line)
        assert status == 0, line
        outputs[name] = [json.loads(text) for text in output.splitlines()]
    return outputs


def replies(client):
    """Return the status and the JSON of the reply to each of `REQUESTS`."""
    found = {name: client.request(*sent[:2], json=sent[2]) for name, sent in REQUESTS.items()}
    return {name: [reply.status_code, reply.json()] for name, reply in found.items()}


def metric_names(client):
    """Return each of hoptrail's own metrics, with its type."""
    lines = client.get("/metrics").text.splitlines()
    return sorted(line[7:] for line in lines if line.startswith("# TYPE hoptrail_"))


def schema_terms(schema, definitions, path=""):
    """Return what a JSON schema allows and what it requires, a line each, whatever it is titled."""
    while "$ref" in schema:
        schema = definitions[schema["$ref"].rpartition("/")[2]]
    terms = {f"{path} is {schema['type']}"} if "type" in schema else set()
    terms |= {f"{path} may be {value}" for value in schema.get("enum", ())}
    terms |= {f"{path}.{name} is required" for name in schema.get("required", ())}
    if schema.get("default") is not None:
        terms.add(f"{path} defaults to {schema['default']}")
    parts = [(f"{path}.{name}", part) for name, part in schema.get("properties", {}).items()]
    parts += [(path, part) for part in schema.get("anyOf", ())]
    parts += [(f"{path}[]", schema.get(key)) for key in ("items", "additionalProperties")]
    for place, part in parts:
        if isinstance(part, dict):
            terms |= schema_terms(part, definitions, place)
    return terms


def routes(client):
    """Return the terms of each route's request and replies, from the OpenAPI description."""
    description = client.get("/openapi.json").json()
    definitions, found = description["components"]["schemas"], {}

    def content(part, path):
        schema = part.get("content", {}).get("application/json", {}).get("schema", {})
        return schema_terms(schema, definitions, path)

    for path, methods in description["paths"].items():
        for method, route in methods.items():
            terms = {f"is named {route['operationId']}"}
            terms |= content(route.get("requestBody", {}), "request")
            for parameter in route.get("parameters", ()):
                name = f"request?{parameter['name']}"
                terms |= schema_terms(parameter["schema"], definitions, name)
                terms |= {f"{name} is required"} if parameter["required"] else set()
            terms |= {f"may answer {code}" for code in route["responses"]}
            terms |= content(route["responses"]["200"], "reply")
            found[f"{method.upper()} {path}"] = sorted(terms)
    return found


def tools(folder):
    """Return the terms of each MCP tool's arguments, and its reply to its call in `TOOL_CALLS`."""
    arguments = shlex.split("-m hoptrail mcp graph --model model --workers 1 --seconds 100")
    server = StdioServerParameters(
        command=sys.executable, args=arguments, env=dict(os.environ), cwd=folder
    )

    async def session():
        async with Client(server) as client:
            schemas = {tool.name: tool.input_schema for tool in (await client.list_tools()).tools}
            return {
                name: {
                    "terms": sorted(
                        schema_terms(schemas[name], schemas[name].get("$defs", {}), "request")
                    ),
                    "reply": (await client.call_tool(name, given)).structured_content,
                }
                for name, given in TOOL_CALLS.items()
            }

    return asyncio.run(session())
