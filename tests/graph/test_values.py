from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hoptrail.graph.iris import XSD, typed_literal
from hoptrail.graph.literals.values import infer_day_first, parse_value
from hoptrail.graph.terms import Literal


def at(*parts):
    return "date", datetime(*parts, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0", ("number", 0)),
        ("-2.5", ("number", -2.5)),
        ("−3", ("number", -3)),
        ("1,234.5", ("number", 1234.5)),
        ("1e3", ("number", 1000)),
        ("1990", ("number", 1990)),
        ("1990-03-04", at(1990, 3, 4)),
        ("1990-03", at(1990, 3, 1)),
        ("1990/3/4", at(1990, 3, 4)),
        ("0800-12-25", at(800, 12, 25)),
        ("1969-07-20T20:17:40Z", at(1969, 7, 20, 20, 17, 40)),
        ("2020-01-01 00:30+01:00", at(2019, 12, 31, 23, 30)),
        ("2020-06-01T12:00+01:00[Europe/London]", at(2020, 6, 1, 11)),
        ("24/08/2017", at(2017, 8, 24)),
        ("8/24/2017 2:05 PM", at(2017, 8, 24, 14, 5)),
        ("24.08.2017", at(2017, 8, 24)),
        ("3 March 1990", at(1990, 3, 3)),
        ("25 December 800", at(800, 12, 25)),
        ("Sept. 3rd, 1939", at(1939, 9, 3)),
        ("03-Mar-1990", at(1990, 3, 3)),
        ("March 1990", at(1990, 3, 1)),
        ("2020-01-01 01:00:00+01", at(2020, 1, 1)),
        ("1990年3月4日", at(1990, 3, 4)),
        ("１２", ("number", 12)),
        ("14:44", ("time", 53040)),
        ("0:32:05", ("time", 1925)),
        ("12:10 am", ("time", 600)),
    ],
)
def test_values_are_read_however_they_are_spelled(text, expected):
    assert parse_value(Literal(text)) == expected


@pytest.mark.parametrize(
    "text",
    [
        *("007", "0-(070)893-3322", "+441234567890", "WN3 4NL", "117-66-8129", "80-1015383"),
        *("NaN", "inf", "1e999", "12345678901234567890", "1,23", "1.2.3", "", "٣", "1_000"),
        *("31/02/2017", "2017-13-01", "25:61", "Apollo 1969", "3 Rooms 1990", "03/04/05"),
    ],
)
def test_codes_and_impossible_values_stay_text(text):
    assert parse_value(Literal(text)) is None


@pytest.mark.parametrize(
    ("text", "datatype", "expected"),
    [
        ("007", "integer", ("number", 7)),
        ("1990", "gYear", at(1990, 1, 1)),
        ("1990-03-04+05:00", "date", at(1990, 3, 4)),
        ("1999-12-31T24:00:00", "dateTime", at(2000, 1, 1)),
        ("-0044-03-15", "date", ("date", -63549360000)),
        ("INF", "double", None),
        ("1", "boolean", None),
    ],
)
def test_a_datatype_says_what_a_literal_is(text, datatype, expected):
    assert parse_value(Literal(text, XSD + datatype)) == expected


def test_other_dates_settle_the_order_of_day_and_month(caplog):
    assert infer_day_first(["6/08/2017", "24/08/2017"]) is True
    assert infer_day_first(["6/08/2017", "08/24/2017"]) is False
    assert infer_day_first(["2017-08-06", "117-66-8129"]) is None
    assert not caplog.records
    assert parse_value(Literal("6/08/2017"), True) == at(2017, 8, 6)
    assert parse_value(Literal("6/08/2017"), False) == at(2017, 6, 8)


@pytest.mark.parametrize("others", [[], ["24/08/2017", "08/24/2017"]])
def test_an_unsettled_order_is_warned_of(caplog, others):
    assert infer_day_first(["03/04/2020", *others]) is True
    assert "03/04/2020 is read with the day first" in caplog.text


@settings(derandomize=True, deadline=None, database=None)
@given(
    st.tuples(st.just("number"), st.floats(allow_nan=False, allow_infinity=False))
    | st.tuples(st.just("date"), st.integers(-(10**12), 10**12))
    | st.tuples(st.just("time"), st.integers(0, 86_399))
)
def test_a_typed_literal_reads_back_as_its_value(value):
    typed = typed_literal(*value)
    assert parse_value(Literal(typed.value, typed.datatype.value)) == value
