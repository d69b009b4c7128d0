"""How far a plan can be steered: mended by picks, run again from its data, and edited quickly.

    python benchmarks/steering.py mend DATA [--split held-out|dev] [--questions N] [--model MODEL]
    python benchmarks/steering.py round-trip DATA --graph GRAPH [--questions N] [--model MODEL]

`mend` asks Spider's questions. It runs each answer's and alternative's `steps` again, through JSON,
and compares the results. It then gives each wrong answer whose gold plan can be offered to a
scripted user. That user knows the gold plan, has only the page's operations, sees the first five
offers of a list, and may pick twice. The answer counts as mended when its rows are the gold rows.
`held-out` is the training databases that the base was not trained on, which are for tuning.

`round-trip` asks WebQSP's test questions on the Freebase graph, and times each against an edit of
its answer. GRAPH is that graph's file or its import.
"""

import argparse
import collections
import json
import logging
import random
import statistics
import sys
import time
from pathlib import Path

import hoptrail
from hoptrail.evaluation.evaluator import aliases
from hoptrail.evaluation.matching import Predicted
from hoptrail.evaluation.metrics import score_answers
from hoptrail.linking.linker import Linker
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.legal.rewriting import offered_form
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.plans.records import plan_from_json
from hoptrail.questions.files import read_questions
from hoptrail.questions.queries import read_query

PICKS, SEEN, WARM_UP = 2, 5, 200
RESULT = ("answers", "columns", "rows", "complete", "plan", "sparql", "sql", "evidence", "steps")


class ScriptedUser:
    """Mends the answer to one question. It decides from what the page shows, and never undoes."""

    def __init__(self, engine, grammar, question, gold):
        self.engine, self.graph, self.question = engine, grammar.graph, question
        self.canonical = lambda plan: [step.canonical(grammar.canonical) for step in plan]
        self.gold = self.canonical(gold)

    def read(self, records):
        return self.canonical(plan_from_json(records))

    def agreement(self, records):
        """Return how many of a plan's first steps are the gold plan's."""
        pairs = zip(self.read(records), self.gold, strict=False)
        return next((at for at, (own, gold) in enumerate(pairs) if own != gold), len(self.gold))

    def is_gold(self, steps):
        """Return whether a plan is the gold one, but for the order of its columns."""
        plan = self.read(steps["plan"])
        unshown = [[step for step in x if step.kind != "column"] for x in (plan, self.gold)]
        return unshown[0] == unshown[1] and set(plan) == set(self.gold)

    def pick(self, answer):
        """Return the kind of the next pick and its answer, or None if no offer helps."""
        engine, text = self.engine, self.question.text
        shown = [other.steps for other in answer.alternatives]
        shown += [choice["steps"] for choice in answer.choices if not choice["taken"]]
        shown = list({json.dumps(steps): steps for steps in shown}.values())[:SEEN]
        if right := next(filter(self.is_gold, shown), None):
            return "another reading", engine.run(right, text)
        closest = max(shown, key=lambda steps: self.agreement(steps["plan"]), default=None)
        if answer.steps is None:
            return closest and ("another reading", engine.run(closest, text))
        plan, at = answer.steps["plan"], self.agreement(answer.steps["plan"])
        if at == len(self.gold):
            return None
        own = self.read(plan)
        if at and own[at + 1 : at + 2] == self.gold[at : at + 1]:
            without = {**answer.steps, "plan": plan[:at] + plan[at + 1 :]}
            if self.is_gold(without):
                return "remove", engine.edit(answer.steps, text, action="remove", at=at)
        adds = plan[at]["step"] == "stop"  # which the page does not show
        place = {} if adds else {"at": at, "replace": True}
        if adds and self.gold[at].kind == "column":
            place = {"kind": "column"}
        offers = engine.next_steps(answer.steps, text, limit=SEEN, **place)
        action = "insert" if adds else "replace"
        for offer in offers:
            if self.is_gold(offer.steps):
                return action, engine.run(offer.steps, text)
        for offer in offers:
            if offer.at == at and self.read([offer.step]) == self.gold[at : at + 1]:
                edit = {"action": action, "at": at, "step": offer.step, "complete": True}
                return f"{action} and complete", engine.edit(answer.steps, text, **edit)
        if closest and self.agreement(closest["plan"]) > at:
            return "another reading", engine.run(closest, text)
        if at and own[at + 1 : at + 2] == self.gold[at : at + 1]:
            return "remove", engine.edit(answer.steps, text, action="remove", at=at)
        return None

    def mend(self, answer):
        """Return the kinds of the picks that mend an answer, or None if two do not."""
        picks = []
        while len(picks) < PICKS and (picked := self.pick(answer)):
            kind, answer = picked
            picks.append(kind)
            if is_right(self.graph, answer, self.question):
                return picks
        return None


def is_right(graph, answer, question):
    """Return whether an answer has the gold rows, as `hoptrail eval` scores execution accuracy."""
    if answer.status == "no_answer":
        return False
    predicted = [Predicted(**item) for item in answer.answers]
    rows = None if answer.rows is None else list(map(list, answer.rows))
    return bool(
        score_answers(predicted, question, aliases(graph, question), rows).execution_accuracy
    )


def reruns(engine, answer):
    """Yield whether the answer, and then each alternative, is the same when run from its JSON."""
    sent = json.loads(json.dumps(answer.to_json()))
    if sent["steps"]:
        again = json.loads(json.dumps(engine.run(sent["steps"]).to_json()))
        yield all(again[field] == sent[field] for field in RESULT)
    for other in sent["alternatives"]:
        again = engine.run(other["steps"])
        same_start = list(again.answers[: len(other["answers"])]) == other["answers"]
        yield same_start and again.sparql == other["sparql"]


def databases(data, split):
    if split == "dev":
        return sorted(path.parent for path in (data / "spider/dev").glob("*/questions.jsonl"))
    sys.path.insert(0, str(Path(__file__).parent / "base"))
    from spider_databases import held_out_names

    return [data / "spider/train" / name for name in held_out_names(data)]


def mend(options):
    folders, counts, picks = (
        databases(options.data, options.split),
        *map(collections.Counter, ((), ())),
    )
    asked = [(f, q) for f in folders for q in read_questions(f / "questions.jsonl")]
    asked = random.Random(0).sample(asked, min(options.questions or len(asked), len(asked)))
    for folder in folders:
        graph = hoptrail.open_graph(folder / f"{folder.name}.sqlite")
        engine, grammar, linker = (
            hoptrail.Engine(graph, options.model),
            Grammar(graph),
            Linker(graph),
        )
        for question in (question for own, question in asked if own == folder):
            answer = engine.ask(question.text)
            counts.update("same" if same else "differs" for same in reruns(engine, answer))
            if is_right(graph, answer, question):
                continue
            counts["wrong"] += 1
            space = PlanSpace(grammar, question.text, linker.link(question.text), "never")
            if not (gold := offered_form(space, read_query(graph, linker, question).plans)):
                continue
            counts["offered"] += 1
            if mended := ScriptedUser(engine, grammar, question, gold.plan).mend(answer):
                counts[len(mended)] += 1
                picks.update(mended)
            elif options.failures:
                print(folder.name, question.text, *answer.wording, sep="\n    ", file=sys.stderr)
                print(
                    "  gold:", [step.words(graph, gold.plan) for step in gold.plan], file=sys.stderr
                )
    return {
        "questions": len(asked),
        "plans run again": counts["same"] + counts["differs"],
        "with another answer": counts["differs"],
        "wrong answers": counts["wrong"],
        "whose gold plan can be offered": counts["offered"],
        "mended with one pick, %": round(100 * counts[1] / max(counts["offered"], 1), 1),
        "mended with at most two, %": round(
            100 * (counts[1] + counts[2]) / max(counts["offered"], 1), 1
        ),
        "picks that mended": dict(picks.most_common()),
    }


def round_trip(options):
    def texts(split):
        path = options.data / f"freebase/webqsp/{split}.jsonl"
        return list(dict.fromkeys(question.text for question in read_questions(path)))

    def timed(name, call, *arguments, **keywords):
        began = time.process_time()  # which other processes on the machine do not lengthen
        result = call(*arguments, **keywords)
        json.dumps(result.to_json())
        times[name].append(1000 * (time.process_time() - began))
        return result

    def steer(text):
        answer = timed("a warm question", engine.ask, text)
        if answer.steps is None:
            return
        place = {"at": max(len(answer.steps["plan"]) - 2, 0)}
        offers = timed(
            "listing ten offers", engine.next_steps, answer.steps, text, replace=True, **place
        )
        for name, offer in zip(
            ("an edit", "an edit that the model completes"), offers, strict=False
        ):
            edit = {"action": "replace", "step": offer.step, "complete": "completes" in name}
            timed(name, engine.edit, answer.steps, text, **edit, **place)

    engine, times = hoptrail.Engine(options.graph, options.model), collections.defaultdict(list)
    tested = texts("test")[: options.questions]
    for text in [text for text in texts("train") if text not in tested][:WARM_UP]:
        steer(text)
    times.clear()
    for text in tested:
        steer(text)
    warm = statistics.median(times["a warm question"])
    return {
        name: {
            "calls": len(taken),
            "median, ms": round(statistics.median(taken), 1),
            "90th percentile, ms": round(statistics.quantiles(taken, n=10)[-1], 1),
            "times a warm question": round(statistics.median(taken) / warm, 2),
        }
        for name, taken in times.items()
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("measure", choices=("mend", "round-trip"))
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", choices=("held-out", "dev"), default="held-out")
    parser.add_argument("--questions", type=int, help="use only so many")
    parser.add_argument("--model", type=Path, help="by default, the base")
    parser.add_argument("--graph", type=Path, help="for round-trip")
    parser.add_argument("--failures", action="store_true", help="print what was not mended")
    options = parser.parse_args()
    options.graph = options.graph or options.data / "freebase/graph.ttl.gz"
    logging.getLogger("hoptrail").setLevel(logging.ERROR)
    print(json.dumps((mend if options.measure == "mend" else round_trip)(options), indent=1))


if __name__ == "__main__":
    main()
