"""One graph of the corpus: its questions with their plans, and its entry in `corpus.toml`."""

import json
import os
from collections import Counter

from wording_noise import varied

import hoptrail
from hoptrail.graph.terms import Node
from hoptrail.linking.linker import Linker
from hoptrail.plans.execution import execute
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.legal.rewriting import offered_form
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.plans.records import plan_to_json
from hoptrail.questions.queries import plan_rows

TURNS = "turns.jsonl"

_VARIED = 0.15
_MAX_ANSWERS = 100_000
_SECOND_STAGE = {
    "spider": {"sample": 110},
    "shapes": {"synthetic": 50},
    "chains": {"synthetic": 140},
    "wikidata": {"sample": 130},
    "freebase": {"sample": 1500},
}


def read_lines(path):
    """Return the records of a JSON lines file, or none if there is no such file."""
    return [json.loads(line) for line in path.read_bytes().splitlines()] if path.exists() else []


def write_lines(path, records):
    """Write a JSON lines file, whole or not at all."""
    _replace(path, "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records))


def is_done(folder):
    """Return whether an earlier run finished the graph that a folder is for."""
    return (folder / "entry.json").exists()


class Entry:
    """Collects the questions of one graph.

    Args:
        folder: Where its files go.
        source: The graph's file or folder.
        held_out: Keep every question, with its answers, and vary no wording.
    """

    def __init__(self, folder, source, held_out=False):
        self.folder, self.source, self.held_out = folder, source, held_out
        self.graph = hoptrail.open_graph(source)
        self.linker, self.grammar = Linker(self.graph), Grammar(self.graph)
        self.records, self.tried = [], 0

    def offered(self, text, plans, previous=()):
        """Return the form of a plan that search offers for a text, or None; and the mentions."""
        mentions = self.linker.link(text, ())
        space = PlanSpace(self.grammar, text, mentions, "back", previous=previous)
        state = offered_form(space, plans)
        return state and state.plan, mentions

    def add(self, record, plans, rng):
        """Add a question if search offers its plan, or if the graph is held out.

        Args:
            record: Its id, text and tags. On a held-out graph it may have its own rows.
            plans: Forms of its plan, the best first.
            rng: Decides whether its wording is varied, and how.
        """
        self.tried += 1
        text = record["question"]
        plan, mentions = self.offered(text, plans) if plans else (None, ())
        if plan and not self.held_out and rng.random() < _VARIED:
            other = varied(text, [m.span for m in mentions if m.span and m.kind != "type"], rng)
            if other_plan := self.offered(other, (plan,))[0]:
                record, plan = record | {"question": other}, other_plan
        if self.held_out and "rows" not in record:
            record = record | self.answers(plan or plans[0])
        if plan or self.held_out:
            self.keep(record, plan)

    def keep(self, record, plan):
        """Add a question as it is, with its plan if it has one."""
        steps = {"steps": {"version": 1, "plan": plan_to_json(plan)}} if plan else {}
        self.records.append(record | steps)

    def answers(self, plan):
        """Return the fields of a record that hold a plan's result."""
        result = execute(self.graph, plan)
        if result.is_table:
            return {"rows": plan_rows(self.graph, plan)}
        if result.members is None:
            return {"answers": [] if result.value is None else [result.value]}
        terms = self.graph.members(result.members, _MAX_ANSWERS).items
        return {"answers": [{"id": t.id} if isinstance(t, Node) else t.text for t in terms]}

    def write(self, sample=None, synthetic=0):
        """Write the questions, and then the entry that marks the graph as done.

        Args:
            sample: The most questions that a pass of training takes.
            synthetic: How many more `hoptrail pretrain` is to make.
        """
        self.folder.mkdir(parents=True, exist_ok=True)
        write_lines(self.folder / "questions.jsonl", self.records)
        entry = {
            "source": str(self.source),
            "held_out": self.held_out,
            "sample": sample if sample and sample < len(self.records) else None,
            "synthetic": synthetic,
            "tried": self.tried,
            "kept": len(self.records),
            "planned": sum("steps" in record for record in self.records),
        }
        _replace(self.folder / "entry.json", json.dumps(entry))


def _replace(path, text):
    draft = path.with_suffix(f".{os.getpid()}.part")
    draft.write_text(text, encoding="utf-8")
    draft.replace(path)


def _table(fields):
    lines = (f"{key} = {json.dumps(value)}\n" for key, value in fields.items())
    return "[[graphs]]\n" + "".join(lines)


def _second_mix(part, entry):
    """Return the keys that shift the second stage from databases towards other graphs."""
    return {} if entry["held_out"] else _SECOND_STAGE[part]


def write_corpus(work):
    """Write `corpus.toml` with every finished graph, and return the counts of each part.

    Once some graph has turns, `conversations.toml` lists the same graphs with those too.
    """
    tables, with_turns, counts = [], [], {}
    for path in sorted(work.glob("*/*/entry.json")):
        entry, folder = json.loads(path.read_text(encoding="utf-8")), path.parent.relative_to(work)
        if not entry["kept"]:
            continue
        source = entry["source"].removeprefix(f"{work}{os.sep}")
        questions = [(folder / "questions.jsonl").as_posix()]
        fields = {"source": source, "questions": questions}
        fields |= {key: entry[key] for key in ("held_out", "sample", "synthetic") if entry.get(key)}
        tables.append(_table(fields))
        turns = read_lines(work / folder / TURNS)
        files = questions + [(folder / TURNS).as_posix()] * bool(turns)
        with_turns.append(
            _table(fields | {"questions": files} | _second_mix(folder.parts[0], entry))
        )
        part = folder.parts[0] + " held out" * entry["held_out"]
        counts.setdefault(part, Counter()).update(
            {key: entry[key] for key in ("tried", "kept", "planned")},
            graphs=1,
            follow_ups=len(turns) - len({record["conversation"] for record in turns}),
            synthetic=entry.get("synthetic", 0),
            each_pass=entry["sample"] or entry["kept"],
        )
    _replace(work / "corpus.toml", "\n".join(tables))
    if with_turns != tables:
        _replace(work / "conversations.toml", "\n".join(with_turns))
    return counts
