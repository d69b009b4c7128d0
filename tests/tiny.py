"""Training runs of a few seconds, on a tiny backbone, for tests that need no learning."""

import string

import hoptrail

BRIEF = {"rounds": 1, "epochs": 1, "fewest_updates": 1, "tuned_layers": 1, "synthetic": 0}
BRIEF |= {"training_beam": 1, "simulations": 0, "guided_width": 2, "exclusion": "answer"}
BRIEF |= {"search": {"beam_states": 2, "beam_steps": 2}}


def write_backbone(folder):
    """Save a BERT with random weights, which reads a text letter by letter."""
    import torch
    import transformers

    letters = [*string.ascii_lowercase, *(f"##{letter}" for letter in string.ascii_lowercase)]
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters]
    transformers.BertTokenizer({p: n for n, p in enumerate(pieces)}).save_pretrained(folder)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    config = transformers.BertConfig(vocab_size=len(pieces), num_hidden_layers=1, **sizes)
    torch.manual_seed(0)
    transformers.BertModel(config).save_pretrained(folder)
    return str(folder)


def train(graph, questions, out, config=None, **options):
    """Train as briefly as can be."""
    config = BRIEF | (config or {})
    return hoptrail.train(graph, questions, out, config=config, device="cpu", **options)
