"""Build the corpus on which the base model is trained.

    python benchmarks/base DATA WORK [--parts PART ...]

DATA holds `spider/train/`, `hetionet/`, `wikidata/` and `freebase/`. Each graph's questions go in
WORK/PART/GRAPH, and WORK/corpus.toml lists them for `hoptrail pretrain`. WORK/conversations.toml
lists them with their follow-up questions too. A graph that is finished is not made again, so a run
resumes; delete its folder, or only its turns.jsonl, to redo it. Every choice is seeded.
"""

import argparse
import importlib
import json
from pathlib import Path

from entries import write_corpus

# Each part's module. `shapes` reads the questions that `spider` wrote, and `turns` those of all.
PARTS = {
    "spider": "spider_databases",
    "shapes": "shapes",
    "chains": "chains",
    "wikidata": "wikidata",
    "freebase": "freebase",
    "turns": "turns",
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--parts", nargs="*", choices=PARTS, default=list(PARTS))
    options = parser.parse_args()

    data, work = options.data.resolve(), options.work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    for part in options.parts:
        importlib.import_module(PARTS[part]).build(data, work / part)
        write_corpus(work)
    print(json.dumps(write_corpus(work), indent=2))


if __name__ == "__main__":
    main()
