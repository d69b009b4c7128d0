import pytest
import torch
from transformers import AutoModel, BertConfig, LlamaConfig

from hoptrail.errors import InputError
from hoptrail.policy import backbone
from hoptrail.policy.backbone import check_memory, load_pretrained
from hoptrail.policy.loading import untrained_policy
from hoptrail.training.settings import Settings


@pytest.mark.parametrize(
    ("config", "size"),
    [
        (LlamaConfig(), "6.7 billion parameters take 27.0 GB"),
        (BertConfig(hidden_size=6144, num_hidden_layers=24), "4.8 billion parameters take 19.0 GB"),
    ],
)
def test_a_backbone_too_large_is_refused_from_its_config_alone(config, size, tmp_path, monkeypatch):
    monkeypatch.setattr("hoptrail.policy.backbone.free_memory", lambda _: 16 * 10**9)
    config.save_pretrained(tmp_path)
    with pytest.raises(InputError, match=f"{size}.* 16.0 GB free"):
        untrained_policy(Settings(backbone=str(tmp_path)).model_dump(), "cpu")


def test_training_needs_more_room_than_answering(tmp_path, monkeypatch):
    monkeypatch.setattr("hoptrail.policy.backbone.free_memory", lambda _: 36 * 10**9)
    LlamaConfig().save_pretrained(tmp_path)
    check_memory(str(tmp_path), training=False)
    with pytest.raises(InputError, match="training it needs"):
        check_memory(str(tmp_path), training=True)


def test_a_downloaded_backbone_loads_without_asking_the_hub(encoder, encoder_settings, caplog):
    with caplog.at_level("INFO"):
        load_pretrained(encoder_settings.backbone, AutoModel, torch.float32)
    assert "HTTP Request" not in caplog.text


def test_a_container_s_limit_bounds_the_free_memory(tmp_path, monkeypatch):
    limit = tmp_path / "memory.max"
    monkeypatch.setattr(backbone, "_CONTAINER_LIMITS", (limit,))
    limit.write_text("1000\n")
    assert backbone.free_memory(torch.device("cpu")) == 1000
    limit.write_text("max\n")
    assert backbone.free_memory(torch.device("cpu")) > 1000
