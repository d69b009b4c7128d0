import math
import random
from datetime import UTC, date, datetime, timedelta

import pytest

from hoptrail.graph.terms import Literal, Quantity

TODAY = date(2026, 12, 16)  # a Wednesday


def instant(day):
    return datetime.fromisoformat(day).replace(tzinfo=UTC).timestamp()


def texts(linker, question):
    found = [m for m in linker.link(question) if m.kind == "text"]
    assert all(m.terms == (Literal(question[slice(*m.span)]),) for m in found)
    return [m.text for m in found]


def periods(linker, question, kind, today=TODAY):
    found = (m.quantity for m in linker.link(question, today=today) if m.kind == "quantity")
    return [q for q in found if q.kind == kind and q.low < q.high]


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ('who was born in "Italy"?', ["Italy"]),
        ("which film's name has ‘Man’ or 'it's up'", ["Man", "it's up"]),
        ("films containing the word spider", ["spider"]),
        ("whose name starts with the letter A?", ["A"]),
        ("whose name starts with A and who is male", ["A"]),
        ("names with the letter a", ["a"]),
        ("who has an e in their surname", ["e"]),
        ("who has Van Der in their last name?", ["Van Der"]),
        ("names ending in son.", ["son"]),
        ("titles with a substring ill", ["ill"]),
        ("whose email contains example.org?", ["example.org"]),
        ("names with the letters D or S, by age", ["D", "S"]),
        ("films that have the word you in them", ["you"]),
        ("postcodes starting with 4", ["4"]),
        ("who is a Constable", ["Constable"]),
    ],
)
def test_quotes_cues_and_parts_of_values_give_text(linker, question, expected):
    assert texts(linker, question) == expected


@pytest.mark.parametrize(
    "question",
    [
        "where was Obama born",
        "what's Obama's gender, and the officers' rank?",
        "which country contains Paris",
        "which calls end in 2017",
        "what words describe Up",
        "describe Up in a few words",
        "who played the character Bella",
        "which films have a year",
        "who is a Police Constable",
        "what is Paris like in the spring",
    ],
)
def test_a_plain_question_gives_no_text(linker, question):
    assert texts(linker, question) == []


@pytest.mark.parametrize(
    ("question", "months"),
    [
        ("calls in March", [(3, "March")]),
        ("calls in may or sept", [(5, "May"), (9, "September")]),
        ("the December calls", [(12, "December")]),
        ("calls in August 2017", []),
        ("who may march", []),
    ],
)
def test_a_month_without_a_year(linker, question, months):
    found = [m.quantity for m in linker.link(question) if m.kind == "month"]
    assert found == [Quantity("number", number, number, name) for number, name in months]


@pytest.mark.parametrize(
    ("words", "low", "high", "text"),
    [
        ("between 10 and 20", 10, 20, "10 to 20"),
        ("between 20 and 10", 10, 20, "10 to 20"),
        ("10-20", 10, 20, "10 to 20"),
        ("from 2001 to 2005", 2001, 2005, "2001 to 2005"),
        ("between 5 km and 7.5 km", 5, 7.5, "5 to 7.5"),
        ("between two and 3 million", 2e6, 3e6, "two million to 3 million"),
    ],
)
def test_a_range_includes_its_ends_and_stands_beside_them(linker, words, low, high, text):
    expected = Quantity("number", low, math.nextafter(high, math.inf), text)
    assert periods(linker, f"an area {words}", "number") == [expected]
    assert len({m.span for m in linker.link(f"an area {words}") if m.quantity}) == 3


def test_a_range_of_dates_ends_with_its_last_day(linker):
    *_, period = periods(linker, "from March 2001 to 2005", "date")
    assert (period.low, period.high) == (instant("2001-03-01"), instant("2006-01-01"))
    assert periods(linker, "films of 10 and 20, or won 3-1", "number") == []


def test_a_range_stands_for_the_topics_at_its_ends(linker):
    mentions = linker.link("lasting between 15 and 21", [15, 21])
    assert [m.topics for m in mentions] == [{0}, {1}, {0, 1}]


@pytest.mark.parametrize(
    ("words", "counts"),
    [
        ("at least two", [2]),
        ("more than one", [1]),
        ("twice", [2]),
        ("a single call", [1]),
        ("more than once", [1]),
        ("once lived", []),
    ],
)
def test_counts_in_words(linker, words, counts):
    assert [m.quantity.low for m in linker.link(f"who {words}") if m.quantity] == counts


@pytest.mark.parametrize(
    ("words", "first", "last"),
    [
        ("today", "2026-12-16", "2026-12-16"),
        ("yesterday", "2026-12-15", "2026-12-15"),
        ("last week", "2026-12-07", "2026-12-13"),
        ("last month", "2026-11-01", "2026-11-30"),
        ("this year", "2026-01-01", "2026-12-31"),
        ("next quarter", "2027-01-01", "2027-03-31"),
        ("the last 30 days", "2026-11-17", "2026-12-16"),
        ("the past two months", "2026-10-17", "2026-12-16"),
        ("the next 2 weeks", "2026-12-16", "2026-12-29"),
        ("3 years ago", "2023-01-01", "2023-12-31"),
    ],
)
def test_relative_dates_count_from_the_given_day(linker, words, first, last):
    period = periods(linker, f"calls {words}?", "date")[0]
    assert (period.low, period.high) == (instant(first), instant(last) + 86_400)
    assert period.text == f"{words} ({first if first == last else f'{first} to {last}'})"


def test_this_year_is_also_a_number_and_finds_its_literals(linker):
    mention = linker.link("released this year", today=date(2009, 5, 1))[0]
    assert (mention.text, mention.quantity.text) == ("this year", "this year (2009)")
    assert [term.text for term in mention.terms] == ["2009"]


@pytest.mark.parametrize(
    "words", ["the last year that it won", "the last day of it", "99999 years ago", "many days ago"]
)
def test_other_uses_of_those_words_are_no_dates(linker, words):
    assert periods(linker, f"what was {words}", "date") == []


def test_last_this_and_next_adjoin_on_any_day(linker):
    rng = random.Random(0)
    for _ in range(100):
        today = date(1999, 1, 1) + timedelta(rng.randrange(12_000))
        unit = rng.choice(["week", "month", "quarter", "year"])
        last, this, following = (
            periods(linker, f"{way} {unit}", "date", today)[0] for way in ("last", "this", "next")
        )
        assert last.high == this.low <= instant(str(today)) < this.high == following.low
