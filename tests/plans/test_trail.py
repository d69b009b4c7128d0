"""What a user sees of a plan: its wording, evidence, SPARQL and stored form."""

import pytest
from plans.examples import BASE, hop, nodes, short

from hoptrail.errors import InputError
from hoptrail.graph.protocol import Order
from hoptrail.graph.terms import Quantity
from hoptrail.graph.vocabulary import split_iri
from hoptrail.plans.evidence import evidence
from hoptrail.plans.execution import execute
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.queries.sparql import to_sparql
from hoptrail.plans.records import plan_from_json, plan_to_json
from hoptrail.plans.steps import During, Follow, Keep, Reduce, Start, Stop, Top, ValueOf
from hoptrail.plans.structure import structure, word_structure
from hoptrail.plans.wording import word_plan

ALBA, ROAD, SIZE = Start(nodes("Alba")), Follow(hop("road")), (hop("population"),)
TOWNS = Start(nodes("Town"), instances=True)
YEAR = Quantity("date", 1_230_768_000, 1_262_304_000, "2009")


def support(graph, *plan, limit=200):
    listing = evidence(graph, plan, execute(graph, plan), limit)
    return [
        f"{short(s)} {split_iri(r)[1]} {short(o)}" for s, r, o in listing.items
    ], listing.complete


@pytest.mark.parametrize(
    ("step", "line"),
    [
        (Follow(hop("road", "backward"), 0), "follow road backwards, except Alba"),
        (Follow(hop("partOf", repeat=True)), "follow part of at any depth"),
        (Keep((hop("region"),), "!=", nodes("North")), "keep those whose region is not North"),
        (Keep((hop("motto"),), "has not"), "keep those that have no motto"),
        (Keep((hop("from"),), ">", YEAR), "keep those whose from is after 2009"),
        (
            Keep(SIZE, "<", ValueOf(nodes("Brig"))),
            "keep those whose population is less than that of Brig",
        ),
        (During(hop("from"), hop("to"), YEAR), "keep those that hold during 2009 (by from and to)"),
        (Top(Order(SIZE), 2, 2), "keep those with the 2nd largest population"),
        (Top(Order((hop("road"),), "count", False), 1, 3), "keep the 3 with the fewest road"),
        (Reduce("minimum", (hop("from"),)), "take their earliest from"),
    ],
)
def test_each_step_has_a_line(towns, step, line):
    assert word_plan(towns, (ALBA, step, Stop())) == ["start at Alba", line]


def test_evidence_leaves_out_the_ways_that_lead_to_no_answer(towns):
    south = Keep((hop("region"),), "=", nodes("South"))
    assert support(towns, ALBA, ROAD, south, ROAD, Stop()) == (
        ["Alba road Cray", "Cray region South", "Cray road Dun"],
        True,
    )


def test_evidence_has_types_subclasses_and_keys(towns):
    found, _ = support(towns, TOWNS, Top(Order(SIZE)), Stop())
    assert set(found) == {"Alba type Port", "Port subClassOf Town", "Alba population 900"}


def test_evidence_has_each_addend_and_each_level(towns):
    found, _ = support(towns, ALBA, ROAD, Reduce("sum", SIZE))
    assert found[2:] == ["Brig population 400", "Cray population 400"]
    climb = Follow(hop("partOf", repeat=True))
    found, _ = support(towns, Start(nodes("North")), climb, Keep((), "=", nodes("Realm")), Stop())
    assert set(found) == {"North partOf Isle", "Isle partOf Realm"}


def test_cut_evidence_is_whole_trails_of_the_first_answers(towns):
    plan = (TOWNS, Top(Order(SIZE), 1, 3), Stop())
    found, complete = support(towns, *plan, limit=4)
    assert set(found) == {"Alba type Port", "Port subClassOf Town", "Alba population 900"}
    assert not complete


def test_a_simple_plan_is_a_simple_query(towns):
    plan = (ALBA, ROAD, Follow(hop("road", "backward"), 0), Stop())
    assert to_sparql(towns, plan).splitlines() == [
        f"PREFIX example: <{BASE}>",
        "SELECT DISTINCT ?answer WHERE {",
        "  example:Alba example:road ?x .",
        "  ?answer example:road ?x .",
        "  FILTER(?answer != example:Alba)",
        "}",
    ]


def test_the_stored_form_is_stable():
    plan = (TOWNS, Follow(hop("road", "both"), 0), Keep(SIZE, "has"), Reduce("count"))
    assert plan_to_json(plan) == [
        {"step": "start", "types": [{"id": BASE + "Town"}]},
        {"step": "follow", "relation": BASE + "road", "direction": "both", "exclude": 0},
        {
            "step": "keep",
            "path": [{"relation": BASE + "population", "direction": "forward"}],
            "test": "has",
        },
        {"step": "reduce", "reduction": "count"},
    ]


@pytest.mark.parametrize("data", [None, ["start"], [{"step": "leap"}], [{"step": "follow"}]])
def test_a_damaged_record_is_bad_input(data):
    with pytest.raises(InputError, match="cannot be read"):
        plan_from_json(data)


def test_a_record_of_an_unknown_kind_is_refused_by_name():
    with pytest.raises(InputError, match=r"(?s)'leap' is not a step.* start, follow.*upgrade"):
        plan_from_json([{"step": "leap"}])


def test_an_exclusion_must_name_an_earlier_step():
    with pytest.raises(InputError, match="step 1 excludes step 1"):
        plan_from_json(plan_to_json((ALBA, Follow(hop("road"), 1), Stop())))


def test_structure_ignores_entities_values_and_exclusions(towns):
    def plan(town, region, exclude, direction="forward"):
        keep = Keep((hop("region"),), "=", nodes(region))
        return (Start(nodes(town)), Follow(hop("road", direction), exclude), keep, Stop())

    grammar, alba = Grammar(towns), plan("Alba", "North", 0)
    assert structure(grammar, alba) == structure(grammar, plan("Dun", "South", None))
    assert structure(grammar, alba) != structure(grammar, plan("Alba", "North", 0, "backward"))
    assert word_structure(towns, alba) == "start at X; follow road; keep those whose region is Y"
