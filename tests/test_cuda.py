"""What differs on a GPU. The backbones have random weights, so these tests download nothing."""

import json

import family
import numpy as np
import pytest
import tiny
import torch
import transformers
from learning import SEED, assert_learned, f1
from tokenizers import ByteLevelBPETokenizer

import hoptrail
from hoptrail.model.folder import load_model
from hoptrail.training.run.distributed import DistributedGroup

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")

TRAIN = family.with_queries(family.questions(family.SEEN, 200))
LEARNING = {"rounds": 2, "fewest_updates": 150, "synthetic": 0, "backbone_rate": 1e-3}
QUESTION = "Where was Alavex born?"


@pytest.fixture(scope="module")
def backbones(tmp_path_factory):
    """A BERT and a Llama, by the kind of policy, with a vocabulary made from the questions."""
    words = ByteLevelBPETokenizer(add_prefix_space=True)
    texts = [x["question"] for x in TRAIN] + ["born in works for based in backwards"] * 2
    words.train_from_iterator(texts, special_tokens=["<pad>", "<s>", "</s>"], show_progress=False)
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=words._tokenizer, pad_token="<pad>", bos_token="<s>", eos_token="</s>"
    )
    sizes = {"hidden_size": 128, "intermediate_size": 256, "num_attention_heads": 4}
    sizes |= {"num_hidden_layers": 2}
    torch.manual_seed(SEED)
    causal = tmp_path_factory.mktemp("llama")
    config = transformers.LlamaConfig(vocab_size=len(tokenizer), **sizes)
    transformers.LlamaForCausalLM(config).save_pretrained(causal)
    tokenizer.save_pretrained(causal)
    encoder = tiny.write_backbone(tmp_path_factory.mktemp("bert"), **sizes)
    return {"encoder": encoder, "causal": str(causal)}


@pytest.fixture(scope="module", params=["encoder", "causal"])
def kind(request):
    return request.param


@pytest.fixture(scope="module")
def model(kind, backbones, family_graph, tmp_path_factory):
    out = tmp_path_factory.mktemp(kind) / "model"
    options = {"backbone": backbones[kind], "config": LEARNING, "seed": SEED, "device": "cuda"}
    return hoptrail.train(family_graph, TRAIN, out, method="fdport", **options).model


def test_a_model_learns(model, family_graph, unseen_questions, untrained_f1):
    engine = hoptrail.Engine(family_graph, model, device="cuda")
    assert_learned(f1(engine, unseen_questions), untrained_f1, at_least=80, margin=20)


def test_the_cpu_gives_its_answers_too(model, family_graph, unseen_questions):
    def answers(device):
        engine = hoptrail.Engine(family_graph, model, device=device)
        return [engine.ask(x["question"]).answers for x in unseen_questions]

    assert np.mean([a == b for a, b in zip(answers("cuda"), answers("cpu"), strict=True)]) > 0.95


def test_only_a_language_model_s_frozen_weights_are_halved(kind, model):
    weights = list(load_model(model, "auto").policy.network.parameters())
    halved = kind == "causal" and torch.cuda.is_bf16_supported(including_emulation=False)
    assert all(weight.is_cuda for weight in weights)
    assert {w.dtype for w in weights if w.requires_grad} == {torch.float32}
    frozen = {w.dtype for w in weights if not w.requires_grad}
    assert frozen == {torch.bfloat16 if halved else torch.float32}


def test_a_model_is_diagnosed(model, family_graph, backbones):
    mislabelled = [x | {"question": x["question"].replace("mother", "spouse")} for x in TRAIN[:60]]
    options = {"model": model, "teacher": backbones["causal"], "device": "cuda"}
    found = hoptrail.diagnose(family_graph, mislabelled, **options)
    assert "mother" in json.dumps(found["pairs"]) and not found.get("teacher_error")


def test_a_model_learns_corrections(model, family_graph, tmp_path):
    told = {"question": "Alavex's cradle?", "answers": [family.facts()["Alavex", "born_in"]]}
    hoptrail.train(family_graph, [told], tmp_path / "m", from_model=model, device="cuda")
    assert f1(hoptrail.Engine(family_graph, tmp_path / "m", device="cuda"), [told]) == 100


@pytest.mark.parametrize("method", ["sft", "dpo", "dr2", "fdport+dr2", "auto"])
def test_every_method_runs(kind, backbones, family_graph, tmp_path, method):
    questions = None if method == "auto" else TRAIN[:40]
    config = {"synthetic": 40, "first_round": 40, "round_questions": 40} if not questions else {}
    options = {"backbone": backbones[kind], "method": method, "device": "cuda"}
    report = tiny.train(family_graph, questions, tmp_path / "m", config, **options)
    assert report.history and all(np.isfinite(entry["loss"]) for entry in report.history)


def test_an_interrupted_run_resumes(kind, backbones, family_graph, tmp_path):
    def train(out, on_progress=None):
        options = {"backbone": backbones[kind], "device": "cuda", "on_progress": on_progress}
        return tiny.train(family_graph, TRAIN[:20], tmp_path / out, {"rounds": 2}, **options)

    def interrupt(progress):
        if progress.stage.startswith("round 2"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train("resumed", interrupt)
    stages = []
    runs = train("whole"), train("resumed", lambda progress: stages.append(progress.stage))
    assert not [stage for stage in stages if stage.startswith("round 1")]
    whole, resumed = ([entry["loss"] for entry in run.history] for run in runs)
    assert resumed == pytest.approx(whole, rel=0.02)


def test_a_base_is_pretrained_and_trained_on(backbones, family_file, tmp_path):
    family.write_questions(tmp_path / "q.jsonl", TRAIN[:20])
    entry = f'[[graphs]]\nsource = {json.dumps(str(family_file))}\nquestions = ["q.jsonl"]\n'
    (tmp_path / "corpus.toml").write_text(f"{entry}{entry}held_out = true\n")
    options = {"backbone": backbones["encoder"], "config": tiny.BRIEF, "device": "cuda"}
    base = hoptrail.pretrain(tmp_path / "corpus.toml", tmp_path / "base", **options)
    report = tiny.train(family_file, TRAIN[:20], tmp_path / "m", base=base.model, device="cuda")
    assert base.dev_f1 is not None and report.history


def test_a_model_that_does_not_fit_is_refused(backbones, family_graph, tmp_path):
    transformers.LlamaConfig(num_hidden_layers=2000).save_pretrained(tmp_path / "huge")
    with pytest.raises(hoptrail.InputError, match=r"too large.* cuda:0 has .* GB free"):
        options = {"backbone": str(tmp_path / "huge"), "device": "cuda"}
        tiny.train(family_graph, TRAIN[:5], tmp_path / "m", **options)


def test_a_gpu_that_is_not_there_is_named(model, family_graph):
    with pytest.raises(hoptrail.InputError, match="'cuda:99' cannot be used"):
        hoptrail.Engine(family_graph, model, device="cuda:99").ask(QUESTION)


def test_gradients_pass_through_nccl(monkeypatch, tmp_path):
    """With one process, which is all that one GPU allows."""
    for name, value in {"WORLD_SIZE": "1", "RANK": "0", "LOCAL_RANK": "0"}.items():
        monkeypatch.setenv(name, value)
    torch.distributed.init_process_group("nccl", f"file://{tmp_path}/store", rank=0, world_size=1)
    group = DistributedGroup(cpu=False)
    used, unused = (torch.ones(2, device=group.device, requires_grad=True) for _ in range(2))
    (3 * used).sum().backward()
    assert group.add_gradients([used, unused], [0.5]) == [0.5] and group.gather("a") == ["a"]
    assert used.grad.is_cuda and used.grad.tolist() == [3, 3] and unused.grad is None
    torch.distributed.destroy_process_group()
