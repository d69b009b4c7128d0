"""The teacher that `--teacher` names."""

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
    """An endpoint for a URL, a local model for any other name, and without one the default."""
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
    """Unit vectors from the policy's own pretrained encoder, or else from the default one."""
    from hoptrail.policy.backbone import choose_device
    from hoptrail.policy.encoder.policy import DEFAULT_BACKBONE, EncoderPolicy

    if not isinstance(policy, EncoderPolicy):
        policy = EncoderPolicy.untrained(DEFAULT_BACKBONE, 0, choose_device(device))
    return policy.embed
