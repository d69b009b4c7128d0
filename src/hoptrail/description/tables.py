"""Read a description file, and apply it to a schema. docs/description.md lists its keys."""

from __future__ import annotations

import json
import logging
import os
import re
import tomllib
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StrictBool,
    StringConstraints,
    ValidationError,
)
from rapidfuzz import fuzz, process, utils

from hoptrail.description.endpoint_options import EndpointOptions
from hoptrail.description.read_options import ReadOptions
from hoptrail.description.table_entries import TableEntry
from hoptrail.errors import InputError
from hoptrail.graph.former_names import junction_types, relation_aliases, type_aliases
from hoptrail.graph.schema import Schema
from hoptrail.graph.vocabulary import local_name
from hoptrail.storage import unreadable

_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
_Texts = Annotated[tuple[_Text, ...], BeforeValidator(lambda v: (v,) if isinstance(v, str) else v)]
_Aliases = Mapping[str, Sequence[str]]

_IMPORT_TABLES = ("read", "names", "kinds")
_MOST_BYTES = 16 << 20
_GUIDE = "`hoptrail info GRAPH --describe` writes a description to start from."
_EXPECTED = {
    "bool_type": "write true or false, without quotes",
    "string_type": "write a text in quotes",
    "string_too_short": "it is empty",
    "string_pattern_mismatch": 'write a language tag, such as "de" or "pt-BR"',
    "tuple_type": 'write a list, such as ["one", "two"]',
    "model_type": "it must be a table, with its keys on the lines below its [heading]",
    "dict_type": "it must be a table, with its keys on the lines below its [heading]",
}

logger = logging.getLogger("hoptrail")


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Names(_Table):
    """Where nodes get their names.

    Attributes:
        language: Of the preferred names. Labels in other languages are aliases.
        labels: Relations that give names, the best first, ahead of the usual ones.
        aliases: Relations that give other names, besides the usual ones.
    """

    language: str = Field(default="en", pattern=r"^[A-Za-z]{2,8}(-[A-Za-z0-9]{1,8})*$")
    labels: _Texts = ()
    aliases: _Texts = ()


class Kinds(_Table):
    """Where nodes get their types.

    Attributes:
        types: Relations from a node to its type, besides the usual ones.
        subclasses: Relations from a type to a broader one, besides the usual ones.
        keep_ontology: An embedded ontology is asked about like any other facts.
    """

    types: _Texts = ()
    subclasses: _Texts = ()
    keep_ontology: StrictBool = False


class TypeEntry(_Table):
    """One table under `[types]`. None leaves a setting as it was found."""

    words: _Text | None = None
    synonyms: _Texts = ()
    hide: StrictBool | None = None


class RelationEntry(TypeEntry):
    """One table under `[relations]`. `Relation` explains `symmetric` and `hierarchy`."""

    symmetric: StrictBool | None = None
    hierarchy: StrictBool | None = None


class Description(_Table):
    """What a user says about a graph. Whatever is left out is worked out from the data.

    Attributes:
        read: How files are read. Like `names` and `kinds`, it takes effect at import.
        endpoint: The named graph and the limits of a SPARQL endpoint.
        names: Where nodes get their names.
        kinds: Where nodes get their types.
        tables: The keys, names and columns of tables, by name. They take effect at import.
        relations: By id, local name, heading or `*` pattern. Applied whenever the graph is opened.
        types: Likewise.
    """

    read: ReadOptions = Field(default_factory=lambda: ReadOptions.model_validate({}))
    endpoint: EndpointOptions = EndpointOptions()
    names: Names = Names()
    kinds: Kinds = Kinds()
    tables: dict[str, TableEntry] = Field(default_factory=dict)
    relations: dict[str, RelationEntry] = Field(default_factory=dict)
    types: dict[str, TypeEntry] = Field(default_factory=dict)

    def apply(self, schema: Schema) -> Schema:
        """Return a schema with this description's `relations` and `types` applied.

        Args:
            schema: As it was measured. An entry for something that it lacks is warned of.
        """
        described = dict(schema.relations)
        headings = relation_aliases(schema.mapping) if self.relations else {}
        for id, settings in _by_id(self.relations, described, "relation", headings).items():
            if "hide" in settings:
                settings["hidden"] = settings.pop("hide")
            described[id] = replace(described[id], **settings)
        for id, noun in junction_types(schema.mapping).items():
            if id in described and (entry := self.types.get(noun)):
                words = filter(None, (*described[id].synonyms, entry.words, *entry.synonyms))
                described[id] = replace(described[id], synonyms=tuple(words))
        for id, relation in described.items():
            if relation.inverse is not None and described[relation.inverse].hidden:
                described[id] = replace(relation, inverse=None)
        ids = [node.id for node in (*schema.types, *schema.unused_types)] if self.types else []
        of_types = _by_id(self.types, ids, "type", type_aliases(schema.mapping))
        hidden = {id for id, settings in of_types.items() if settings.get("hide")}
        shown = {id: settings for id, settings in of_types.items() if id not in hidden}
        return replace(
            schema,
            relations=described,
            types=tuple(node for node in schema.types if node.id not in hidden),
            unused_types=tuple(node for node in schema.unused_types if node.id not in hidden),
            hidden_types=tuple(n for n in (*schema.types, *schema.unused_types) if n.id in hidden),
            type_words={id: s["words"] for id, s in shown.items() if "words" in s},
            type_synonyms={id: s["synonyms"] for id, s in shown.items() if "synonyms" in s},
        )

    def explicit_tables(self) -> dict[str, Any]:
        """Return the keys that differ from their defaults, as JSON data."""
        return self.model_dump(mode="json", exclude_defaults=True)

    def import_key(self) -> str:
        """Return a text that is equal for descriptions that give the same import; "" by default."""
        keys = {*_IMPORT_TABLES, "tables"}
        tables = self.model_dump(mode="json", include=keys, exclude_defaults=True)
        return json.dumps(tables) if tables else ""

    def after(self, imported: Description | None, graph: str) -> Description:
        """Return this description for a graph that is imported already.

        Args:
            imported: The description of that import, whose `read`, `names`, `kinds` and `tables`
                are taken over.
            graph: What an error calls the graph.

        Raises:
            InputError: This one sets a key of those four tables to something else.
        """
        imported = imported or Description()
        pairs = [(t, getattr(self, t), getattr(imported, t)) for t in _IMPORT_TABLES]
        pairs += [
            (f"tables.{name}", entry, imported.tables.get(name, TableEntry()))
            for name, entry in self.tables.items()
        ]
        for table, mine, theirs in pairs:
            for key in sorted(mine.model_fields_set):
                if getattr(mine, key) != getattr(theirs, key):
                    raise InputError(
                        f"{graph} was not imported with this {key} under [{table}], "
                        "which takes effect only at import.\n"
                        "Run `hoptrail import` on its sources again, with this description."
                    )
        kept = {table: getattr(imported, table) for table in (*_IMPORT_TABLES, "tables")}
        return self.model_copy(update=kept)


def read_description(path: str | os.PathLike[str]) -> Description:
    """Read and check a description file.

    Args:
        path: TOML in UTF-8, or in UTF-16 with a byte order mark.

    Raises:
        InputError: It is unreadable, too large or mistaken. The message names the line.
    """
    file = Path(path).expanduser()
    try:
        with file.open("rb") as stream:
            data = stream.read(_MOST_BYTES + 1)
    except OSError as error:
        raise unreadable(file, error) from error
    if len(data) > _MOST_BYTES:
        raise InputError(f"{file} is over 16 MB, too large for a description.\n{_GUIDE}")
    try:
        # PowerShell's `>` writes UTF-16.
        text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
        tables = tomllib.loads(text)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{file}, line {line}: this is not UTF-8.\nSave it as UTF-8.") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f"{file} is not valid TOML: {error}.\n"
            'Put texts in quotes, and also any key with punctuation: [relations."dc:title"].'
        ) from error
    return check_description(tables, str(file), text)


def check_description(tables: Mapping[str, Any], origin: str, text: str = "") -> Description:
    """Return the description that some tables make.

    Args:
        tables: Parsed TOML or JSON, or a caller's mapping.
        origin: What an error calls their source.
        text: The TOML that they came from, in which an error finds its line.

    Raises:
        InputError: A key is unknown, or a value is of the wrong type.
    """
    try:
        return Description.model_validate(tables)
    except ValidationError as error:
        problem = error.errors()[0]
        keys = [part for part in problem["loc"] if isinstance(part, str)]
        place = f"{origin}, line {line}" if (line := _line_of(keys, text)) else origin
        if problem["type"] != "extra_forbidden":
            cause = _EXPECTED.get(problem["type"], problem["msg"].removeprefix("Value error, "))
            raise InputError(
                f"{place}: {'.'.join(keys)} cannot be {problem['input']!r:.80}.\n"
                f"{cause[0].upper()}{cause[1:]}."
            ) from error
        known = _keys_of(keys[:-1])
        table = f"[{'.'.join(keys[:-1])}]" if keys[:-1] else "a description"
        remedy = did_you_mean(keys[-1], known) or f"Its keys are {', '.join(known)}."
        if isinstance(problem["input"], dict) and keys[0] in ("relations", "types") and keys[1:]:
            remedy = f'An id with a dot needs quotes: [{keys[0]}."{".".join(keys[1:])}"].'
        raise InputError(f"{place}: {table} has no key {keys[-1]!r}.\n{remedy}") from error


def _keys_of(path: Sequence[str]) -> list[str]:
    """Return the keys that the table at some path may have."""
    table: Any = Description
    for key in path:
        named = get_origin(table) is dict
        table = get_args(table)[1] if named else table.model_fields[key].annotation
        if get_origin(table) is tuple:  # a list of tables
            table = get_args(table)[0]
    return [field.alias or name for name, field in table.model_fields.items()]


def _line_of(keys: Sequence[str], text: str) -> int:
    """Return the line of the last of some nested keys, or 0 if there is no text to search."""
    at = 0
    for key in keys:
        pattern = rf"""^[^#\n]*?(?<![\w-])["']?({re.escape(key)})["']?[ \t]*[.=\]]"""
        found = re.compile(pattern, re.MULTILINE).search(text, text.rfind("\n", 0, at) + 1)
        at = found.start(1) if found else at
    return text.count("\n", 0, at) + 1 if text else 0


def find_ids(key: str, ids: Collection[str], what: str, aliases: _Aliases) -> list[str]:
    """Return the ids that a description's key stands for, with a warning if there are none.

    Args:
        key: An id; or else an IRI's last part, an alias, or a pattern with `*`.
        ids: Those that the graph has.
        what: "relation" or "type", for the warning.
        aliases: The ids for each bare heading or former type. One with none is no mistake.
    """
    if key in ids:
        return [key]
    if "*" in key:
        matches = partial(fnmatchcase, pat=re.sub(r"[\[?]", r"[\g<0>]", key))  # only * is special
        found = [id for id in ids if matches(id) or matches(local_name(id))]
        named = list(filter(matches, aliases))
    else:
        found = [id for id in ids if local_name(id) == key]
        named = [key] if key in aliases else []
    found = list(dict.fromkeys([*found, *(id for n in named for id in aliases[n] if id in ids)]))
    if not (found or named):
        closest = did_you_mean(key, [*map(local_name, ids), *ids, *aliases])
        cause = f"The description names the {what} {key!r}, which the graph does not have."
        logger.warning("%s %s", cause, closest or "`hoptrail info GRAPH --json` lists the ids.")
    return found


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the closest known word for a mistaken one, or "".

    Args:
        word: As the user wrote it.
        known: What it could have been. Letter case and punctuation are overlooked.
    """
    best = process.extractOne(
        word, list(known), scorer=fuzz.ratio, processor=utils.default_process, score_cutoff=65
    )
    return f"Did you mean {best[0]!r}?" if best else ""


def _by_id(
    entries: Mapping[str, TypeEntry], ids: Collection[str], what: str, aliases: _Aliases
) -> dict[str, Any]:
    """Merge the entries that match each id. An id's own entry overrides a pattern's."""
    settings: dict[str, dict[str, Any]] = {}
    for key in sorted(entries, key=lambda key: ("*" not in key, key in ids)):
        for id in find_ids(key, ids, what, aliases):
            settings.setdefault(id, {}).update(entries[key].model_dump(exclude_defaults=True))
    return settings
