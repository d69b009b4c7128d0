import math
import random
import typing
from pathlib import Path

import family
import pytest

import hoptrail
from hoptrail.answering.answerer import Answerer
from hoptrail.model.usage import named_terms
from hoptrail.plans.execution import execute
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.steps import During, Follow, Step, Stop
from hoptrail.policy.loading import untrained_policy
from hoptrail.questions.record import Question
from hoptrail.synthesis.paraphrases import paraphrase
from hoptrail.synthesis.plan_sampling import PlanSampler
from hoptrail.synthesis.suitability import is_askable
from hoptrail.synthesis.synthesiser import SyntheticQuestion
from hoptrail.synthesis.wording.frames import frames_of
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
    assert drawn | {During} == set(typing.get_args(Step))  # During has a test of its own
    asked = [r.id for r in schema.relations.values() if is_askable(r)]
    assert [id for id in asked if id not in steps and id not in schema.subclass_relations] == []
    kinds = ["start type", "+", " = ", " < ", " > ", "has not", "is a", "top value", "top count"]
    assert [kind for kind in [*kinds, "count", "exists", "average"] if kind not in steps] == []


def test_a_start_and_an_end_date_give_plans_with_a_period(tmp_path):
    facts = {"works for": "Acme", "start date": "199{}-01-01", "end date": "200{}-01-01"}
    rows = [f"Ann {i}|{name}|{value.format(i)}" for i in range(9) for name, value in facts.items()]
    (tmp_path / "staff.txt").write_text("\n".join(rows))
    sampler = PlanSampler(Grammar(hoptrail.open_graph(tmp_path / "staff.txt")), "back")
    states = filter(None, (sampler.sample(random.Random(seed), True) for seed in range(500)))
    periods = [step for state in states for step in state.plan if isinstance(step, During)]
    assert {(p.begin.relation, p.end.relation) for p in periods} == {("start date", "end date")}


def test_a_question_holds_its_names_and_has_its_plans_answers(generator, generated):
    graph = generator.answerer.graph
    for item in generated:
        result, text = execute(graph, item.gold), item.question.text
        assert len(item.question.answers) == (result.members.size if result.members else 1)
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
