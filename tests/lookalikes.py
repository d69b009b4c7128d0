"""An invented graph with planted look-alike relations, and model-written questions about it.

`port_of_record` and `port_of_call` lead from ships to ports. Their questions differ, but only in
words that their names do not hold. `owner` and `keeper` are asked about in the very same words.
"""

import random

SHIPS = [a + b for a in ("Ar", "Bel", "Cor", "Dun", "Esk", "Fen", "Gal", "Hal", "Ith", "Jur")
         for b in ("vane", "mora", "dell", "wick", "tross", "nock", "rune", "lask")]  # fmt: skip
PORTS = ["Ashmere", "Brookfen", "Cragholt", "Dunwater", "Eldermoor", "Fernby", "Galeport"]
FIRMS = ["Quillix", "Rovanta", "Sundrel", "Tessock", "Umbrix", "Vantry"]
CARGOES = ["timber", "salt", "wool", "copper"]

LOOK_ALIKE, SAME_WORDS = {"port_of_record", "port_of_call"}, {"owner", "keeper"}
WORDINGS = {
    "port_of_record": [
        "Which port is {} registered at?",
        "What is the home port of {}?",
        "Which port issued the papers of {}?",
        "Which port is painted on the stern of {}?",
    ],
    "port_of_call": [
        "Which port does {} visit?",
        "What is the next port of {}?",
        "Which port is {} sailing to?",
        "Which port expects the arrival of {}?",
    ],
    "owner": ["Whose ship is {}?", "Who has {}?"],
    "keeper": ["Whose ship is {}?", "Who has {}?"],
    "cargo": ["What does {} carry?", "What is the cargo of {}?"],
}
# A judge never sees the wording that it sorts, so it needs others that are like it.
RELATED_WORDINGS = WORDINGS | {
    "port_of_record": [
        "Which port is {} registered at?",
        "In which port was {} registered?",
        "Which port issued the papers of {}?",
        "Which port is named in the papers of {}?",
    ],
    "port_of_call": [
        "Which port does {} visit?",
        "Which port will {} visit next?",
        "Which port is {} sailing to?",
        "To which port is {} sailing now?",
    ],
}


def facts():
    """By ship and relation, the one object. Look-alikes never agree."""
    rng, found = random.Random(0), {}
    for ship in SHIPS:
        found[ship, "port_of_record"], found[ship, "port_of_call"] = rng.sample(PORTS, 2)
        found[ship, "owner"], found[ship, "keeper"] = rng.sample(FIRMS, 2)
        found[ship, "cargo"] = rng.choice(CARGOES)
    return found


def write_graph(path):
    path.write_text("".join(f"{s}|{r}|{o}\n" for (s, r), o in facts().items()))
    return path


def questions(ships, relations=tuple(WORDINGS), wordings=WORDINGS):
    rng, known = random.Random(1), facts()
    return [
        {
            "id": f"{ship}/{relation}",
            "question": rng.choice(wordings[relation]).format(ship),
            "topics": [ship],
            "answers": [known[ship, relation]],
        }
        for number, ship in enumerate(ships)
        for relation in relations
        if relation not in SAME_WORDS or (relation == "owner") == (number % 2 == 0)
    ]


SEEN, UNSEEN = SHIPS[:30], SHIPS[30:]
