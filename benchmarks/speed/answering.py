"""One question, warm and cold. No question is asked twice of one engine, and none has topics."""

import os
import sys
import tempfile
from collections import Counter

from importing import tenfold_graph
from measuring import HOPTRAIL, Figure, new_process

import hoptrail
from hoptrail.search.workers import batches

LANGUAGE_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
GENERATION = {"num_beams": 4, "min_new_tokens": 32, "max_new_tokens": 32, "do_sample": False}
RUN, BATCH = 25, 64  # questions that a side answers in one turn
LOAD_ENCODER = """
import sys, transformers
transformers.logging.disable_progress_bar()
transformers.AutoTokenizer.from_pretrained(sys.argv[1])
transformers.AutoModel.from_pretrained(sys.argv[1])
"""
_ENGINE = []  # that of a process which `batch` started


def warm(bench):
    import torch
    import transformers

    def loaded(kind, name):
        tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        network = kind.from_pretrained(name, dtype=torch.float32)
        return network, lambda text: tokenizer(text, return_tensors="pt")

    transformers.logging.disable_progress_bar()
    engine, texts = _warmed(bench, bench.graph("freebase")), _texts(bench, "test")
    encoder, encode = loaded(transformers.AutoModel, bench.model("webqsp") / "backbone")
    writer, prompt = loaded(transformers.AutoModelForCausalLM, LANGUAGE_MODEL)
    ours, forwards, generations = [], [], []
    with torch.inference_mode():
        encoder(**encode("warm up"))
        writer(**prompt("warm up"))
        # In runs, so that neither side starts every question with the other's data in the caches.
        runs = [texts[start : start + RUN] for start in range(0, len(texts), RUN)]
        for number, run in enumerate(runs):
            ours += [bench.milliseconds(engine.ask, text) for text in run]
            forwards += [bench.milliseconds(encoder, **encode(text)) for text in run]
            if number % -(-len(runs) // bench.rounds) == 0:
                generations.append(
                    bench.milliseconds(writer.generate, **prompt(run[0]), **GENERATION)
                )
    forward = "one forward pass of the bare encoder in torch"
    return [
        Figure("One warm question", "ms", ours, "SmolLM2-135M, 32 tokens, beam 4", generations),
        Figure("One warm question", "ms", ours, forward, forwards),
        Figure("One warm question, 99th percentile", "ms", ours, forward, forwards, 99),
    ]


def cold(bench):
    model = bench.model("webqsp")
    ask = (*HOPTRAIL, "ask", bench.graph("freebase"), "--model", model)
    load = (sys.executable, "-c", LOAD_ENCODER, model / "backbone")
    bench.process(*ask, "who is this?")  # the first use of a model compiles it
    bench.process(*load)
    rounds = [
        (bench.process(*ask, text).seconds, bench.process(*load).seconds)
        for text in _texts(bench, "test")[: bench.rounds]
    ]
    ours, theirs = zip(*rounds, strict=True)
    return [Figure("A cold ask", "s", ours, "loading the bare encoder with transformers", theirs)]


def first(bench):
    """Each of our runs has an empty cache, so it imports the database and compiles the base."""
    database = bench.data / "northwind/northwind.sqlite"
    ask = (*HOPTRAIL, "ask", database, "How many products does each category have?")
    load = (sys.executable, "-c", LOAD_ENCODER, bench.model("webqsp") / "backbone")

    def turn():
        with tempfile.TemporaryDirectory(dir=bench.work) as cache:
            os.environ["HOPTRAIL_CACHE"] = cache
            return bench.process(*ask).seconds, bench.process(*load).seconds

    turn()  # for the download and the bytecode
    ours, theirs = zip(*(turn() for _ in range(bench.rounds)), strict=True)
    baseline = "loading the bare encoder with transformers"
    return [Figure("A first answer on Northwind", "s", ours, baseline, theirs)]


def batch(bench):
    """`ask --questions` calls `ask_all`. Each side has a process, so they share no cache."""
    os.environ["HOPTRAIL_WORKERS"] = "1"
    texts, ours, theirs = _texts(bench, "test"), [], []
    for _ in range(bench.rounds):
        with new_process() as together, new_process() as singly:
            sides, spent = [together, singly], Counter()
            for side in sides:
                side.submit(_start, bench).result()
            for run in batches(texts, BATCH):
                sides.reverse()  # the second to meet a question finds its facts in the CPU's cache
                for side in sides:
                    spent[side] += side.submit(_ask, bench, run, side is together).result()
        ours.append(1000 * len(texts) / spent[together])
        theirs.append(1000 * len(texts) / spent[singly])
    return [Figure("Questions a second in a batch, on one core", "/s", ours, "one by one", theirs)]


def _start(bench):
    _ENGINE.append(_warmed(bench, bench.graph("freebase")))


def _ask(bench, texts, together):
    (engine,), records = _ENGINE, [{"question": text} for text in texts]
    answers = (lambda: engine.ask_all(records)) if together else (lambda: map(engine.ask, texts))
    return bench.milliseconds(lambda: list(answers()))


def tenfold(bench):
    engines = [_warmed(bench, graph) for graph in (tenfold_graph(bench), bench.graph("freebase"))]
    large, small = [], []
    sides = list(zip(engines, (large, small), strict=True))
    for text in _texts(bench, "test"):
        sides.reverse()  # the second to meet a question finds its words in the caches they share
        for engine, times in sides:
            times.append(bench.milliseconds(engine.ask, text))
    return [Figure("Ten times the graph, one warm question", "ms", large, "the graph", small)]


def _texts(bench, split):
    return list(dict.fromkeys(record["question"] for record in bench.webqsp(split)))


def _warmed(bench, graph):
    engine = hoptrail.Engine(graph, bench.model("webqsp"), config=bench.config)
    tested = set(_texts(bench, "test"))
    for text in _texts(bench, "train")[:200]:
        if text not in tested:
            engine.ask(text)
    return engine
