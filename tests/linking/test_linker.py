import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hoptrail.errors import InputError
from hoptrail.graph.terms import Literal, Node
from hoptrail.linking.linker import Linker
from hoptrail.linking.scoring import EITHER, NAMESAKES, MatchFeatures
from hoptrail.plans.mentions import MATCH_FEATURES


def node(name):
    return Node(f"http://example.org/{name}")


def short(terms):
    return [t.text if isinstance(t, Literal) else t.id.rpartition("/")[2] for t in terms]


def found(mentions, *kinds):
    return [(m.text, *short(m.terms)) for m in mentions if m.kind in kinds]


@pytest.mark.parametrize(
    ("question", "words", "name"),
    [
        ("where was BARACK OBAMA born", "BARACK OBAMA", "obama"),
        ("what is Barack Obama's gender?", "Barack Obama", "obama"),
        ("where was [barack_obama] born", "barack_obama", "obama"),
        ("where was obama born", "obama", "obama"),
        ("where was barak obmaa born", "barak obmaa", "obama"),
        ("where was ben franklin born", "ben franklin", "franklin"),
        ("where was John Kennedy born", "John Kennedy", "kennedy"),
        ("where was John Fitzgerald Kennedy born", "John Fitzgerald Kennedy", "kennedy"),
        ("where was jfk born", "jfk", "kennedy"),
        ("how large is the U.S.?", "U.S", "usa"),
        ("where was tuff gong born", "tuff gong", "marley"),
        ("who is jamaican", "jamaican", "jamaica"),
        ("name all Italians", "Italians", "italy"),
        ("how large is Jamiaca", "Jamiaca", "jamaica"),
        ("when did amelie come out", "amelie", "amelie"),
        ("when did Ame\u0301lie come out", "Ame\u0301lie", "amelie"),
        ("when did spiderman come out", "spiderman", "spider"),
        ("when did spider man come out", "spider man", "spider"),
        ("when did Airplane! come out", "Airplane!", "airplane"),
        ("what year was Up released", "Up", "up"),
        ("what year was up released", "up", "up"),
        ("what is set in new york", "new york", "new_york"),
        ("東京はどこ", "東京", "tokyo"),
    ],
)
def test_the_best_entity(linker, question, words, name):
    assert found(linker.link(question), "entity", "value")[0] == (words, name)


@pytest.mark.parametrize(
    ("words", "value"),
    [
        ("brister", "Brister"),
        ("7-(469)440-8216", "7-(469)440-8216"),
        ("74694408216", "7-(469)440-8216"),
        ("b.brister@example.org", "b.brister@example.org"),
        ("bl16rn", "BL1 6RN"),
        ("Police Constables", "Police Constable"),
        ("no suspect identified", "Investigation complete; no suspect identified"),
    ],
)
def test_the_best_value(linker, words, value):
    assert found(linker.link(f"who goes with {words}?"), "entity", "value")[0] == (words, value)


def test_the_same_letters_are_not_enough(linker):
    assert linker.link("what is a wombat") == []
    assert found(linker.link("lasting 1.5"), "value", "quantity") == [("1.5",)]


def test_types_by_singular_or_plural(linker):
    types = found(linker.link("which countries, people and phone calls have a city"), "type")
    assert sorted(types) == [
        ("city", "City"),
        ("countries", "Country"),
        ("people", "Person"),
        ("phone calls", "PhoneCall"),
    ]


def test_namesakes_come_as_a_group_and_then_singly(linker):
    mentions = linker.link("how large is Paris")
    assert [short(m.terms) for m in mentions] == [
        ["paris", "paris_texas"],
        ["paris"],
        ["paris_texas"],
    ]
    assert [MatchFeatures(*m.match).group for m in mentions] == [NAMESAKES, 0, 0]
    assert [MatchFeatures(*m.match).rank for m in mentions] == [1, 1 / 2, 1 / 3]


def test_match_tells_readings_apart(linker):
    def match(question):
        return MatchFeatures(*linker.link(question)[0].match)

    whole, part, typo = map(match, ['about "Barack Obama"', "about obama", "about barak obama"])
    assert (whole.similarity, whole.exactness, whole.coverage, whole.marked) == (1, 1, 1, 1)
    assert part.exactness == 1 and part.coverage < 0.5 and part.marked == 0
    assert typo.exactness < 1 and typo.coverage == 1
    assert whole.score > typo.score > part.score
    thirteen = next(m for m in linker.link("about Apollo 13") if m.kind == "quantity")
    assert MatchFeatures(*thirteen.match).nested == 1


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("born in Jamaica or in Italy", [("Jamaica or in Italy", "jamaica", "italy")]),
        ("born in Italy or the USA", [("Italy or the USA", "italy", "usa")]),
        ("films of 2001 or 2002", [("2001 or 2002", "2001", "2002")]),
        ("about Jamaica or Amélie", []),
        ("about Jamaica and Italy", []),
    ],
)
def test_either_of_two_needs_a_relation_in_common(linker, question, expected):
    either = [m for m in linker.link(question) if MatchFeatures(*m.match).group == EITHER]
    assert found(either, "entity", "value") == expected


@pytest.mark.parametrize(
    ("words", "literals"),
    [
        ("7/08/2017", ["7/08/2017"]),
        ("August 26, 2017", ["26/08/2017"]),
        ("26th August", ["26/08/2017"]),
        ("August 2017", ["26/08/2017", "7/08/2017"]),
        ("3 pm", ["15:00"]),
        ("twenty-one", ["21"]),
        ("21", ["21"]),
        ("22", []),
    ],
)
def test_a_quantity_holds_the_literals_equal_to_it(linker, words, literals):
    (mention,) = linker.link(f"what has {words}?")
    assert (mention.kind, mention.text) == ("quantity", words)
    assert sorted(short(mention.terms)) == literals


def test_a_year_may_be_a_name_a_number_or_a_date(linker):
    readings = {(m.kind, m.quantity and m.quantity.kind) for m in linker.link("about 1984")}
    assert readings == {("entity", None), ("quantity", "number"), ("quantity", "date")}


def test_an_ordinal_is_a_place(linker):
    (mention,) = linker.link("which is the second largest")
    assert (mention.kind, mention.quantity.low, mention.terms) == ("ordinal", 2, ())


@pytest.mark.parametrize(
    ("reference", "terms"),
    [
        (node("obama"), ["obama"]),
        ("http://example.org/obama", ["obama"]),
        ("new york", ["new_york"]),
        ("amelie", ["amelie"]),
        ("2017-08-26", ["26/08/2017"]),
        (21.0, ["21"]),
        (0, ["0"]),
        (True, ["true"]),
        ("1.5", []),
        ("Obama", []),
        (node("nobody"), []),
        ("\ud800", []),
        ("", []),
        (math.nan, []),
        (10**400, []),
    ],
)
def test_resolve(linker, reference, terms):
    assert short(linker.resolve(reference)) == terms


@pytest.mark.parametrize(
    ("question", "topic", "words"),
    [
        ("who is up for Up", "Up", "Up"),
        ("where was obama born", node("obama"), "obama"),
        ("where was tuff gong born", node("marley"), "tuff gong"),
        ("who was born in the us", node("usa"), "us"),
        ("who is jemaycan", node("jamaica"), None),
        ("who is from jemayca", node("jamaica"), "jemayca"),
        ("calls on the 7th of August, 2017", "7/08/2017", "7th of August, 2017"),
        ("calls of fifteen seconds", 15, "fifteen"),
        ("larger than 2 million", 2e6, "2 million"),
        (
            "where suspects were never identified",
            "Investigation complete; no suspect identified",
            "suspects were never identified",
        ),
        ("where was he born", node("obama"), None),
    ],
)
def test_a_given_topic_comes_first_with_its_words(linker, question, topic, words):
    mention = linker.link(question, [topic])[0]
    assert (mention.topics, mention.match[0]) == ({0}, 1)
    assert list(mention.terms) == linker.resolve(topic)
    assert (mention.span and question[slice(*mention.span)]) == words


def test_a_topic_gives_one_mention_for_each_kind(linker):
    assert sorted(m.kind for m in linker.link("about Jordan", ["Jordan"])) == ["entity", "value"]
    assert [m.kind for m in linker.link("all countries", [node("Country")])] == ["type"]
    assert [len(m.terms) for m in linker.link("about Paris", ["Paris"])] == [2]


def test_two_topics_never_take_the_same_words(linker):
    mentions = linker.link("from New York to York", ["York", "New York"])
    assert {min(m.topics): m.span for m in mentions} == {0: (17, 21), 1: (5, 13)}


def test_other_mentions_stay_unless_they_overlap_a_topic(linker):
    mentions = linker.link("Was anyone male in Apollo 13 born in Italy?", ["Apollo 13"])
    assert [(m.text, m.topics) for m in mentions] == [
        ("Apollo 13", {0}),
        ("Italy", set()),
        ("male", set()),
    ]


def test_quantity_readings_and_either_carry_their_topics(linker):
    assert [m.topics for m in linker.link("in 2009", ["2009"])] == [{0}, {0}]
    mentions = linker.link("in Jamaica or Italy", ["Italy", "Jamaica"])
    assert [m.topics for m in mentions] == [{0}, {1}, {0, 1}]


def test_an_unknown_topic_is_named_with_the_nearest_names(linker):
    with pytest.raises(InputError, match=r"(?s)'Barak Obama'.*nearest names are 'Barack Obama'"):
        linker.link("where was he born", ["Barak Obama"])
    with pytest.raises(InputError, match="no node with that id"):
        linker.link("where was he born", [node("nobody")])


def test_a_long_question_gives_few_mentions(linker):
    mentions = linker.link("Paris or Italy in 2009 with 3 films, " * 1000)
    assert len([m for m in mentions if m.kind == "entity"]) <= 15
    assert len(mentions) < 40


PIECES = [
    *("Paris", "obama", "or", "Italy", "U.S.", "'s", "Airplane!", "New_York", "films", "é", "İ"),
    *(
        "2009",
        "7/08/2017",
        "March",
        "3rd",
        "1.5",
        "k",
        "million",
        "half a",
        "twenty",
        "14:44",
        "pm",
    ),
    *("last year", "days ago", "between", "and", "the letter", "starts with", "“", ",", "city"),
    *('"', "'", "*", "NEAR(", "AND", "-", "%", ";--", "\0", "\ud800", "\n", "٣", "²", "ſix", "0"),
]


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(
    pieces=st.lists(st.sampled_from(PIECES) | st.text(max_size=6), max_size=12),
    glue=st.sampled_from([" ", ""]),
    topics=st.sampled_from([(), ("Paris", 2009), ("Airplane!", node("call1"), node("usa"))]),
)
def test_any_text_gives_valid_repeatable_mentions(graph, linker, pieces, glue, topics):
    text = glue.join(pieces)
    mentions = linker.link(text, topics)
    assert mentions == Linker(graph).link(text, topics)
    assert {topic for m in mentions for topic in m.topics} == set(range(len(topics)))
    for mention in mentions:
        assert len(mention.match) == MATCH_FEATURES
        assert all(0 <= number <= 1 for number in mention.match)
        assert mention.terms or mention.quantity
        if mention.span is None:
            assert mention.topics
        else:
            assert 0 <= mention.span[0] < mention.span[1] <= len(text)
            assert text[slice(*mention.span)] == mention.text
