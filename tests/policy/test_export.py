"""The ONNX graphs that ship with the package, held against the torch modules that they came from.

If the shipped graphs fail here and a new export passes, run `python tools/export_onnx.py`.
"""

import runpy
from pathlib import Path

import numpy as np
import pytest
import torch
from transformers import BertConfig, BertModel

from hoptrail.policy.encoder.compiled import network
from hoptrail.policy.encoder.compiled.policy import _open_session
from hoptrail.policy.encoder.features import MARKS, MENTION_FEATURES
from hoptrail.policy.encoder.head import Head


@pytest.fixture(scope="module", params=["shipped", "new"])
def graphs(request, tmp_path_factory):
    if request.param == "shipped":
        return network.GRAPHS
    folder = tmp_path_factory.mktemp("graphs")
    runpy.run_path(Path(__file__).parents[2] / "tools/export_onnx.py")["export_graphs"](folder)
    return [folder / path.name for path in network.GRAPHS]


@pytest.mark.parametrize(
    ("width", "heads", "layers", "tokens", "mentions"), [(12, 3, 1, 2, 1), (32, 2, 3, 40, 7)]
)
@torch.no_grad()
def test_the_graphs_give_what_torch_gives_for_any_bert(
    graphs, width, heads, layers, tokens, mentions, monkeypatch
):
    torch.manual_seed(0)
    sizes = {"hidden_size": width, "num_attention_heads": heads, "num_hidden_layers": layers}
    config = BertConfig(vocab_size=9, intermediate_size=20, layer_norm_eps=0.01, **sizes)
    bert, head = BertModel(config).eval(), Head(width).eval()
    for weight in (*bert.parameters(), *head.parameters()):
        weight += 0.2 * torch.randn_like(weight)
    words, marks = torch.randn(1, tokens, width), torch.rand(1, tokens, len(MARKS))
    spans = torch.rand(1, mentions, tokens).round()
    inputs = marks, spans, torch.rand(1, mentions, len(MENTION_FEATURES))
    present = torch.ones(1, tokens, dtype=torch.bool)
    expected = head(bert(inputs_embeds=words).last_hidden_state, present, *inputs)

    monkeypatch.setattr(network, "GRAPHS", graphs)
    weights = [
        *bert.named_parameters(),
        *head.named_parameters("head"),
        *head.named_buffers("head"),
    ]
    arrays = {name: weight.numpy() for name, weight in weights}
    built = network.build_network(config.to_dict(), arrays, with_head=True, quantised=False)
    session = _open_session({"network": np.frombuffer(built, np.uint8)})
    names = [value.name for value in session.get_inputs()]
    found = session.run(None, {n: x.numpy() for n, x in zip(names, (words, *inputs), strict=True)})
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, theirs.numpy(), rtol=1e-3, atol=1e-4, strict=True)
