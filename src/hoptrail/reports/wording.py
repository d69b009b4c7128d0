"""The words for a diagnosis that the terminal and the report share."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from hoptrail.english.inflection import counted

VERDICTS = {
    "defect": "The model's defect",
    "ambiguous": "The questions do not distinguish them",
    "too few examples": "Too few examples to judge",
    "not judged": "Not judged",
}
ERRORS = {
    "main_path": "Main path",
    "filter": "Filter",
    "inexact_gold": "Gold plan inexact too",
    "no_gold": "No gold plan",
}


def coverage(diagnosis: Mapping[str, Any]) -> str:
    """Return a sentence on which questions were examined, and where their gold plans came from.

    Args:
        diagnosis: The JSON of `diagnose`.
    """
    gold, trained = diagnosis["gold_plans"], diagnosis.get("training_questions")
    total = sum(gold.values())
    examined = f"Examined {counted(total, 'question')}"
    if gold["none"] == total:
        return (
            f"{examined}, but no plan gives the answers of any, so nothing can be said about "
            "confusion. Check that the questions, their topics and their answers are of this graph."
        )
    parts = {
        "given": "as saved with the model" if trained else "from their queries",
        "searched": "found by search",
        "none": "unknown, and so left out of the pairs",
    }
    sources = "; ".join(f"{gold[key]:,} {words}" for key, words in parts.items() if gold[key])
    caution = " that the model trained on; new questions show more confusion" if trained else ""
    return f"{examined}{caution}. Gold plans: {sources}."
