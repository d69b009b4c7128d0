"""A Hugging Face language model, run in this process."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM
from transformers.utils.hub import cached_file

from hoptrail.diagnosis.teachers.prompts import Message, escaped
from hoptrail.diagnosis.teachers.protocol import TeacherError
from hoptrail.errors import HoptrailError, InputError
from hoptrail.policy import backbone

_REMEDY = "Give an instruction-tuned model with --teacher, or leave that option out."


class LocalChat:
    """The Chat protocol on an instruction-tuned model, by name or folder."""

    def __init__(self, name: str, device: str) -> None:
        self._name, self._device = name, backbone.choose_device(device)
        try:
            config = backbone.read_config(name)
        except InputError:
            raise
        except HoptrailError as error:  # its remedy is for --backbone
            raise TeacherError(
                f"could not download the teacher {name}.\nCheck the name and the connection to "
                "huggingface.co. For an endpoint, give a URL that begins with http:// or https://."
            ) from error
        if not backbone.is_causal_config(config):
            raise InputError(f"{name} is no causal language model, so it cannot write.\n{_REMEDY}")
        backbone.check_memory(name, training=False, device=self._device)
        dtype = backbone.causal_dtype(self._device)
        model, self._tokenizer = backbone.load_pretrained(name, AutoModelForCausalLM, dtype)
        if not self._tokenizer.chat_template:
            raise InputError(f"{name} has no chat template.\n{_REMEDY}")
        self._model = model.to(self._device).eval()
        self._context = getattr(config, "max_position_embeddings", math.inf)
        added = self._tokenizer.added_tokens_decoder.values()
        controls = "|".join(re.escape(token.content) for token in added if token.special)
        self._controls = re.compile(f"(?=(?:{controls or '(?!)'})).")
        self.identity = f"{name} {_version(name)}"

    def reply(self, prompt: Sequence[Message], tokens: int) -> str:
        turns = [turn | {"content": self._escaped(turn["content"])} for turn in prompt]
        inputs = self._tokenizer.apply_chat_template(
            turns,
            add_generation_prompt=True,
            enable_thinking=False,
            return_dict=True,
            return_tensors="pt",
        ).to(self._device)
        length = inputs["input_ids"].shape[1]
        if length + tokens > self._context:
            return ""
        try:
            output = self._model.generate(**inputs, max_new_tokens=tokens, do_sample=False)
        except torch.OutOfMemoryError as error:
            raise TeacherError(
                f"the teacher {self._name} ran out of memory on {self._device}.\n"
                "Choose a smaller model, or serve it from another machine and give its URL."
            ) from error
        return str(self._tokenizer.decode(output[0, length:], skip_special_tokens=True))

    def _escaped(self, text: str) -> str:
        """Return the text with this model's control tokens escaped, so that they are only text."""
        return self._controls.sub(lambda found: escaped(found[0]), text)


def _version(name: str) -> object:
    """Return the model's files with sizes and times, since it may be replaced under its name."""
    folder = Path(cached_file(name, "config.json", local_files_only=True) or name).parent
    files = sorted(path for path in folder.resolve().iterdir() if path.is_file())
    return [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in files]
