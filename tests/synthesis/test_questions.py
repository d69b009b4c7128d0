import math
import random
import sqlite3
import typing
from contextlib import closing
from itertools import islice
from pathlib import Path
from types import SimpleNamespace

import family
import pytest

import hoptrail
from hoptrail.answering.answerer import Answerer
from hoptrail.evaluation.target import Target
from hoptrail.graph.terms import Node
from hoptrail.model.usage import named_terms
from hoptrail.plans.execution import execute
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.legal.states import LegalStep
from hoptrail.plans.steps import During, Everything, Follow, Start, Step, Stop
from hoptrail.plans.tables.rows import rows_of
from hoptrail.policy.loading import untrained_policy
from hoptrail.questions.record import SYNTHETIC, TABLE, Question
from hoptrail.synthesis.paraphrases import paraphrase
from hoptrail.synthesis.sampling.plans import PlanSampler
from hoptrail.synthesis.starters import starter_questions
from hoptrail.synthesis.suitability import is_askable
from hoptrail.synthesis.synthesiser import SyntheticQuestion
from hoptrail.synthesis.wording.lexicon.frames import frames_of, split_name
from hoptrail.synthesis.wording.syntax import clause
from hoptrail.training.data.generated import QuestionGenerator
from hoptrail.training.settings import Settings

COMPANY = Path(__file__).parents[1] / "data/company/graph.ttl"


@pytest.fixture(scope="module")
def policy():
    return untrained_policy(Settings().model_dump(), "cpu")


def generator_on(graph, policy):
    return QuestionGenerator(
        Answerer(graph, policy, "back", Settings().search), Settings(), 500, True
    )


@pytest.fixture(scope="module")
def generator(policy):
    return generator_on(hoptrail.open_graph(COMPANY), policy)


@pytest.fixture(scope="module")
def generated(generator):
    return generator.generate(1, "seed", False, math.inf)


def test_the_plans_cover_every_relation_and_kind_of_step(generator, generated):
    grammar, schema = generator.answerer.grammar, generator.answerer.graph.schema
    steps = " | ".join({step.structure(grammar.canonical) for x in generated for step in x.gold})
    drawn = {type(step) for x in generated for step in x.gold}
    assert drawn | {During, Everything} == set(typing.get_args(Step))  # both are tested below
    asked = [r.id for r in schema.relations.values() if is_askable(r)]
    assert [id for id in asked if id not in steps and id not in schema.subclass_relations] == []
    kinds = ["start type", "+", " = ", " < ", " > ", "has not", "is a", "top value", "top count"]
    assert [kind for kind in [*kinds, "count", "exists", "average"] if kind not in steps] == []


@pytest.fixture(scope="module")
def on_database(policy, tmp_path_factory):
    rng, path = random.Random(0), tmp_path_factory.mktemp("library") / "library.sqlite"
    names = [f"{a} {b}" for a in ("Ann", "Bo", "Cy", "Dara") for b in ("Lund", "Marsh", "Okoro")]
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(
            "CREATE TABLE reader (id INTEGER PRIMARY KEY, name TEXT, city TEXT, age INTEGER);"
            "CREATE TABLE loan (id INTEGER PRIMARY KEY, reader INTEGER REFERENCES reader,"
            " branch TEXT, due_date DATE, fee REAL, days INTEGER)"
        )
        for number, name in enumerate(names):
            row = number, name, rng.choice(("Leeds", "Perth", "Quito")), rng.randint(18, 80)
            database.execute("INSERT INTO reader VALUES (?, ?, ?, ?)", row)
        for number in range(100, 180):
            day = f"{rng.randint(2021, 2023)}-{rng.randint(1, 12):02}-14"
            branch, fee = rng.choice(("Harbour", "Old Town", "Hillside")), rng.randint(5, 90) / 2
            row = number, rng.randrange(10), branch, day, fee, rng.randint(1, 60)
            database.execute("INSERT INTO loan VALUES (?, ?, ?, ?, ?, ?)", row)
    generator = generator_on(hoptrail.open_graph(path), policy)
    return generator, generator.generate(1.6, "seed", False, math.inf)


def test_a_database_gets_tables_of_every_kind(on_database):
    generator, made = on_database
    canonical = generator.answerer.grammar.canonical
    steps = " | ".join({step.structure(canonical) for x in made for step in x.gold})
    kinds = ["everything", "group by", "group year", "sort up", "sort down", "or keep", "all but"]
    kinds += ["and (", "contains", "starts with", "month", "product", "difference", "percentage"]
    assert [kind for kind in kinds if kind not in steps] == []
    assert 0.4 < sum(x.question.rows is not None for x in made) / len(made) < 0.6
    assert any(x.question.today for x in made)


def test_a_graph_of_links_gets_few_tables(tmp_path):
    rows = (f"{who}|{relation}|{what}" for (who, relation), what in family.facts().items())
    (tmp_path / "family.txt").write_text("\n".join(rows))
    sampler = PlanSampler(Grammar(hoptrail.open_graph(tmp_path / "family.txt")), "back")
    drawn = [sampler.sample(random.Random(seed)).state for seed in range(200)]
    assert sum(state.result.is_table for state in drawn) < 0.06 * len(drawn)


def test_nearly_every_plan_is_offered_for_its_question(on_database):
    generator, made = on_database

    def is_offered(item):
        space = generator.answerer.space(item.question)
        state = space.root
        for step in item.gold:
            legal = space.legal_steps(state)
            if (position := space.position(legal, step)) is None:
                return False
            state = space.advance(state, legal[position], position)
        return True

    assert sum(map(is_offered, made[:200])) >= 192


def test_a_pool_holds_only_whole_tables(on_database):
    generator, made = on_database
    graph = generator.answerer.graph

    def is_cut(item):
        listed = rows_of(graph, item.gold, execute(graph, item.gold), 1000).rows
        return item.question.rows is not None and len(item.question.rows) < len(listed)

    pool = generator.pool("held out", 100, math.inf)
    assert any(map(is_cut, made)) and len(pool) > 70 and not any(map(is_cut, pool))


def test_a_start_and_an_end_date_give_plans_with_a_period(tmp_path):
    facts = {"works for": "Acme", "start date": "199{}-01-01", "end date": "200{}-01-01"}
    rows = [f"Ann {i}|{name}|{value.format(i)}" for i in range(9) for name, value in facts.items()]
    (tmp_path / "staff.txt").write_text("\n".join(rows))
    sampler = PlanSampler(Grammar(hoptrail.open_graph(tmp_path / "staff.txt")), "back")
    states = filter(None, (sampler.sample(random.Random(seed), True) for seed in range(500)))
    periods = [step for x in states for step in x.state.plan if isinstance(step, During)]
    assert {(p.begin.relation, p.end.relation) for p in periods} == {("start date", "end date")}


def test_a_question_holds_its_names_and_has_its_plans_answers(generator, generated):
    graph = generator.answerer.graph
    for item in generated:
        result, text = execute(graph, item.gold), item.question.text
        if item.question.rows is None:
            assert len(item.question.answers) == (result.members.size if result.members else 1)
        else:
            assert len(item.question.rows) == len(rows_of(graph, item.gold, result, 60).rows)
        names = (graph.name(t) for t in named_terms(item.gold) if t not in graph.schema.types)
        assert text.isprintable() and all(name.lower() in text.lower() for name in names), text


def test_a_seed_gives_the_same_questions_however_many_are_made(generator, generated):
    assert generator.generate(0.1, "seed", False, math.inf) == generated[:50]
    assert len({item.question.text for item in generated}) > 0.95 * len(generated)


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("owned by", "does X own"),
        ("supplies", "are supplied by X"),
        ("reports to", "report to X"),
        ("has colour", "is X"),
        ("zxq", "zxq"),
    ],
)
def test_a_relation_is_worded_by_its_grammar(words, said):
    rng = random.Random(0)
    forms = [f._replace(forward=way) for f in frames_of(words) for way in (True, False)]
    clauses = (text for form in forms for _ in range(40) for text in clause(form, "X", True, rng))
    assert any(said in " ".join(text.split()) for text in clauses)


@pytest.mark.parametrize(
    ("id", "words", "own"),
    [
        ("shop.order_line.unit_price", "shop order line unit price", "unit price"),
        ("Invoice.BillingPostalCode", "billing postal code", "billing postal code"),
        ("Invoice.InvoiceDate", "invoice date", "invoice date"),
        ("Staff.dob", "date of birth", "date of birth"),
    ],
)
def test_only_the_words_of_a_dotted_ids_prefix_are_dropped(id, words, own):
    assert split_name(SimpleNamespace(id=id, words=words)).words == own


def test_odd_names_and_relations_stay_text(policy, tmp_path):
    rows = [
        f"n{{{i}}} 's|{relation}|%s {i % 3}" for i in range(9) for relation in ("?", "部分", "a")
    ]
    (tmp_path / "odd.txt").write_text("\n".join(rows), "utf-8")
    made = generator_on(hoptrail.open_graph(tmp_path / "odd.txt"), policy).generate(
        0.1, "s", False, 60
    )
    assert len(made) > 40
    assert all(
        topic.lower() in x.question.text.lower() for x in made for topic in x.question.topics
    )


def test_a_graph_without_names_is_refused(tmp_path):
    (tmp_path / "blank.nt").write_text("_:a <urn:x:p> _:b .\n")
    with pytest.raises(hoptrail.InputError, match="no question could be made"):
        hoptrail.train(tmp_path / "blank.nt", out=tmp_path / "model")


def test_paraphrases_that_drift_or_lose_a_name_are_dropped(engine):
    person, answerer = family.UNSEEN[3], engine._answerer
    question = Question("q", f"where was {person} born", (family.facts()[person, "born_in"],))
    space = answerer.space(question)
    state = space.advance(space.root, space.legal_steps(space.root)[0], 0)
    born = next(o.step for o in space.legal_steps(state) if "born_in" in str(o.step))
    assert isinstance(born, Follow)
    written = [f"Name the birthplace of {person}.", "Where was she born?", f"Who employs {person}?"]

    class Writer:
        def write(self, commissions):
            assert commissions[0].names == (person,)
            return [*written, question.text, None]

    made = [SyntheticQuestion(question, (*state.plan, born, Stop()))] * 5
    kept = paraphrase(answerer, Writer(), made, "seed", math.inf)
    assert [item.question.text for item in kept] == written[:1]


def test_a_synthetic_set_that_was_cut_is_judged_by_its_plan(on_database):
    answerer = on_database[0].answerer
    question = Question("q", "list the loans", (Node("loan/100"),), tags=(SYNTHETIC,))
    space = answerer.space(question)
    state = space.root
    for step in (Start((Node("loan"),), True), Stop()):
        state = space.advance(state, LegalStep(step), 0)
    assert Target(space, answerer.linker, question, state.result).answer_f1(state) == 1
    assert Target(space, answerer.linker, question).answer_f1(state) < 0.1


def test_the_first_example_questions_include_tables(on_database):
    starters = starter_questions(on_database[0].answerer.grammar)
    assert [question.text for question in islice(starters, 4) if TABLE in question.tags] == [
        "How many loans are there for each reader?",
        "List the loans with their branch and days.",
    ]
