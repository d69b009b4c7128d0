"""A small invented family graph, and model-written questions about it."""

import json
import random

_FIRST = ["Ala", "Bri", "Cor", "Del", "Eni", "Fal", "Gor", "Hel", "Isa", "Jor", "Kel", "Lum"]
_LAST = ["vex", "mir", "dal", "nox", "tan", "rue"]
PEOPLE = [first + last for first in _FIRST for last in _LAST]
TOWNS = ["Ashmere", "Brookfen", "Cragholt", "Dunwick", "Eldermoor", "Fernby", "Galeport"]
FIRMS = ["Quillix", "Rovanta", "Sundrel", "Tessock", "Umbrix"]

WORDINGS = {
    ("born_in",): ["Where was {} born?", "What is the birthplace of {}?", "{} was born where?"],
    ("works_for",): ["Who employs {}?", "Which firm does {} work for?", "Name {}'s employer."],
    ("mother",): ["Who is the mother of {}?", "Who is {}'s mother?"],
    ("spouse",): ["Who is married to {}?", "Who is {}'s spouse?"],
    ("mother", "spouse"): [
        "Who is {}'s mother's spouse?",
        "Who is the spouse of the mother of {}?",
    ],
    ("spouse", "mother"): [
        "Who is {}'s spouse's mother?",
        "Who is the mother of the spouse of {}?",
    ],
    ("works_for", "based_in"): [
        "Where is {}'s employer based?",
        "In which town is the firm of {}?",
    ],
}


def facts():
    """By subject and relation, the one object."""
    rng = random.Random(0)
    found = {(firm, "based_in"): rng.choice(TOWNS) for firm in FIRMS}
    for i, person in enumerate(PEOPLE):
        found[person, "born_in"] = rng.choice(TOWNS)
        found[person, "works_for"] = rng.choice(FIRMS)
        found[person, "spouse"] = PEOPLE[i ^ 1]
        if i >= 8:
            found[person, "mother"] = PEOPLE[2 * rng.randrange(i // 2 - 1)]
    return found


def write_graph(path, without=()):
    lines = (f"{s}|{r}|{o}\n" for (s, r), o in facts().items() if (s, r) not in without)
    path.write_text("".join(lines))
    return path


def questions(people, count, seed=0):
    rng, known, records = random.Random(seed), facts(), []
    while len(records) < count:
        person, chain = rng.choice(people), rng.choice(list(WORDINGS))
        answer = person
        for relation in chain:
            answer = known.get((answer, relation))
        if answer:
            text = rng.choice(WORDINGS[chain]).format(person)
            record = {"id": f"q{len(records)}", "question": text, "answers": [answer]}
            records.append(record | {"topics": [person], "tags": ["/".join(chain)]})
    return records


def every_wording(people, each):
    """Return the same number of questions in each wording. A small random draw misses some."""
    by_wording = {}
    for record in questions(people, 2000, seed=3):
        wording = record["question"].replace(record["topics"][0], "{}")
        by_wording.setdefault(wording, {})[record["question"]] = record
    return [record for found in by_wording.values() for record in list(found.values())[:each]]


def with_queries(records):
    """Return the records, each with its gold query."""

    def query(record):
        path = "/".join(f"<urn:hoptrail:relation:{name}>" for name in record["tags"][0].split("/"))
        return f"SELECT ?x WHERE {{ <urn:hoptrail:node:{record['topics'][0]}> {path} ?x }}"

    return [record | {"sparql": query(record)} for record in records]


def write_questions(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


SEEN, UNSEEN = PEOPLE[:52], PEOPLE[52:]
