"""The teacher that `--teacher` names."""

from __future__ import annotations

from hoptrail.diagnosis.teachers.borrowing import BorrowingTeacher
from hoptrail.diagnosis.teachers.protocol import Teacher
from hoptrail.policy.protocol import Policy


def choose_teacher(name: str | None, policy: Policy, device: str) -> Teacher:
    """The default teacher judges with the policy's own pretrained encoder, where it has one."""
    from hoptrail.policy.backbone import choose_device
    from hoptrail.policy.encoder import DEFAULT_BACKBONE, EncoderPolicy

    if not isinstance(policy, EncoderPolicy):
        policy = EncoderPolicy.untrained(DEFAULT_BACKBONE, 0, choose_device(device))
    return BorrowingTeacher(policy.embed)
