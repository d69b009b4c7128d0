from datetime import UTC, datetime

import pytest

from hoptrail.linking.text.quantities import find_quantities


def instant(*parts):
    return datetime(*parts, tzinfo=UTC).timestamp()


def read(text, kind, **options):
    found = find_quantities(text, **options)
    assert all(text[slice(*stated.span)] == stated.quantity.text for stated in found)
    return [(q.low, q.high) for _, q, ordinal in found if q.kind == kind and not ordinal]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("over 1,234,567.5 people", [1234567.5]),
        ("2 million or 1.5k or 3bn", [2e6, 1500, 3e9]),
        ("4.35 million", [4350000]),
        ("below -5, or minus three", [-5, -3]),
        ("costs $30.", [30]),
        ("40%", [40, 0.4]),
        ("forty percent", [40, 0.4]),
        ("two hundred and five", [205]),
        ("twenty-one, or three point five", [21, 3.5]),
        ("between two and three", [2, 3]),
        ("half a million, a dozen", [500000, 12]),
        ("from 5-10", [5, 10]),
        ("5km in an 11-second call", [5, 11]),
        ("the top-5", [5]),
        ("half a mıllion", []),
        ("which one has no one", []),
        ("7-(469)440-8216, BL1 6RN, bob1@example.org, 1.2.3, COVID-19", []),
    ],
)
def test_numbers(text, values):
    assert read(text, "number") == [(value, value) for value in values]


@pytest.mark.parametrize(
    ("text", "places"),
    [
        ("the second largest", [2]),
        ("3rd and twenty-first", [3, 21]),
        ("a 30-second call, a ten second call, metres per second", []),
        ("on 3rd March 2009", []),
    ],
)
def test_ordinals(text, places):
    assert [s.quantity.low for s in find_quantities(text) if s.ordinal] == places


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("in 2009?", (2009, 1, 1), (2010, 1, 1)),
        ("December 2009", (2009, 12, 1), (2010, 1, 1)),
        ("2009-03", (2009, 3, 1), (2009, 4, 1)),
        ("3 March 2009", (2009, 3, 3), (2009, 3, 4)),
        ("the 3rd of march, 2009", (2009, 3, 3), (2009, 3, 4)),
        ("Sept. 30, 2001", (2001, 9, 30), (2001, 10, 1)),
        ("2009-03-04", (2009, 3, 4), (2009, 3, 5)),
        ("26/08/17", (2017, 8, 26), (2017, 8, 27)),
        ("8/26/2017", (2017, 8, 26), (2017, 8, 27)),
        ("the 1990s", (1990, 1, 1), (2000, 1, 1)),
        ("the 80's", (1980, 1, 1), (1990, 1, 1)),
        ("the 19th century", (1800, 1, 1), (1900, 1, 1)),
    ],
)
def test_dates_are_periods(text, start, end):
    assert read(text, "date") == [(instant(*start), instant(*end))]


@pytest.mark.parametrize(
    ("day_first", "days"), [(True, [(8, 7)]), (False, [(7, 8)]), (None, [(8, 7), (7, 8)])]
)
def test_the_graph_settles_whether_the_day_is_first(day_first, days):
    found = read("on 7/08/2017", "date", day_first=day_first)
    assert [low for low, _ in found] == [instant(2017, *day) for day in days]


@pytest.mark.parametrize("text", ["31/02/2017", "2017-13-01", "0/0/2017", "26 August", "25:00"])
def test_impossible_or_yearless_dates_are_not_guessed(text):
    assert read(text, "date") == read(text, "time") == []


def test_years_and_decades_are_numbers_too():
    assert read("2009 or the 1990s", "number") == [(2009, 2009), (1990, 2000)]


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("14:44", 53040), ("3 pm", 54000), ("12:30 a.m.", 1800), ("09:05:07", 32707), ("noon", 43200)],
)
def test_times_are_points(text, seconds):
    assert read(f"at {text}?", "time") == [(seconds, seconds)]
    assert read(f"at {text}?", "number") == []


@pytest.mark.parametrize("text", ["2009-03-04T14:44:00Z", "4 March 2009 at 2:44 pm"])
def test_a_day_with_a_time_is_also_an_instant(text):
    assert (instant(2009, 3, 4, 14, 44),) * 2 in read(text, "date")
