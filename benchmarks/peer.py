"""hoptrail beside a language model that writes SQL, on a fixed sample of Spider's dev questions.

    python benchmarks/peer.py DATA [--model NAME] [--sample N] [--only hoptrail|model]

Neither has seen the databases. The model is shown a database's CREATE statements, and writes
greedily. It reads them once for each database, and that time is not counted; nor is hoptrail's
import. Times are CPU seconds on one thread.
"""

import argparse
import json
import logging
import random
import re
import sqlite3
import time
from contextlib import closing
from itertools import groupby
from pathlib import Path
from statistics import fmean, median

import torch
import transformers
from unseen import is_right

import hoptrail
from hoptrail.plans.queries.sql.running import Database
from hoptrail.questions.files import read_questions
from hoptrail.questions.rows import same_rows

INSTRUCTION = "Write one SQLite query that answers the question. Select only what it asks for."
OPENING = "```sql\nSELECT"  # the reply is begun for the model, so that it writes nothing else
LONGEST = 160  # tokens


def sample(data, size):
    """Return some questions with their databases, those of one database together."""
    every = [
        (path.parent / f"{path.parent.name}.sqlite", question)
        for path in sorted(data.glob("spider/dev/*/questions.jsonl"))
        for question in read_questions(path)
    ]
    return sorted(random.Random(0).sample(every, size), key=lambda pair: pair[0])


def our_answers(database, questions):
    """Yield whether each of hoptrail's answers is right, and its seconds."""
    engine = hoptrail.Engine(database)
    engine.ask("what is there?")
    for question in questions:
        began = time.process_time()
        answer = engine.ask(question.text)
        seconds = time.process_time() - began
        yield is_right(answer, question), seconds


class SqlWriter:
    """A causal language model that is prompted for SQL."""

    def __init__(self, name):
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        self.network = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)

    def _prompt(self, schema, text):
        chat = [{"role": "user", "content": f"{INSTRUCTION}\n\n{schema}\n\nQuestion: {text}"}]
        chat.append({"role": "assistant", "content": OPENING})
        return self.tokenizer.apply_chat_template(
            chat, continue_final_message=True, return_dict=True, return_tensors="pt"
        )

    @torch.inference_mode()
    def answers(self, database, questions):
        """Yield whether each query gives the gold rows, and the seconds of writing it."""
        with closing(sqlite3.connect(f"{database.resolve().as_uri()}?mode=ro", uri=True)) as opened:
            tables = opened.execute("SELECT sql FROM sqlite_master WHERE type = 'table'")
            schema = "\n".join(" ".join(statement.split()) for (statement,) in tables)
        first, second = (self._prompt(schema, text).input_ids[0] for text in "ab")
        shared = int((first != second).int().argmax())
        cache = self.network(first[None, :shared], logits_to_keep=1).past_key_values
        for question in questions:
            prompt, began = self._prompt(schema, question.text), time.process_time()
            written = self.network.generate(
                **prompt,
                past_key_values=cache,
                max_new_tokens=LONGEST,
                do_sample=False,
                stop_strings=[";", "```"],
                tokenizer=self.tokenizer,
            )
            seconds = time.process_time() - began
            cache.crop(shared - cache.get_seq_length())
            reply = self.tokenizer.decode(
                written[0, prompt.input_ids.shape[1] :], skip_special_tokens=True
            )
            sql = "SELECT" + re.split(";|```", reply)[0]
            try:
                right = same_rows(Database(database, "sqlite").run(sql).rows, question)
            except hoptrail.HoptrailError:
                right = False
            print(json.dumps({"question": question.text, "sql": sql, "right": right}), flush=True)
            yield right, seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-1.7B-Instruct")
    parser.add_argument("--sample", type=int, default=100)
    parser.add_argument("--only", choices=["hoptrail", "model"])
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    torch.set_num_threads(1)
    asked = sample(options.data, options.sample)
    for side in [options.only] if options.only else ["hoptrail", "model"]:
        answers = our_answers if side == "hoptrail" else SqlWriter(options.model).answers
        outcomes = [
            outcome
            for database, own in groupby(asked, key=lambda pair: pair[0])
            for outcome in answers(database, [question for _, question in own])
        ]
        right, seconds = zip(*outcomes, strict=True)
        scores = {"execution_accuracy": 100 * fmean(right), "median_seconds": median(seconds)}
        print(side, json.dumps(scores | {"mean_seconds": fmean(seconds)}), flush=True)


if __name__ == "__main__":
    main()
