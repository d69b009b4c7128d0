import random
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import get_args

import pytest
from graph.imported import import_files

import hoptrail
from hoptrail.graph.terms import Hop, Node
from hoptrail.linking.linker import Linker
from hoptrail.plans.execution import execute
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.legal.requests import Requests
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.plans.steps import Follow, Keep, Start, Step, Stop
from hoptrail.policy.encoder.featurizer import cued_kinds

FILMS = """\
Heat|directed_by|Mann
Heat|starring|Pacino
Heat|starring|Kilmer
Thief|directed_by|Mann
Serpico|starring|Pacino
Mann|directed|Heat
Mann|directed|Thief
"""


@pytest.fixture(scope="module")
def films(tmp_path_factory):
    return import_files(tmp_path_factory.mktemp("films"), {"films.txt": FILMS})


def space_of(graph, text, exclusion_mode="never", topics=(), gold=()):
    return PlanSpace(Grammar(graph), text, Linker(graph).link(text, topics), exclusion_mode, gold)


def take(space, *steps):
    state = space.root
    for step in steps:
        legal_steps = space.legal_steps(state)
        choice = space.position(legal_steps, step)
        assert choice is not None, f"{step} is not legal"
        state = space.advance(state, legal_steps[choice], choice)
    return state


def ids(graph, state):
    return {term.id for term in graph.members(state.sets[-1], 99).items}


def test_a_relation_of_similar_nodes_is_legal_where_it_leads_nowhere(films):
    space = space_of(films, "who stars in Thief?")
    assert take(space, Start((Node("Thief"),)), Follow(Hop("starring")), Stop()).is_empty


def test_a_relation_that_similar_nodes_never_have_is_not(films):
    space = space_of(films, "who stars in Pacino?")
    legal_steps = space.legal_steps(take(space, Start((Node("Pacino"),))))
    assert space.position(legal_steps, Follow(Hop("starring"))) is None


def test_a_mentioned_condition_is_legal_where_nothing_meets_it(films):
    space = space_of(films, "films by Mann with Serpico star Kilmer")
    steps = Start((Node("Serpico"),)), Keep((Hop("starring"),), "=", (Node("Kilmer"),)), Stop()
    assert take(space, *steps).is_empty


def test_a_relation_stored_both_ways_is_offered_once(films):
    assert films.schema.relations["directed"].inverse == "directed_by"
    space = space_of(films, "what did Mann direct?")
    legal_steps = space.legal_steps(take(space, Start((Node("Mann"),))))
    assert [o.step.hop for o in legal_steps if isinstance(o.step, Follow)] == [Hop("directed")]


@pytest.mark.parametrize(
    ("exclusion_mode", "two_hops", "three_hops"),
    [
        ("never", {"Heat", "Serpico"}, {"Mann"}),
        ("back", {"Serpico"}, set()),
        ("start", {"Serpico"}, set()),
        ("answer", {"Serpico"}, {"Mann"}),
    ],
)
def test_an_exclusion_mode_is_written_into_the_plan(films, exclusion_mode, two_hops, three_hops):
    space = space_of(films, "films that share actors with Heat", exclusion_mode)
    out = Start((Node("Heat"),)), Follow(Hop("starring")), Follow(Hop("starring", "backward"))
    for steps, expected in ((out, two_hops), ((*out, Follow(Hop("directed_by"))), three_hops)):
        state = take(space, *steps, Stop())
        assert ids(films, state) == expected
        assert execute(films, state.plan) == state.result


def test_a_gold_step_is_always_legal(films):
    gold = Start((Node("Serpico"),)), Keep((Hop("starring"),), "=", (Node("Pacino"),)), Stop()
    assert ids(films, take(space_of(films, "which film?", gold=gold), *gold)) == {"Serpico"}


def test_a_name_is_found_by_the_mediator_that_it_shares_with_the_topic(tmp_path):
    namesakes = "".join(f':a{n} rdfs:label "Andy {n}x" ; :knows :a0, :a1, :a2 .' for n in range(50))
    turtle = f"""
        @prefix : <http://example.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
        :film rdfs:label "Toy Story" ; :cast [ :role :andy ; :actor :morris ] .
        :andy rdfs:label "Andy Davis" . :morris rdfs:label "John Morris" . {namesakes}"""
    graph = import_files(tmp_path, {"cast.ttl": turtle})
    mentions = Linker(graph).link("who played andy in toy story?", ["Toy Story"])
    assert ("andy", (Node("http://example.org/andy"),)) in [(m.text, m.terms) for m in mentions]


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        ("who earns no more than 50?", {"<="}),
        ("who is 49 or older and hired later than May?", {">"}),
        ("How many weigh at least 3?", {"count", ">="}),
        ("Is it above sea level?", {"exists", ">", "up"}),
        ("Who is anywhere beneath Ann?", {"follow repeat", "down"}),
        ("what is the phone number of Ann?", set()),
    ],
)
def test_cues_take_the_longest_wording(text, kinds):
    assert cued_kinds(Requests.of(text, [], tables=False)) == kinds


def test_random_walks_of_legal_steps_meet_every_kind_and_run_as_their_plans_do():
    graph = hoptrail.open_graph(Path(__file__).parents[2] / "data/company/graph.ttl")
    text = "second of 3 engineers in Team Lynx above 500 in March 2015"
    space = space_of(graph, f"{text} or not containing 'ab': sorted details of the most", "back")
    rng, offered = random.Random(0), set()
    for _ in range(200):
        state = space.root
        while not state.finished:
            legal_steps = space.legal_steps(state)
            offered.update(type(legal.step) for legal in legal_steps)
            kind = rng.choice(sorted({legal.step.kind for legal in legal_steps}))
            of_kind = [legal for legal in legal_steps if legal.step.kind == kind]
            state = space.advance(state, rng.choice(of_kind), 0)
        assert execute(graph, state.plan) == state.result
    assert offered == set(get_args(Step))


@pytest.mark.parametrize(
    ("marks", "expected"),
    [
        ({}, {"forward", "backward", "both", "forward+", "backward+"}),
        ({"symmetric": True}, {"both"}),
        ({"hierarchy": True}, {"forward", "backward", "forward+", "backward+"}),
    ],
)
def test_a_tree_may_be_symmetric_until_a_description_says_otherwise(tmp_path, marks, expected):
    path = tmp_path / "tree.txt"
    path.write_text("".join(f"n{i}|link|n{i // 2}\n" for i in range(2, 32)))
    graph = hoptrail.open_graph(path, {"relations": {"link": marks}})
    grammar = Grammar(graph)
    hops = grammar.available(graph.select([Node("n4")]), None).hops
    assert {hop.direction + "+" * hop.repeat for hop in hops} == expected
    assert (grammar.is_upward(Hop("link")), grammar.is_upward(Hop("link", "backward"))) == (
        True,
        False,
    )


def test_a_dangling_key_takes_no_side_path_away(tmp_path):
    def paths(name, more_rows):
        with closing(sqlite3.connect(tmp_path / name)) as database:
            database.executescript(f"""
                CREATE TABLE City (id INTEGER PRIMARY KEY, name);
                CREATE TABLE Firm (id INTEGER PRIMARY KEY, name, city REFERENCES City);
                CREATE TABLE Clerk (id INTEGER PRIMARY KEY, name, firm REFERENCES Firm);
                INSERT INTO City VALUES (1, 'Oslo'), (2, 'Lima');
                INSERT INTO Firm VALUES (1, 'Acme', 1), (2, 'Bolt', 2);
                INSERT INTO Clerk VALUES (1, 'Ann', 1), (2, 'Bo', 2), (3, 'Cy', 1){more_rows};
            """)
        graph = hoptrail.open_graph(tmp_path / name)
        return Grammar(graph)._inward_of(Hop("Clerk.firm", "backward"))[1]

    assert paths("dangling.db", ", (4, 'Di', 9)") == paths("whole.db", "") != []
