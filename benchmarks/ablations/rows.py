"""Each data set's rows, as changes to the default settings.

Four keys are not settings: `preset`; `size`, the number of questions; `own_search`, in place of
the pilot's; and `decodings`, other ways for the trained model to answer.
"""

# The paper's own model: steps are scored one by one, and plans are not ranked as wholes.
_STEPS = {"search": {"ranking": "steps"}}
_FLOW_ALONE = _STEPS | {"method": "fdport", "flow_weight": 1.0, "likelihood_weight": 0.0}
_DECODINGS = {
    "no search": {"beam_states": 1, "beam_steps": 1, "value_weight": 0.0},
    "no policy": {"policy_weight": 0.0, "value_weight": 10.0},
    "no value": {"value_weight": 0.0},
}

_OBJECTIVES = {
    "steps-sft": _STEPS | {"method": "sft"},
    "steps-dpo": _STEPS | {"method": "dpo"},
    "adjacent-alone": _FLOW_ALONE | {"flow": "adjacent"},
    "flow-alone": _FLOW_ALONE,
    "flow-alone-sum": _FLOW_ALONE | {"flow_reduction": "sum"},
    "flow-alone-detached": _FLOW_ALONE | {"detach_value": True},
    "sft": {"method": "sft"},
    "flow-0.02": {"method": "fdport"},
    "flow-0.2": {"method": "fdport", "flow_weight": 0.2},
    "flow-1": {"method": "fdport", "flow_weight": 1.0},
}
_TREES_ALONE = {"training_beam": 0, "guided_width": 0, "trees": 8, "simulations": 20}
_TREES_ALONE |= {"search": {"pool_untried": False}}
_OWN = {"method": "fdport", "own_search": True}
_SEARCHES = {
    "own-search": _OWN,
    "no-extra-visit": _OWN | {"search": {"extra_visits": 0}},
    "plain-reward": _OWN | {"reward": "plain"},
    "trees-alone": _OWN | _TREES_ALONE,
    "preset": {"preset": "fd-port", "own_search": True},
}


def _dr2(**changes):
    return {"method": "dr2", "dr2": changes}


ROWS = {
    "pole": _OBJECTIVES | _SEARCHES,
    "cwq": _OBJECTIVES,
    "webqsp": {
        "sft": {"method": "sft"},
        "dr2": _dr2(),
        "pooled": _dr2(pooling="relations"),
        "threshold-0.3": _dr2(threshold=0.3),
        "threshold-0.45": _dr2(threshold=0.45),
        "fdport+dr2": {"method": "fdport+dr2"},
        "threshold-0.6": _dr2(threshold=0.6),
        "threshold-0.9": _dr2(threshold=0.9),
        "no-inverse": _dr2(inverse_questions=False),
        "no-judge": _dr2(judge=False),
        "no-pairs": _dr2(summarise=False),
        "fdport": {"method": "fdport"},
        "1000-questions": {"method": "fdport", "size": 1000},
        "300-questions": {"method": "fdport", "size": 300},
        "steps": _STEPS | {"method": "fdport", "decodings": _DECODINGS},
    },
    "corpus": dict.fromkeys(["nothing", "rounds", "dr2"]),
}
