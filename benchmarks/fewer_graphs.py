"""Write a corpus that keeps only some of another's training graphs, and all its held-out ones.

python benchmarks/fewer_graphs.py WORK/corpus.toml COUNT > WORK/fewer.toml
"""

import json
import random
import sys
import tomllib
from pathlib import Path


def main(corpus, count):
    graphs = tomllib.loads(Path(corpus).read_text("utf-8"))["graphs"]
    trained = [graph for graph in graphs if not graph.get("held_out")]
    random.Random(0).shuffle(trained)  # so that a larger corpus holds each smaller one
    for graph in trained[: int(count)] + [graph for graph in graphs if graph.get("held_out")]:
        print("[[graphs]]", *(f"{key} = {json.dumps(v)}" for key, v in graph.items()), sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
