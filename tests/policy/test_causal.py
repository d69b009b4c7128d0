import random
import sys

import numpy as np
import pytest
import torch
from transformers import AutoConfig, AutoModelForCausalLM

from hoptrail.answering.answerer import Answerer
from hoptrail.errors import InputError
from hoptrail.graph.terms import Hop
from hoptrail.plans.legal.states import LegalStep
from hoptrail.plans.steps import Follow, Reduce, Stop
from hoptrail.policy.causal import scorer as limits
from hoptrail.policy.causal.network import Network
from hoptrail.policy.causal.policy import CausalPolicy
from hoptrail.policy.causal.trie import TokenTree
from hoptrail.policy.loading import untrained_policy, with_proxy_search
from hoptrail.questions.record import Question
from hoptrail.search.beam import beam_search
from hoptrail.search.tree import Tree, with_ancestors

TINY = {
    "vocab_size": 200,
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "initializer_range": 0.2,
}
GATED = {"intermediate_size": 32, "num_key_value_heads": 1, "head_dim": 16}


def started(answerer, question, policy=None):
    """A question's tree, and the branch of its first start."""
    space = answerer.space(question)
    tree = Tree(space, (policy or answerer.policy).read([space])[0])
    return tree, tree.child(tree.root, 0)


def replayed(policy, tree, branches):
    states = [branch.state for branch in with_ancestors(branches)]
    return policy.replay([tree.scorer.record(states, set(), random.Random(0))])


def test_the_lines_that_saved_models_depend_on(causal, family_graph):
    answerer = Answerer(family_graph, causal.policy, "back", causal.settings)
    tree, start = started(answerer, Question("1", "Who works\nat Quillix?", topics=("Quillix",)))
    plan = (*start.state.plan, Follow(Hop("works_for", "backward")))
    ends = [tree.walk((*plan, Stop())), tree.walk((*plan, Reduce("count")))]
    record = tree.scorer.record([b.state for b in with_ancestors(ends)], set(), random.Random(0))
    assert causal.policy.tokenizer.decode(record.tree.ids) == (
        "<|im_start|> Who works at Quillix?\n Quillix\n works for backwards\n\n count them\n"
    )


def test_the_prompt_is_read_once_and_unlikely_steps_never(causal, questions):
    read = []
    embeddings = causal.policy.network.backbone.get_input_embeddings()
    with embeddings.register_forward_hook(lambda _, ids, __: read.extend(ids[0][0].tolist())):
        tree, start = started(causal, questions[0])
        read_at_root = len(read)
        tree.expand(start)
    tokenised = [
        causal.policy.plan_tokenizer.step(causal.grammar, o.step) for o in start.legal_steps
    ]
    assert read.count(causal.policy.tokenizer.bos_token_id) == 1
    assert len(read) - read_at_root < min(2 * limits.TOKENS_PER_STATE, sum(map(len, tokenised)) / 2)


def test_a_step_that_was_not_read_can_still_be_taken(causal, questions, monkeypatch):
    def after_the_last_step():
        tree, start = started(causal, questions[2])
        branch = tree.child(start, len(tree.expand(start).log_probs) - 1)
        monkeypatch.setattr(limits, "TOKENS_PER_STATE", 10_000)
        return branch.value, tree.expand(branch).log_probs

    monkeypatch.setattr(limits, "LEAST_LOG_PROB", -np.inf)
    monkeypatch.setattr(limits, "TOKENS_PER_STATE", 0)
    (unread, lazily), (read, fully) = after_the_last_step(), after_the_last_step()
    assert unread < read
    assert lazily == pytest.approx(fully, abs=2e-3)


def test_steps_with_the_same_words_are_equally_likely(causal, questions):
    tree, start = started(causal, questions[2])
    legal_steps = [LegalStep(Reduce("count")), LegalStep(Reduce("count"))]
    log_probs, _ = tree.scorer.score_steps(start.state, legal_steps)
    assert np.exp(log_probs) == pytest.approx([0.5, 0.5], abs=1e-4)


def test_a_proxy_records_for_the_language_model_without_running_it(causal, encoder, questions):
    def refuse(*_):
        raise AssertionError("the language model ran")

    with causal.policy.network.backbone.get_input_embeddings().register_forward_hook(refuse):
        tree, _ = started(encoder, questions[0], with_proxy_search(encoder.policy, causal.policy))
        found = beam_search(tree, encoder.settings)[:3]
    own, _ = started(causal, questions[0])
    walked = [own.walk(branch.state.plan) for branch in found]
    expected = replayed(causal.policy, own, walked).log_probs
    assert torch.equal(replayed(causal.policy, tree, found).log_probs, expected)


@pytest.mark.parametrize(
    ("family", "fields", "packs"),
    [
        ("llama", GATED, True),
        ("qwen3", GATED, True),
        ("gemma3_text", GATED, True),
        ("gpt2", {}, True),
        ("gpt_neox", {"intermediate_size": 32}, True),
        ("bloom", {}, False),
        ("lfm2", GATED | {"layer_types": ["conv", "full_attention"]}, False),
        ("mamba", {}, False),
    ],
)
def test_every_architecture_reads_a_tree_as_it_reads_each_branch(family, fields, packs):
    torch.manual_seed(0)
    model = AutoModelForCausalLM.from_config(AutoConfig.for_model(family, **TINY, **fields))
    decoder = Network(model, tuned_layers=1, rank=2, checkpointing=False).decoder
    tree = TokenTree(np.arange(10, 16), np.array([-1, 0, 1, 2, 1, 4]))
    plain = model.get_decoder()(input_ids=torch.tensor([[10, 11, 14, 15]])).last_hidden_state[0]
    prompt = TokenTree(tree.ids[:2], tree.parents[:2])
    cached, _ = decoder.read_on(tree, 2, decoder.read_on(prompt, 0, [])[1])
    assert decoder.packs == packs
    assert torch.allclose(decoder.read([prompt, tree])[[2, 3, 6, 7]], plain, atol=1e-4)
    assert torch.allclose(cached[2:], plain[2:], atol=1e-4)


def test_the_set_up_for_a_gpu_gives_nearly_the_same_gradients(small_lm, causal, questions):
    def gradient(dtype, checkpointing):
        torch.manual_seed(0)
        model = AutoModelForCausalLM.from_pretrained(small_lm, dtype=dtype)
        policy = CausalPolicy(Network(model, 1, 4, checkpointing), causal.policy.tokenizer)
        assert policy.network.decoder.packs
        assert {weight.dtype for weight in policy.backbone_parameters()} == {torch.float32}
        tree, start = started(causal, questions[2], policy)
        ends, calls = [tree.child(start, 1)], []
        for layer in model.get_decoder().layers:
            layer.mlp.register_forward_pre_hook(lambda *_: calls.append(1))
        policy.network.train()
        replayed(policy, tree, ends).log_probs.sum().backward()
        assert len(calls) == 2 + checkpointing  # only the tuned layer runs again
        return torch.cat([weight.grad.flatten() for weight in policy.backbone_parameters()])

    exact, halved = gradient(torch.float32, False), gradient(torch.bfloat16, True)
    assert torch.cosine_similarity(exact, halved, 0) > 0.95


def test_without_peft_the_error_names_the_extra(causal_settings, monkeypatch):
    monkeypatch.setitem(sys.modules, "peft", None)
    with pytest.raises(InputError, match=r"pip install '\.\[lm\]'"):
        untrained_policy(causal_settings.model_dump(), "cpu")


def test_a_language_model_must_have_a_tuned_layer(causal_settings):
    with pytest.raises(InputError, match="tuned_layers"):
        untrained_policy(causal_settings.model_dump() | {"tuned_layers": 0}, "cpu")
