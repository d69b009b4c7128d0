import pytest

from hoptrail.english.inflection import counted, heading_stem, singulars, stem, verb_stem
from hoptrail.english.numbers import ordinal


@pytest.mark.parametrize(
    ("plural", "singular"), [("cities", "city"), ("wives", "wife"), ("salesmen", "salesman")]
)
def test_a_plural_offers_its_singular(plural, singular):
    assert singular in singulars(plural)


@pytest.mark.parametrize(
    ("word", "stems"),
    [
        ("companies", ["companie", "compan", "compan"]),
        ("living", ["living", "liv", "living"]),
        ("dies", ["die", "die", "d"]),
        ("class", ["class", "clas", "class"]),
    ],
)
def test_the_stems_are_those_that_models_and_graphs_store(word, stems):
    assert [stem(word), verb_stem(word), heading_stem(word)] == stems


def test_numbers_are_worded_with_their_endings():
    assert [counted(count, "pair") for count in (0, 1, 1200)] == [
        "0 pairs",
        "1 pair",
        "1,200 pairs",
    ]
    assert list(map(ordinal, (1, 2, 3, 4, 12, 22))) == ["1st", "2nd", "3rd", "4th", "12th", "22nd"]
