"""Score recorded states in torch, with gradients. A test holds this equal to `reading`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from hoptrail.policy.encoder.features import END, MOVE
from hoptrail.policy.encoder.head import squash
from hoptrail.policy.encoder.outputs import (
    EVIDENCE,
    MASKED,
    POLICY,
    VALUE,
    QuestionEncoding,
    ScorerWeights,
)
from hoptrail.policy.encoder.phrases import Phrases
from hoptrail.policy.encoder.scorer import ATTACHMENT_OF, Record
from hoptrail.policy.trainable import StateScores


def padded(arrays: Sequence[Any], device: torch.device) -> Tensor:
    """Stack arrays, filling each out with zeros along every axis."""
    arrays = [np.asarray(array) for array in arrays]
    shape = np.max([array.shape for array in arrays], 0)
    stacked = np.zeros((len(arrays), *shape), arrays[0].dtype)
    for row, array in zip(stacked, arrays, strict=True):
        row[tuple(map(slice, array.shape))] = array
    return torch.from_numpy(stacked).to(device)


def _pick(table: Tensor, rows: Tensor, columns: Tensor | None = None) -> Tensor:
    """`table[rows, columns]`, by the kernel whose gradient is quick and repeatable."""
    if columns is not None:
        rows, table = rows * table.shape[1] + columns, table.flatten(0, 1)
    return torch.unflatten(table.index_select(0, rows.flatten()), 0, rows.shape)


def _match(
    records: Sequence[Record],
    words: QuestionEncoding[Tensor],
    tables: ScorerWeights[Tensor],
    phrases: Phrases,
    present: Tensor,
) -> tuple[Tensor, Tensor]:
    """Each phrase's match with each token, and its own score. Row 0 of a question is no phrase."""
    device = present.device
    texts = {text: None for record in records for _, text in record.parts}
    numbers = {text: number for number, text in enumerate(texts)}
    found = [phrases.get(text) for text in texts] or [phrases.get("")]
    vectors = torch.from_numpy(np.array([phrase.vector for phrase in found])).to(device)
    buckets = torch.tensor([phrase.bucket for phrase in found], device=device)
    queries = vectors @ tables.projection + _pick(tables.corrections, buckets)

    parts = [[(0, 0), *((role, numbers[text]) for role, text in r.parts)] for r in records]
    roles, which = padded(parts, device).unbind(2)
    front = ((1, 0), (0, 0))
    word_matches = padded([np.pad(r.word_matches, front) for r in records], device).float()
    overlaps = padded([np.pad(r.overlaps, front) for r in records], device)
    scales, tokens = _pick(tables.scales, roles), present.shape[1]
    by_role = _pick(queries, which) @ words.keys.flatten(1, 2).transpose(1, 2)
    by_role = torch.unflatten(by_role, 2, (-1, tokens))
    matches = by_role.gather(2, roles[..., None, None].expand(-1, -1, 1, tokens))[:, :, 0]
    for half, directions in enumerate(vectors.chunk(2, 1)):
        cosines = _pick(directions, which) @ words.units.transpose(1, 2)
        matches = matches + scales[..., half, None] * cosines
    matches = matches + scales[..., 2:3] * word_matches
    peaks = matches.masked_fill(~present[:, None], MASKED).logsumexp(2)
    peaks = peaks - present.sum(1, keepdim=True).log()
    own = (scales[..., 3:-1] * overlaps).sum(2) + scales[..., -1] * peaks
    real = torch.arange(roles.shape[1], device=device) > 0
    return matches * real[:, None], own * real


def replay(
    records: Sequence[Record],
    words: QuestionEncoding[Tensor],
    tables: ScorerWeights[Tensor],
    phrases: Phrases,
    present: Tensor,
) -> StateScores:
    """Score the records' states, one depth at a time."""
    device = present.device

    def joined(arrays: Sequence[Any]) -> Tensor:
        return torch.from_numpy(np.concatenate(arrays)).to(device)

    first_state = np.cumsum([0] + [len(r.depths) for r in records])
    first_step = np.cumsum([0] + [len(r.sources) for r in records])
    asker = joined([np.full(len(r.sources), i) for i, r in enumerate(records)])
    state_asker = joined([np.full(len(r.depths), i) for i, r in enumerate(records)])
    sources = joined([r.sources + first_state[i] for i, r in enumerate(records)])
    arrivals = joined([r.arrivals + first_step[i] for i, r in enumerate(records)])
    depths = joined([r.depths for r in records])
    kinds, parts, mentions, features = map(joined, zip(*(r.steps for r in records), strict=True))
    attachments = torch.from_numpy(ATTACHMENT_OF).to(device)[kinds]

    # What does not depend on the steps before.
    matches, own = _match(records, words, tables, phrases, present)
    mentioned, mentions = mentions >= 0, mentions.clamp(min=0)
    spans = padded([r.tokens.spans for r in records], device)[asker, mentions] * mentioned[:, None]
    allowed = present[asker] & ((spans > 0) | ~spans.any(1, keepdim=True))
    outputs = _pick(words.outputs, asker, kinds)
    resting = _pick(matches, asker[:, None], parts).sum(1) + outputs[..., EVIDENCE]
    resting = resting + MASKED * ~allowed
    scores = (features[..., None] * _pick(tables.feature_weights, kinds)).sum(1)
    fixed = scores[:, EVIDENCE] + _pick(own, asker[:, None], parts).sum(1)
    fixed = fixed + (features * _pick(words.feature_weights, asker, attachments)).sum(1)
    by_mention = _pick(words.mention_scores, asker, mentions).gather(1, attachments[:, None])
    fixed = fixed + mentioned * by_mention[:, 0]
    reuse = _pick(tables.reuse, kinds)

    # Only the states need the chain. Their rivals are scored afterwards, all at once.
    def rest(steps: Tensor, links: Tensor, explained: Tensor) -> Tensor:
        return _pick(resting, steps) + links.log() - _pick(reuse, steps)[:, None] * explained

    place = torch.zeros(len(depths), present.shape[1], device=device)
    explained = torch.zeros_like(place)
    place[:, 0] = 1
    levels = [(depths == depth).nonzero()[:, 0] for depth in range(1, int(depths.max()) + 1)]
    for states in levels:
        steps = arrivals[states]
        before, done = _pick(place, sources[steps]), _pick(explained, sources[steps])
        links = _pick(words.links, asker[steps], attachments[steps])
        rests = rest(steps, (before[:, None] @ links)[:, 0], done).softmax(1)
        moved = torch.where(attachments[steps, None] == MOVE, rests, before)
        place = place.index_copy(0, states, moved)
        unexplained = (1 - done) * (1 - rests) * (1 - spans[steps])
        explained = explained.index_copy(0, states, 1 - unexplained)

    counts = np.diff(first_state).tolist()
    onward = torch.cat(
        [p @ links for p, links in zip(torch.split(place, counts), words.links, strict=True)], 1
    )
    links = _pick(onward, attachments, sources)
    logits = resting + links.log() - reuse[:, None] * _pick(explained, sources)
    scores = scores + (logits.softmax(1)[..., None] * outputs).sum(1)
    unmet = (_pick(words.needs, state_asker) * (1 - explained)).sum(1)
    evidence = fixed + logits.logsumexp(1) - (attachments == END) * _pick(unmet, sources)
    log_probs = _log_softmax(evidence + scores[:, POLICY], sources, len(depths))

    totals = torch.zeros(len(depths), device=device)
    for states in levels:
        steps = arrivals[states]
        totals = totals.index_copy(
            0, states, _pick(totals, sources[steps]) + _pick(evidence, steps)
        )
    slope = tables.value_slope
    values = squash(scores[:, VALUE] + slope[0] * evidence + slope[1] * _pick(totals, sources))
    empty, arrivals = depths == 0, arrivals.clamp(min=0)
    return StateScores(
        _pick(log_probs, arrivals) * ~empty,
        torch.where(empty, _pick(words.value, state_asker), _pick(values, arrivals)),
        totals,
    )


def _log_softmax(logits: Tensor, groups: Tensor, count: int) -> Tensor:
    peaks = logits.new_full((count,), -torch.inf).scatter_reduce(0, groups, logits.detach(), "amax")
    shifted = logits - peaks[groups]
    sums = logits.new_zeros(count).index_add(0, groups, shifted.exp())
    return shifted - _pick(sums, groups).log()
