"""Load the teacher that `--teacher` names."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Sequence

from hoptrail.diagnosis.teachers.embedding import EmbeddingTeacher, Vectors
from hoptrail.diagnosis.teachers.language_model import LanguageModelTeacher
from hoptrail.diagnosis.teachers.protocol import Teacher
from hoptrail.errors import InputError
from hoptrail.policy.protocol import Policy

_HUB_NAME = re.compile(r"\w[\w.-]*(/[\w.-]+)?")


def load_teacher(name: str | None, policy: Policy, device: str) -> Teacher:
    """Return the teacher for a value of `--teacher`.

    Args:
        name: The URL of an OpenAI-compatible endpoint, a language model's name or folder, or None
            for the default teacher, which uses sentence embeddings.
        policy: Lends its pretrained encoder to the default teacher.
        device: Where a local model runs.

    Raises:
        InputError: The name is none of those, or the model cannot chat.
        TeacherError: The model cannot be downloaded.
    """
    if name is None:
        return EmbeddingTeacher(sentence_embedder(policy, device))
    if re.match(r"https?://", name, re.IGNORECASE):
        from hoptrail.diagnosis.teachers.endpoint import EndpointChat

        return LanguageModelTeacher(EndpointChat(name))
    # A mistyped URL may hold a secret, so it is neither shown nor looked up on the hub.
    if not (os.path.isdir(name) or _HUB_NAME.fullmatch(name)):  # noqa: PTH112 - never raises
        raise InputError(
            "the teacher is not a folder, a Hugging Face model's name or a URL.\n"
            "Check the folder's path. A URL begins with http:// or https://."
        )
    from hoptrail.diagnosis.teachers.local import LocalChat

    return LanguageModelTeacher(LocalChat(name, device))


def sentence_embedder(policy: Policy, device: str) -> Callable[[Sequence[str]], Sequence[Vectors]]:
    """Return a function that gives a unit vector, [width], for each of some texts.

    Args:
        policy: Its pretrained encoder is used if it has one, and otherwise the default encoder.
        device: Where the default encoder runs.
    """
    from hoptrail.policy.backbone import choose_device
    from hoptrail.policy.encoder.policy import DEFAULT_BACKBONE, EncoderPolicy

    if not isinstance(policy, EncoderPolicy):
        policy = EncoderPolicy.untrained(DEFAULT_BACKBONE, 0, choose_device(device))
    return policy.embed
