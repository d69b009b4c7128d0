"""A question's words are marked where the graph's schema has them too."""

from plans.shop import write_shop

import hoptrail
from hoptrail.policy.encoder.schema_words import SchemaWords


def marks(graph, text):
    found = {}
    for (start, end), mark in SchemaWords(graph).find(text):
        found.setdefault(text[start:end], set()).add(mark)
    return found


def test_words_of_relations_and_types_are_marked_and_those_of_hidden_ones_are_not(tmp_path):
    shop, text = write_shop(tmp_path), "The prices and stocking of products, by colour"
    assert marks(hoptrail.open_graph(shop), text) == {
        "prices": {"relation word", "relation's root", "whole relation", "number's word"},
        "stocking": {"relation's root"},
        "products": {"type word", "relation word", "relation's root", "number's word"},  # its id
    }
    hidden = hoptrail.open_graph(shop, {"relations": {"Product.price": {"hide": True}}})
    assert "prices" not in marks(hidden, text)
