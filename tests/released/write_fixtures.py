"""Write the stored things in `fixtures/`, and what the release answered with them.

This ran on commit a6e2448, and no other code may run it. README.md gives the command.
"""

import csv
import json
import os
import re
import shutil
import sys
import tarfile
from pathlib import Path
from urllib.parse import quote

import family
import lookalikes
import torch
import transformers
from released.stored import FIXTURES, NAMED_GRAPH, Oxigraph, links, survey_name, write_record
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

import hoptrail

COMPANY = Path(__file__).parents[1] / "data/company"
SPECIAL = {"pad_token": "[PAD]", "unk_token": "[UNK]", "cls_token": "[CLS]", "sep_token": "[SEP]"}
TINY = {"tuned_layers": 1, "synthetic": 0, "backbone_rate": 0.002, "head_rate": 0.004}
SHOP_WORDINGS = {
    "town": ["Which town is {} in?", "What is the town of {}?"],
    "postcode": ["What is the postcode of {}?", "Which zip code does {} have?"],
    "boss": ["Who is the boss of {}?", "Who does {} report to?"],
    "maker": ["Who is {} made by?", "Which supplier makes {}?"],
    "maker's town": ["In which town is the maker of {}?", "Where is {} made?"],
    "price": ["What is the price of {}?", "How much does {} cost?"],
    "bought": ["Which products did {} order?", "What has {} bought?"],
    "orders": ["How many orders did {} place?", "Count the orders of {}."],
}
# The property path of each kind's gold query.
SHOP_PATHS = {
    "town": "r:city",
    "postcode": "r:postal_code",
    "boss": "r:manager_id",
    "maker": "r:supplier_id",
    "maker's town": "r:supplier_id/r:city",
    "price": "r:price",
    "bought": "^r:customer_id/^r:order_id/r:product_id",
    "orders": "^r:customer_id",
}


def pack(name, *paths):
    """Archive some paths. A model's largest weight is nearly all zeros, which this takes out."""

    def anonymous(member):
        return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)

    with tarfile.open(FIXTURES / f"{name}.tar.xz", "w:xz", preset=9) as archive:
        for path in paths:
            archive.add(path, filter=anonymous)


def read_lines(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


def write_backbone(folder, texts, width, causal=False):
    """Save a network with random weights, whose vocabulary is the words of some texts."""
    words = sorted(set(re.findall(r"[a-z]+", " ".join(texts).lower())))
    letters = "abcdefghijklmnopqrstuvwxyz0123456789"
    pieces = [*SPECIAL.values(), *"?.,;:'-", *letters, *(f"##{c}" for c in letters), *words]
    vocabulary = {piece: number for number, piece in enumerate(dict.fromkeys(pieces))}
    tokenizer = Tokenizer(models.WordPiece(vocabulary, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **SPECIAL).save_pretrained(
        folder
    )
    sizes = {"vocab_size": len(vocabulary), "hidden_size": width, "intermediate_size": 2 * width}
    sizes |= {"num_hidden_layers": 2, "num_attention_heads": 2}
    torch.manual_seed(0)
    if causal:
        network = transformers.LlamaForCausalLM(
            transformers.LlamaConfig(**sizes, initializer_range=0.2)
        )
    else:
        network = transformers.BertModel(
            transformers.BertConfig(**sizes, max_position_embeddings=128)
        )
        network.embeddings.word_embeddings.weight.data *= 4  # so that words outweigh positions
    network.save_pretrained(folder)
    return folder


def engines(graph, model):
    """Return the model on torch, and on ONNX Runtime."""
    os.environ["HOPTRAIL_RUNTIME"] = "torch"
    on_torch = hoptrail.Engine(graph, model)
    del os.environ["HOPTRAIL_RUNTIME"]
    return on_torch, hoptrail.Engine(graph, model)


def clear_answers(graph, model, texts):
    """Return torch's answers, less the close calls that another processor could reverse."""
    on_torch, on_onnx = engines(graph, model)
    kept = []
    for text in dict.fromkeys(texts):
        answer, other = on_torch.ask(text), on_onnx.ask(text)
        rival = max((x.confidence for x in answer.alternatives), default=0)
        agreed = (answer.status, answer.sparql) == (other.status, other.sparql)
        if agreed and rival <= 0.6 * answer.confidence and abs(answer.confidence - 0.5) > 0.06:
            kept.append(answer.to_json())
    print(model, "has", len(kept), "clear answers of", len(texts))
    return kept


def scores(graph, model, questions):
    found = [e.evaluate(questions, analyse=False)["f1"] for e in engines(graph, model)]
    print(model, "scores", found)
    return dict(zip(("torch", "onnx"), found, strict=True))


def correct(graph, model, file, picked, given):
    """Save the readings of some questions, and the answers of others. Returns the calls made."""
    engine = hoptrail.Engine(graph, model)
    calls = [{"question": text, "sparql": engine.ask(text).sparql} for text in picked] + given
    for call in calls:
        engine.correct(file=file, **call)
    return calls


def write_company():
    """A graph and a calibrated model whose questions have every kind of step."""
    shutil.copy(COMPANY / "graph.ttl", "company.ttl")
    graph = hoptrail.import_graph("company.ttl", "graph")
    train, test = read_lines(COMPANY / "train.jsonl"), read_lines(COMPANY / "test.jsonl")
    texts = [record["question"] for record in train]
    texts.append(re.sub("([A-Z])", r" \1", Path("company.ttl").read_text(encoding="utf-8")))
    backbone = write_backbone("company-backbone", texts, 32)
    config = TINY | {"rounds": 3, "training_beam": 3}
    hoptrail.train(graph, train, "model", backbone=backbone, config=config)
    by_tag = {}
    for record in train:
        by_tag.setdefault(record["tags"][0], []).append(record)
    own = [record for records in by_tag.values() for record in records[:8]]
    family.write_questions(Path("questions.jsonl"), own)
    asked = [records[i]["question"] for records in by_tag.values() for i in range(3)]
    asked += [record["question"] for record in test[::16]]
    asked += ["Who is Ivrin Thistlethorn's dentist?", "Who is Zzyzx?"]
    answers = clear_answers(graph, "model", asked)
    picked = [a["question"] for a in answers if a["status"] == "answered"][:3]
    given = [
        {"question": "Where does Team Heron sit?", "answers": ["Basalt Department"]},
        {"question": "Who is the pet of Team Heron?", "answers": [], "topics": ["Team Heron"]},
    ]
    calls = correct(graph, "model", "corrections.jsonl", picked, given)
    pack("graph", "company.ttl", "graph")
    pack("model", "model", "questions.jsonl", "corrections.jsonl")
    f1 = scores(graph, "model", own)
    write_record("company", {"f1": f1, "corrections": calls, "answers": answers})


def write_survey():
    """The survey of the company on Oxigraph. It needs `write_company`'s files."""
    with Oxigraph(Path("oxigraph")) as server:
        server.load(Path("company.ttl"), NAMED_GRAPH)
        url = server.url_of(NAMED_GRAPH)
        graph = hoptrail.open_graph(url)
        folder = Path(hoptrail.cache(server.url)[0]["folder"])
        assert folder.name == survey_name(server.url)
        asked = [record["question"] for record in read_lines("questions.jsonl")[::12]]
        found = {"links": links(graph), "answers": clear_answers(graph, "model", asked)}
    pack("survey", shutil.copytree(folder, "survey"))
    write_record("survey", found)


def interrupted_run(name, graph, questions, stage, **options):
    """Stop a run at a stage, keep its state, and record how the release then finished it."""

    def interrupt(progress):
        if progress.stage == stage:
            raise KeyboardInterrupt

    try:
        hoptrail.train(graph, questions, name, on_progress=interrupt, **options)
    except KeyboardInterrupt:
        saved = json.loads(Path(f"{name}.training/state.json").read_bytes())["run"]
    family.write_questions(Path(f"{name}.jsonl"), questions)
    pack(name, graph, f"{name}.jsonl", options["backbone"], f"{name}.training")
    report = hoptrail.train(graph, questions, name, **options)
    print(name, report.stages, report.history, saved["notes"].get("verdicts"))
    finished = saved["standings"].get("model", {}).get("history", [])
    record = {"graph": str(graph), "options": options, "finished_stages": saved["stages"]}
    write_record(name, record | {"finished_rounds": finished, "history": report.history})


def write_runs():
    """A run stopped in its third round of three, and a DR² run stopped after its diagnosis."""
    graph, questions = family.write_graph(Path("family.txt")), family.questions(family.SEEN, 50)
    texts = [record["question"] for record in questions] + [graph.read_text()]
    options = {"backbone": write_backbone("backbone", texts, 16), "seed": 3}
    config = TINY | {"rounds": 3, "patience": 3, "fewest_updates": 20}
    interrupted_run("run", graph, questions, "round 3, learning", config=config, **options)

    graph, questions = lookalikes.write_graph(Path("ships.txt")), lookalikes.SEEN[:12]
    questions = lookalikes.questions(questions)
    texts = [record["question"] for record in questions] + [graph.read_text()]
    options = {"backbone": write_backbone("ships-backbone", texts, 16), "method": "dr2"}
    config = TINY | {"rounds": 1, "fewest_updates": 12, "dr2": {"threshold": 0.5}}
    interrupted_run("dr2-run", graph, questions, "learning preferences", config=config, **options)


def write_causal():
    """A language model, with its adapters."""
    graph, questions = family.write_graph(Path("family.txt")), family.questions(family.SEEN, 120)
    texts = [record["question"] for record in questions] + [graph.read_text(), "backwards"]
    backbone = write_backbone("causal-backbone", texts, 32, causal=True)
    config = {"rounds": 1, "scout": False, "synthetic": 0, "lora_rank": 4, "epochs": 6}
    config |= {"backbone_rate": 0.005, "exclusion": "back", "guided_width": 0, "batch_size": 8}
    queried = family.with_queries(questions)
    hoptrail.train(graph, queried, "causal-model", backbone=backbone, config=config)
    own = family.write_questions(Path("causal.jsonl"), questions[:24])
    pack("causal-model", graph, own, "causal-model", backbone)
    answers = clear_answers(graph, "causal-model", [r["question"] for r in questions[:12]])
    write_record("causal", {"f1": scores(graph, "causal-model", own), "answers": answers})


def shop_query(graph, kind, name):
    """Return a question's gold query. So small a graph has many plans that fit by luck."""
    node = quote(hoptrail.link(graph, name)[0]["matches"][0]["id"], safe="")
    wanted = "(COUNT(DISTINCT ?x) AS ?n)" if kind == "orders" else "DISTINCT ?x"
    pattern = f"<urn:hoptrail:node:{node}> {SHOP_PATHS[kind]} ?x"
    return f"PREFIX r: <urn:hoptrail:relation:> SELECT {wanted} WHERE {{ {pattern} }}"


def shop_questions(graph):
    """Model-written questions about the shop, answered from its tables without hoptrail."""

    def table(name):
        with Path(f"shop/{name}.csv").open(encoding="utf-8") as file:
            return list(csv.DictReader(file))

    def by_key(name):
        return {row[f"{name}_id"]: row for row in table(f"{name}s")}

    employees, suppliers, products = map(by_key, ("employee", "supplier", "product"))
    facts = []
    for row in table("customers"):
        name = f"{row['first_name']} {row['last_name']}"
        orders = [x["order_id"] for x in table("orders") if x["customer_id"] == row["customer_id"]]
        lines = [x for x in table("order_products") if x["order_id"] in orders]
        facts += [("town", name, [row["city"]]), ("postcode", name, [row["postal_code"]])]
        facts += [("bought", name, [products[x["product_id"]]["name"] for x in lines])]
        facts += [("orders", name, [len(orders)])]
    for row in suppliers.values():
        name = row["name"]
        facts += [("town", name, [row["city"]]), ("postcode", name, [row["postal_code"]])]
    for row in employees.values():
        facts += [("town", row["name"], [row["city"]])]
        if row["manager_id"]:
            facts += [("boss", row["name"], [employees[row["manager_id"]]["name"]])]
    for row in products.values():
        name, maker = row["name"], suppliers[row["supplier_id"]]
        facts += [("maker", name, [maker["name"]]), ("maker's town", name, [maker["city"]])]
        facts += [("price", name, [row["price"]])]
    return [
        {"question": text.format(name), "answers": answers, "sparql": shop_query(graph, kind, name)}
        for kind, name, answers in facts
        for text in SHOP_WORDINGS[kind]
    ]


def write_shop():
    """What the release made of a folder of related tables."""
    shutil.copytree(FIXTURES / "shop", "shop")
    description = Path(shutil.copy(FIXTURES / "shop.toml", "shop.toml"))
    graph = hoptrail.import_graph("shop", "shop-graph", description)
    questions = shop_questions(graph)
    texts = [record["question"] for record in questions]
    texts += [path.read_text() for path in (description, *sorted(Path("shop").iterdir()))]
    backbone = write_backbone("shop-backbone", texts, 16)
    config = TINY | {"rounds": 2, "guided_width": 0, "exclusion": "never"}
    hoptrail.train(graph, questions, "shop-model", backbone=backbone, config=config)
    plain = [{key: record[key] for key in ("question", "answers")} for record in questions]
    own = family.write_questions(Path("shop-questions.jsonl"), plain)
    picked = ["Which products did Ada Brill order?", "Who is Comet Lamp made by?"]
    picked += ["What is the postcode of Dario Ember?", "In which town is the maker of Echo Bell?"]
    given = [
        {"question": "Who is over Ulric Fenn?", "answers": [{"id": "employee:5"}]},
        {
            "question": "Who is the boss of this person?",
            "topics": [{"id": "employee:3"}],
            "answers": [{"id": "employee:2"}],
        },
    ]
    calls = correct(graph, "shop-model", "shop-corrections.jsonl", picked, given)
    pack("shop", "shop-graph", "shop-model", own, "shop-corrections.jsonl")
    record = {"f1": scores(graph, "shop-model", own), "corrections": calls}
    record["corrections_f1"] = scores(graph, "shop-model", "shop-corrections.jsonl")
    asked = [record["question"] for record in questions[::5]]
    write_record("shop", record | {"answers": clear_answers(graph, "shop-model", asked)})


PARTS = {
    "company": write_company,
    "survey": write_survey,
    "runs": write_runs,
    "causal": write_causal,
    "shop": write_shop,
}

if __name__ == "__main__":
    scratch, *parts = sys.argv[1:]
    Path(scratch).mkdir(parents=True, exist_ok=True)
    os.chdir(scratch)
    os.environ["HOPTRAIL_CACHE"] = str(Path("cache").resolve())
    for part in parts or PARTS:
        PARTS[part]()
