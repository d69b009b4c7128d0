"""Every setting is accepted under its released name, and changing it changes a result."""

import functools
import json

import family
import lookalikes
import pytest
from released.stored import recorded, unpack

import hoptrail

KEYS = recorded("keys")

# The smallest runs in which each setting matters.
BRIEF = {"backbone": "backbone", "rounds": 1, "epochs": 1, "fewest_updates": 1, "synthetic": 0}
BRIEF |= {"exclusion": "back", "training_beam": 2, "guided_width": 2, "simulations": 2}
BRIEF |= {"batch_size": 2, "tuned_layers": 1, "dev_questions": 2}
RUNS = {
    "one round": BRIEF,
    "two rounds": BRIEF | {"rounds": 2, "method": "dpo"},
    "no gain": BRIEF | {"rounds": 3, "head_rate": 1e-30, "backbone_rate": 0, "batch_size": 8},
    "unlabelled": BRIEF | {"rounds": 2, "synthetic": 4, "batch_size": 8},
    "causal": BRIEF | {"backbone": "causal-backbone", "scout": False},
    "dr2": BRIEF | {"method": "dr2", "batch_size": 8},
    "dr2 on every error": BRIEF | {"method": "dr2", "batch_size": 8, "dr2": {"summarise": False}},
}
TRAINING = {
    "one round": {
        "method": "sft",
        "backbone": "ships-backbone",
        "seed": 1,
        "use_sparql": False,
        "exclusion": "never",
        "rounds": 2,
        "first_round": 2,
        "round_questions": 2,
        "synthetic": 2,
        "dev_questions": 1,
        "guided_width": 0,
        "trees": 3,
        "simulations": 8,
        "paths": 1,
        "ranked_plans": 1,
        "emptied_share": 1.0,
        "flow": "adjacent",
        "flow_weight": 1.0,
        "detach_value": True,
        "value_weight": 5.0,
        "value_margin": 0.9,
        "likelihood_weight": 0.0,
        "tuned_layers": 0,
        "epochs": 2,
        "fewest_updates": 4,
        "batch_size": 1,
        "backbone_rate": 0.1,
        "head_rate": 0.1,
    },
    "two rounds": {"training_beam": 5, "linked_share": 1.0, "dpo_beta": 0.1},
    "no gain": {"patience": 1},
    "unlabelled": {"self_training": 0},
    "causal": {"lora_rank": 2, "scout": True},
    "dr2": {
        "dr2.induce_share": 1.0,
        "dr2.samples": 1,
        "dr2.temperature": 20.0,
        "dr2.inverse_questions": False,
        "dr2.judge": False,
        "dr2.summarise": False,
        "dr2.dpo": False,
    },
    "dr2 on every error": {"dr2.dpo_beta": 30.0, "dr2.dpo_epochs": 3},
}
ANSWERING = {
    "beam": {
        "strategy": "tree",
        "ranking": "steps",
        "beam_states": 1,
        "beam_steps": 1,
        "beam_margin": 1.0,
        "answer_share": 0.1,
        "policy_share": 1.0,
        "coverage_weight": 5.0,
        "gist_weight": 70.0,
        "policy_weight": 3.0,
        "value_weight": 3.0,
        "result_hint": 0.0,
    },
    "tree": {"simulations": 2, "c_puct": 30.0, "epsilon": 1.0, "temperature": 30.0},
}
# Where the released presets did what their papers do not.
CORRECTED = {
    "fd-port": {"training_beam": 0, "path_choice": "random", "flow_reduction": "sum"}
    | {"reward": "plain", "search.pool_untried": False, "search.extra_visits": 0},
    "dr2": {"training_beam": 0},
}
TESTED_ALONE = {"minutes", "dr2.judged_questions", "dr2.threshold"}


def changed(config, key, value):
    table, _, name = key.rpartition(".")
    return config | ({table: config.get(table, {}) | {name: value}} if table else {name: value})


@pytest.fixture(scope="module", autouse=True)
def _beside_the_backbones(tmp_path_factory):
    folder = unpack(tmp_path_factory.mktemp("settings"), "run", "dr2-run", "causal-model")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("HOPTRAIL_WORKERS", "1")
        yield


def train(run, config, **options):
    """Return all that a run reports, apart from its times."""
    graph, known = "family.txt", family.questions(family.SEEN[8:], 6)
    query = "SELECT ?x WHERE { <urn:hoptrail:node:Alavex> ^<urn:hoptrail:relation:spouse> ?x }"
    questions = [
        *known[:3],
        {"question": "Who wed Alavex?", "answers": ["Alamir"], "sparql": query},
    ]
    dev = known[3:]
    if run == "unlabelled":
        questions += [{"question": f"Who is the spouse of {name}?"} for name in family.UNSEEN[:4]]
    if run.startswith("dr2"):
        graph, questions = (
            "ships.txt",
            lookalikes.questions(lookalikes.SEEN[:4], ["owner", "keeper"]),
        )
        questions += lookalikes.questions(lookalikes.SEEN[:3], sorted(lookalikes.LOOK_ALIKE))
        dev = questions[:1]
    told = []
    options |= {"dev": dev, "config": config, "device": "cpu", "on_progress": told.append}
    report = hoptrail.train(graph, questions, "trained", **options)
    history = [entry | {"seconds": 0} for entry in report.history]
    return history, list(report.stages), report.made, {(x.stage, x.total) for x in told}


@functools.cache
def unchanged(run):
    return train(run, RUNS[run])


def test_no_key_is_left_untested():
    defaults = KEYS["defaults"]
    keys = {f"{table}.{key}" for table in ("search", "dr2") for key in defaults[table]}
    tested = {key for changes in TRAINING.values() for key in changes} | TESTED_ALONE
    tested |= {f"search.{key}" for changes in ANSWERING.values() for key in changes}
    assert tested == keys | defaults.keys() - {"search", "dr2"}


def test_every_default_and_every_choice_is_accepted(company):
    graph, model = hoptrail.open_graph(company / "graph"), company / "model"
    configs = [changed({}, key, x) for key, values in KEYS["choices"].items() for x in values]
    for config in (KEYS["defaults"], *configs):
        hoptrail.Engine(graph, model, config=config)
    with pytest.raises(hoptrail.InputError, match="no_such_key"):
        hoptrail.Engine(graph, model, config={"no_such_key": 1})


@pytest.mark.parametrize("run", RUNS)
def test_a_run_repeats_itself_so_that_any_difference_is_a_settings(run):
    assert train(run, RUNS[run]) == unchanged(run)


@pytest.mark.parametrize(("run", "key"), [(run, key) for run in TRAINING for key in TRAINING[run]])
def test_a_training_setting_takes_effect(run, key):
    assert train(run, changed(RUNS[run], key, TRAINING[run][key])) != unchanged(run)


def test_minutes_bounds_a_run():
    with pytest.raises(hoptrail.InputError, match="minutes"):
        train("one round", BRIEF | {"minutes": 1e-6})


def test_judged_questions_and_threshold_steer_the_judge(tmp_path):
    """Most questions about a town are labelled with the postcode, and the other way round.

    Each has a number, since the judge is not shown the very wording that it sorts.
    """
    unpack(tmp_path, "shop")
    query = "SELECT ?x WHERE {{ <urn:hoptrail:node:customer%3A{}> <urn:hoptrail:relation:{}> ?x }}"
    names = ["Ada Brill", "Bram Cole", "Cleo Dunn", "Dario Ember", "Edda Frost", "Finn Gale"]
    questions = [
        {
            "question": text.format(name, number),
            "sparql": query.format(number, relations[number < 3]),
        }
        for text, relations in (
            ("Which town is {} in? ({})", ("postal_code", "city")),
            ("Which zip code does {} have? ({})", ("city", "postal_code")),
        )
        for number, name in enumerate(names, 1)
    ]

    def worst_pair(**dr2):
        options = {"model": tmp_path / "shop-model", "config": {"dr2": dr2}}
        return hoptrail.diagnose(tmp_path / "shop-graph", questions, **options)["pairs"][0]

    lenient, strict = worst_pair(threshold=0), worst_pair(threshold=1, judged_questions=5)
    assert (lenient["verdict"], strict["verdict"]) == ("defect", "ambiguous")
    assert lenient["judge_accuracy"] != strict["judge_accuracy"]


@pytest.mark.parametrize("preset", KEYS["presets"])
def test_a_preset_has_the_settings_that_it_had_apart_from_corrections(preset):
    brief = {key: BRIEF[key] for key in ("backbone", "rounds", "fewest_updates", "synthetic")}
    brief |= {"exclusion": "back", "simulations": 2, "guided_width": 2}
    corrected = KEYS["presets"][preset]
    for key, value in CORRECTED[preset].items():
        corrected = changed(corrected, key, value)
    spelt_out = train("one round", corrected | brief)
    assert train("one round", brief, preset=preset) == spelt_out


@pytest.mark.parametrize(("kind", "key"), [(x, key) for x in ANSWERING for key in ANSWERING[x]])
def test_a_search_setting_takes_effect(company, kind, key):
    lines = (company / "few.jsonl").read_text(encoding="utf-8").splitlines()
    questions = [json.loads(line)["question"] for line in lines[:4]]

    def engine(search):
        config = {"search": {"strategy": kind, "simulations": 12} | search}
        return hoptrail.Engine(company / "graph", company / "model", config=config)

    usual, other = engine({}), engine({key: ANSWERING[kind][key]})
    assert usual.ask(questions[0]) == usual.ask(questions[0])
    assert any(usual.ask(question) != other.ask(question) for question in questions)
