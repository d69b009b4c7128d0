from pathlib import Path

import pytest
import torch
from learning import SEED

import hoptrail
from hoptrail.answering.answerer import Answerer
from hoptrail.policy.loading import untrained_policy
from hoptrail.questions.record import Question
from hoptrail.search.settings import SearchSettings
from hoptrail.training.settings import Settings


@pytest.fixture(scope="session")
def company():
    return hoptrail.open_graph(Path(__file__).parents[1] / "data/company/graph.ttl")


@pytest.fixture(scope="session")
def questions():
    return [
        Question("1", "Which members of Team Lynx have a salary of at least 118000?"),
        Question("2", "How many robots are there?"),
        Question("3", "Who leads it?", topics=("Project Glacier",)),
    ]


@pytest.fixture(scope="session")
def perturbed(company):
    """Makes an answerer whose trained weights are random, so that no term of a score is zero."""

    def make(settings):
        policy = untrained_policy(settings.model_dump(), "cpu")
        with torch.no_grad():
            for weight in policy.network.parameters():
                if weight.requires_grad:
                    weight += 0.01 * torch.randn_like(weight)
        search = (
            SearchSettings(beam_states=2, beam_steps=2) if policy.is_causal_lm else settings.search
        )
        return Answerer(company, policy, "back", search)

    return make


@pytest.fixture(scope="session")
def encoder_settings():
    return Settings(seed=SEED)


@pytest.fixture(scope="session")
def causal_settings(small_lm):
    return Settings(backbone=small_lm, tuned_layers=1, seed=SEED)


@pytest.fixture(scope="session")
def encoder(perturbed, encoder_settings):
    return perturbed(encoder_settings)


@pytest.fixture(scope="session")
def causal(perturbed, causal_settings):
    return perturbed(causal_settings)
