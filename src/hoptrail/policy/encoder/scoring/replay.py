"""Run the step scorer in torch, with gradients, on a batch of recorded searches."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from hoptrail.policy.encoder.features import StepFeatures
from hoptrail.policy.encoder.phrases import Phrases
from hoptrail.policy.encoder.scoring.formulas import (
    LEAST_EXPONENT,
    MASKED,
    Backend,
    Formulas,
    PartScores,
    Progress,
    QuestionEncoding,
    ScorerWeights,
    phrase_queries,
)
from hoptrail.policy.encoder.scoring.search import Record
from hoptrail.policy.tensors import padded
from hoptrail.policy.trainable import StateScores


def _lookup(table: Tensor, rows: Tensor) -> Tensor:
    """Return `table[rows]`, by the kernel whose gradient is quick and repeatable."""
    return table.index_select(0, rows.flatten()).view(*rows.shape, *table.shape[1:])


def _take(tables: Tensor, rows: Tensor) -> Tensor:
    """Gather, whose gradient is quicker than that of `index_select` for many short rows."""
    questions, size, *width = tables.shape
    index = (rows % size).reshape(questions, -1, *[1] * len(width)).expand(-1, -1, *width)
    found = tables.gather(1, index)
    return found if rows.ndim == 2 else found.view(*rows.shape, *width)


def _choose(tables: Tensor, choices: Tensor, width: int) -> Tensor:
    return tables.gather(2, choices[..., None] * width + torch.arange(width, device=choices.device))


def _logsumexp(scores: Tensor) -> Tensor:
    """Torch's own is several times slower where scores are masked."""
    peak = scores.detach().amax(-1)
    return peak + (scores - peak[..., None]).clamp(min=LEAST_EXPONENT).exp().sum(-1).log()


TORCH = Backend(torch, _lookup, _take, _choose, _logsumexp)


def replay(
    records: Sequence[Record],
    encoding: QuestionEncoding[Tensor],
    weights: ScorerWeights[Tensor],
    phrases: Phrases,
    present: Tensor,
) -> StateScores:
    """Score the records' states. `present` is False for padding, [questions, tokens]."""
    device = present.device
    spans = padded([record.tokens.spans for record in records], device)
    formulas = Formulas(TORCH, encoding, weights, spans, present.float())
    parts = _match(records, formulas, weights, phrases, device)
    columns = [padded(column, device) for column in zip(*(r.steps for r in records), strict=True)]
    sources = padded([record.sources for record in records], device)
    arrivals = padded([record.arrivals for record in records], device)
    parents, has_parent = _take(sources, arrivals), arrivals >= 0
    depth = max(record.depth for record in records)

    # Only the steps that were taken form a chain. Each pass settles the states of one more depth.
    taken = StepFeatures._make(_take(column, arrivals) for column in columns)
    token_scores = formulas.token_scores(taken, parts)
    nothing = torch.zeros(*arrivals.shape, present.shape[1], device=device)
    progress = start = Progress(nothing.index_fill(2, arrivals.new_zeros(1), 1), nothing)
    for _ in range(depth - 1):  # no step leaves the deepest states
        alignments, _ = formulas.align(taken, parents, progress, token_scores)
        before = Progress(*(_take(column, parents) for column in progress))
        after = formulas.advance(before, alignments, taken.attachments, taken.mentions)
        progress = Progress(
            *(a.where(has_parent[..., None], b) for a, b in zip(after, start, strict=True))
        )

    outputs = formulas.score(StepFeatures._make(columns), sources, progress, parts)
    is_step = padded([np.ones(len(record.sources), bool) for record in records], device)
    log_probs = _log_softmax(outputs.logits.where(is_step, MASKED), sources, arrivals.shape[1])
    totals = evidence = _take(outputs.evidence, arrivals) * has_parent
    for _ in range(depth - 1):
        totals = evidence + _take(totals, parents) * has_parent
    values = formulas.values(_take(outputs.value_logits, arrivals), evidence, totals - evidence)
    is_state = padded([np.ones(len(record.arrivals), bool) for record in records], device)
    return StateScores(
        (_take(log_probs, arrivals) * has_parent).masked_select(is_state),
        values.where(has_parent, encoding.value[:, None]).masked_select(is_state),
        totals.masked_select(is_state),
    )


def _match(
    records: Sequence[Record],
    formulas: Formulas,
    weights: ScorerWeights[Tensor],
    phrases: Phrases,
    device: torch.device,
) -> PartScores:
    """Score the records' parts. The first of each stands for no part, and scores zero."""
    texts = {text: None for record in records for _, text in record.parts}
    numbers = {text: number for number, text in enumerate(texts)}
    _, _, vectors, buckets = zip(*map(phrases.get, texts), strict=True)
    table = torch.from_numpy(np.array(vectors)).to(device)
    queries = phrase_queries(TORCH, weights, table, torch.tensor(buckets, device=device))
    numbered = [[(role, numbers[text]) for role, text in record.parts] for record in records]
    roles, rows = padded(numbered, device).unbind(2)
    by_token, overall = formulas.match(
        roles,
        _lookup(table, rows),
        _lookup(queries, rows),
        padded([record.word_matches for record in records], device).float(),
        padded([record.overlaps for record in records], device),
    )
    is_part = torch.arange(roles.shape[1], device=device) > 0
    return PartScores(by_token * is_part[:, None], overall * is_part)


def _log_softmax(logits: Tensor, groups: Tensor, count: int) -> Tensor:
    """Normalise each question's logits within each of its `count` groups."""
    zeros = logits.new_zeros(len(logits), count)
    peaks = zeros.scatter_reduce(1, groups, logits.detach(), "amax", include_self=False)
    shifted = logits - peaks.gather(1, groups)
    return shifted - _take(zeros.scatter_add(1, groups, shifted.exp()), groups).log()
