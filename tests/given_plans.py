"""Plans on the demo's graph, written as a caller would write them."""

AMERICAS = "http://example.org/americas/"
STOP, COUNT = {"step": "stop"}, {"step": "reduce", "reduction": "count"}
COUNTRIES = {"step": "start", "types": [{"id": AMERICAS + "Country"}]}


def steps(*plan):
    return {"version": 1, "plan": list(plan)}


def hop(relation, direction="forward"):
    return {"relation": AMERICAS + relation, "direction": direction}


def start(name):
    return {"step": "start", "terms": [{"id": AMERICAS + name}]}


def follow(relation, direction="forward"):
    return {"step": "follow", **hop(relation, direction)}


def keep(relation, name):
    return {"step": "keep", "path": [hop(relation)], "test": "=", "terms": start(name)["terms"]}


def larger(area):
    quantity = {"kind": "number", "low": area, "high": area, "text": str(area)}
    return {"step": "keep", "path": [hop("area")], "test": ">", "quantity": quantity}


def column(relation):
    return {"step": "column", "expression": {"path": [hop(relation)]}}


def names(answer):
    return {item.get("name", item.get("value")) for item in answer.answers}
