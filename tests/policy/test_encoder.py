import pytest

from hoptrail.model.folder import load_model


def test_a_loaded_model_encodes_new_relations_with_the_pretrained_weights(family_model, encoder):
    policy = load_model(family_model).policy
    assert "salary" not in policy.phrases.encoded
    policy.prepare(encoder.grammar)
    expected = encoder.policy.phrases.encoded["salary"]
    assert policy.phrases.encoded["salary"] == pytest.approx(expected, abs=1e-3)
