"""Read the model folders of earlier releases. A migration changes no file."""

import json
from typing import Any

from hoptrail.model.usage import ANY_WORD, SOLVED, STEP_PREFIX, UNSOLVED, part_name
from hoptrail.plans.records import plan_from_json
from hoptrail.storage import StoredFolder


def separate_profile(folder: StoredFolder) -> None:
    """Format 1 to 2: gather the exclusion mode, the calibration and the examples in a profile.

    Format 1 recorded neither schema nor description. The relations that the model used stand in for
    the schema: those of its word usage or, if it has none, those of its examples. Its weights have
    never met the steps that make tables, so it is not offered them.
    """
    model = folder.read_json("model.json")
    calibrator: dict[str, Any] = {"weights": {}, "usage": {}}
    if "caution.json" in model["checksums"]:
        calibrator = folder.read_json("caution.json")
    parts = calibrator["usage"].get(ANY_WORD, {}).keys() - {SOLVED, UNSOLVED}
    relations = {part for part in parts if not part.startswith(STEP_PREFIX)}
    if not relations:
        examples = map(json.loads, (folder.path / "questions.jsonl").read_bytes().splitlines())
        steps = (step for x in examples for plan in x["plans"][:1] for step in plan_from_json(plan))
        relations = {part_name(hop.relation) for step in steps for hop in step.hops}
    model["has_profile"] = True
    model["search"]["tables"] = False
    folder.records["profile/profile.json"] = {
        "schema": {"relations": sorted(relations), "types": [], "complete": False},
        "description": None,
        "exclusion": model.pop("exclusion"),
        "calibration": calibrator["weights"],
        "word_usage": calibrator["usage"],
        "examples": "questions.jsonl",
    }
