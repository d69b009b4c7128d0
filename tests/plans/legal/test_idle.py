"""Steps that change nothing are found, unless a word of the question asks for them."""

import pytest
from graph.imported import import_files

from hoptrail.graph.terms import Hop, Node
from hoptrail.linking.linker import Linker
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.legal.idle import without_idle_steps
from hoptrail.plans.legal.space import PlanSpace
from hoptrail.plans.steps import Follow, Keep, Start, Stop

FACTS = "Ann|manages|Bo\nCy|manages|Ann\nAnn|drives|Van\nCy|drives|Bus\nBo|lives in|Oslo\n"
BO, MANAGER = Start((Node("Bo"),)), Follow(Hop("manages", "backward"))
REPORT, DRIVES, DRIVER = (
    Follow(Hop("manages")),
    Follow(Hop("drives")),
    Follow(Hop("drives", "backward")),
)
DRIVING = Keep((Hop("drives"),), "has")


@pytest.fixture(scope="module")
def staff(tmp_path_factory):
    return import_files(tmp_path_factory.mktemp("staff"), {"staff.txt": FACTS})


@pytest.mark.parametrize(
    ("text", "steps", "shorter"),
    [
        ("Who manages Bo?", (MANAGER, REPORT, MANAGER, DRIVES, DRIVER), (MANAGER,)),
        ("Who manages Bo?", (MANAGER, DRIVING), (MANAGER,)),
        ("Who manages Bo?", (MANAGER,), None),
        ("Who manages Bo and drives?", (MANAGER, DRIVING), None),
        ("Who manages the manager of Bo?", (MANAGER, MANAGER), None),
        ("Whom does Bo's manager manage?", (MANAGER, REPORT), None),
    ],
)
def test_only_steps_that_no_word_asks_for_are_dropped(staff, text, steps, shorter):
    space = PlanSpace(Grammar(staff), text, Linker(staff).link(text, ()), "never")
    state = space.root
    for step in (BO, *steps, Stop()):
        legal = space.legal_steps(state)
        choice = space.position(legal, step)
        state = space.advance(state, legal[choice], choice)
    assert without_idle_steps(space, state) == (shorter and (BO, *shorter, Stop()))
