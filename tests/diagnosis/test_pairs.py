"""Summarising, judging and abduction, with teachers whose replies are known."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hoptrail.diagnosis.error_sampling import QuestionErrors, SampledError
from hoptrail.diagnosis.examples import GoldExample, StructuredPlan, mask, replace_names
from hoptrail.diagnosis.inverse_questions import inverse_preferences
from hoptrail.diagnosis.pairs import Judge, confused_pairs
from hoptrail.diagnosis.settings import DiagnosisSettings
from hoptrail.diagnosis.teachers.embedding import EmbeddingTeacher
from hoptrail.diagnosis.teachers.protocol import TeacherError
from hoptrail.graph.terms import Hop, Node
from hoptrail.plans.steps import Follow, Start, Stop
from hoptrail.questions.record import Question

PEOPLE = ["Alavex", "Alamir", "Aladal", "Alanox"]


def meaning(relation, name):
    plan = (Start((Node(name),)), Follow(Hop(relation)), Stop())
    return StructuredPlan(plan, relation, (name,), "")


def cases(relation, wording, count=4):
    return [
        GoldExample(Question(f"{relation}{i}", wording.format(name, i)), meaning(relation, name))
        for i, name in enumerate(PEOPLE[:count])
    ]


def mistaken(case, relation, share=0.5):
    wrong = meaning(relation, case.gold.names[0])
    return QuestionErrors(case, 1 - share, wrong, (SampledError(wrong, share),))


class FirstWord:
    """Gives a question to the side whose first example begins with the same word."""

    shown = 4

    def __init__(self, written=None):
        self.riddles, self.written = [], written

    def classify(self, riddles):
        self.riddles += riddles
        return [
            int(any(q.split()[0] == question.split()[0] for q in second.questions))
            for question, (_, second) in riddles
        ]

    def write(self, commissions):
        if self.written is None:
            return EmbeddingTeacher(None).write(commissions)
        return [self.written] * len(commissions)


BORN, WORKS = cases("born_in", "Where was {} born ({})?"), cases("works_for", "Who pays {} ({})?")
MOTHER, SPOUSE = cases("mother", "Name {}'s kin ({})."), cases("spouse", "Name {}'s kin, {}.")


def judge(graph, teacher, known=(*BORN, *WORKS, *MOTHER, *SPOUSE), **changes):
    return Judge(graph, known, teacher, DiagnosisSettings(**changes))


def test_errors_in_either_direction_form_one_pair_and_the_worst_comes_first():
    findings = [mistaken(MOTHER[0], "spouse", 0.7), mistaken(BORN[0], "works_for")]
    pairs = confused_pairs([*findings, mistaken(WORKS[1], "born_in")])
    assert [(p.weight, {s.structure for s in p.sides}) for p in pairs] == [
        (1.0, {"born_in", "works_for"}),
        (0.7, {"mother", "spouse"}),
    ]


def test_a_defect_is_told_from_questions_that_do_not_differ(family_graph):
    pairs = confused_pairs([mistaken(BORN[0], "works_for", 0.9), mistaken(MOTHER[0], "spouse")])
    judged = list(judge(family_graph, FirstWord()).run(pairs, 0))
    assert [pair.verdict for pair in judged] == ["defect", "ambiguous"]
    assert judged[0].accuracy == 1
    assert next(judge(family_graph, FirstWord(), threshold=1).run(pairs, 0)).verdict == "ambiguous"


def test_the_judged_question_is_never_shown_and_names_are_masked(family_graph):
    teacher = FirstWord()
    twice = judge(family_graph, teacher, [*BORN, *BORN, *WORKS])
    list(twice.run(confused_pairs([mistaken(BORN[0], "works_for")]), 0))
    assert len(teacher.riddles) == 8
    for question, sides in teacher.riddles:
        assert "Ala" not in repr((question, sides))
        assert question not in sides[0].questions + sides[1].questions


def shown_beside(teacher):
    return [
        (question, sides[0].questions + sides[1].questions) for question, sides in teacher.riddles
    ]


def test_a_wording_that_other_names_share_is_left_out_of_both_sides(family_graph):
    born = [*cases("born_in", "Where is {} from?"), *cases("born_in", "where is {} FROM"), BORN[0]]
    works = [*cases("works_for", "Where is {} from?", 1), *WORKS]
    teacher = FirstWord()
    asking = judge(family_graph, teacher, [*born, *works])
    list(asking.run(confused_pairs([mistaken(born[0], "works_for")]), 0))
    shared = [shown for question, shown in shown_beside(teacher) if "from" in question.lower()]
    assert len(shared) > 3
    assert all(shown and "from" not in repr(shown).lower() for shown in shared)


@pytest.mark.parametrize(
    ("pooling", "verdict"), [("structures", "too few examples"), ("relations", "defect")]
)
def test_pooling_judges_by_other_structures_with_the_same_relations(family_graph, pooling, verdict):
    def longer(case):
        start, follow, stop = case.gold.plan
        plan = (start, Follow(Hop("mother")), follow, stop)
        return GoldExample(case.question, replace(case.gold, plan=plan, structure="two hops"))

    known = [*BORN, *map(longer, WORKS), *SPOUSE]
    teacher, pairs = FirstWord(), confused_pairs([mistaken(BORN[0], "works_for")])
    (pair,) = judge(family_graph, teacher, known, pooling=pooling).run(pairs, 0)
    assert pair.verdict == verdict and "kin" not in repr(teacher.riddles)


@pytest.mark.parametrize(("threshold", "verdict"), [(0.75, "too few examples"), (0, "defect")])
def test_a_side_of_one_wording_is_judged_by_the_plans_and_never_called_ambiguous(
    family_graph, threshold, verdict
):
    teacher, known = FirstWord(), [*BORN, *cases("works_for", "Who pays {}?")]
    pairs = confused_pairs([mistaken(BORN[0], "works_for")])
    (pair,) = judge(family_graph, teacher, known, threshold=threshold).run(pairs, 0)
    assert pair.verdict == verdict
    assert {shown for question, shown in shown_beside(teacher) if "pays" in question} == {()}


@pytest.mark.parametrize("known", [[*BORN], [*BORN, WORKS[0]], [*BORN[:2], *WORKS[:2]]])
def test_too_few_examples_is_reported_and_never_guessed(family_graph, known):
    teacher, pairs = FirstWord(), confused_pairs([mistaken(BORN[0], "works_for")])
    (pair,) = judge(family_graph, teacher, known).run(pairs, 0)
    assert (pair.verdict, pair.accuracy, teacher.riddles) == ("too few examples", None, [])


def test_a_teacher_that_talks_nonsense_is_given_up(family_graph):
    teacher, pairs = FirstWord(), confused_pairs([mistaken(BORN[0], "works_for")])
    teacher.classify = lambda riddles: [None] * len(riddles)
    verdicts = judge(family_graph, teacher).run(pairs * 5, 0)
    assert next(verdicts).verdict == "not judged"
    with pytest.raises(TeacherError, match="neither side"):
        list(verdicts)


def test_a_slow_teacher_leaves_pairs_unjudged_and_says_so(family_graph, caplog):
    pairs = confused_pairs([mistaken(BORN[0], "works_for")])
    (pair,) = judge(family_graph, FirstWord()).run(pairs, 0, deadline=0)
    assert pair.verdict == "not judged"
    assert "too slow" in caplog.text


def test_an_inverse_question_borrows_a_wording_and_turns_the_preference(family_graph):
    wrong = meaning("works_for", "Alavex")
    (found,) = inverse_preferences(judge(family_graph, FirstWord()), [(BORN[0], wrong)], 0)
    assert found.question.text.startswith("Who pays Alavex (")
    assert (found.preferred, found.dispreferred) == (wrong.plan, BORN[0].gold.plan)


@pytest.mark.parametrize("written", ["Who pays them?", "Where does Alavex work?", ""])
def test_a_question_that_drifts_is_dropped(family_graph, written):
    errors = [(BORN[0], meaning("works_for", "Alavex"))]
    teacher = FirstWord(written)
    teacher.classify = lambda riddles: [
        int(any(q.startswith("Where") for q in sides[1].questions)) for _, sides in riddles
    ]
    assert inverse_preferences(judge(family_graph, teacher), errors, 0) == []


@pytest.mark.parametrize(("shared", "kept"), [(0, 1), (1, 0)])
def test_a_known_wording_is_checked_by_its_labels_and_not_shown_to_the_judge(
    family_graph, shared, kept
):
    known = [*BORN, *cases("born_in", "Who pays {}?", shared), *cases("works_for", "Who pays {}?")]
    teacher, errors = FirstWord("Who pays Alavex?"), [(BORN[0], meaning("works_for", "Alavex"))]
    assert len(inverse_preferences(judge(family_graph, teacher, known), errors, 0)) == kept
    assert teacher.riddles == []


def test_a_teacher_that_always_names_one_place_is_right_half_of_the_time(family_graph):
    teacher, pairs = FirstWord(), confused_pairs([mistaken(BORN[0], "works_for")])
    teacher.classify = lambda riddles: [0] * len(riddles)
    assert {next(judge(family_graph, teacher).run(pairs, seed)).accuracy for seed in range(9)} == {
        0.5
    }


def test_a_name_is_replaced_as_a_whole_word_in_any_case():
    assert mask("what money do they use in the US?", ["us"]) == "what money do they use in the X?"
    assert mask("谁是北京的市长", ["北京"]) == "谁是X的市长"


@settings(derandomize=True, max_examples=50)
@given(st.text(min_size=1), st.text())
def test_any_name_stays_text(old, new):
    assert replace_names(old, [old], [new]) == new
