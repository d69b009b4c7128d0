"""The update half of a round: from examples to new weights."""

import random
import time
from collections.abc import Callable, Mapping, Sequence
from statistics import fmean

import torch
from torch import Tensor

from hoptrail.policy.trainable import TrainablePolicy
from hoptrail.processes.group import process_group
from hoptrail.search.workers import batches
from hoptrail.training.objectives.examples import TrainingExample
from hoptrail.training.objectives.losses import batch_loss
from hoptrail.training.settings import Objective, Settings

_WARM_UP = 20
_HALF_RATE_AFTER = 1500
_AVERAGE_DECAY = 0.99  # of the running average of the weights, for each update
_AVERAGE_EVERY = 2
_SORTED_BATCHES = 12


def copy_weights(policy: TrainablePolicy) -> dict[str, Tensor]:
    """Return a copy of the weights that training changes, by name."""
    return {name: weight.detach().clone() for name, weight in _trained_weights(policy).items()}


def move_weights(policy: TrainablePolicy, towards: Mapping[str, Tensor], share: float) -> None:
    """Move the weights that training changes a share of the way to some from `copy_weights`."""
    for name, weight in _trained_weights(policy).items():
        weight.data.lerp_(towards[name], share)


def _trained_weights(policy: TrainablePolicy) -> dict[str, torch.nn.Parameter]:
    return {name: w for name, w in policy.network.named_parameters() if w.requires_grad}


def _shuffled_batches(
    examples: Sequence[TrainingExample], size: int, rng: random.Random
) -> list[Sequence[TrainingExample]]:
    """Return one epoch, with questions of like length together so that little is padding."""
    pools = batches(rng.sample(examples, len(examples)), size * _SORTED_BATCHES)
    by_length = (sorted(pool, key=lambda example: example.record.length) for pool in pools)
    found = [batch for pool in by_length for batch in batches(pool, size)]
    return rng.sample(found, len(found))


class Learner:
    """Updates a policy, and keeps a running average of its weights.

    A run may end after any round, so the learning rate may never fall. The average
    does that job: it is what searches, is scored and is saved.

    Attributes:
        rate_factor: Scales the learning rates. A run that uses all its time lowers it at the end.
    """

    def __init__(self, policy: TrainablePolicy, settings: Settings) -> None:
        self._policy, self._settings = policy, settings
        self.weights = _trained_weights(policy)
        # Whichever of the raw and the averaged weights the policy does not hold just now.
        self._swapped_out = copy_weights(policy)
        backbone = policy.backbone_parameters()
        head = [w for w in self.weights.values() if all(w is not other for other in backbone)]
        names = {id(weight): name for name, weight in self.weights.items()}
        self._order = [names[id(weight)] for weight in (*backbone, *head)]  # the optimizer's
        self._rates = settings.backbone_rate, settings.head_rate
        self._optimizer = torch.optim.AdamW([{"params": backbone}, {"params": head}], fused=True)
        self.steps, self.rate_factor = 0, 1.0

    def take(self, weights: Mapping[str, Tensor]) -> None:
        """Put other weights into the policy, and go on from those."""
        for name, weight in self.weights.items():
            weight.data.copy_(weights[name])
            self._swapped_out[name].copy_(weights[name])

    def fit(
        self,
        examples: Sequence[TrainingExample],
        *,
        epochs: int,
        objective: Objective,
        seed: str,
        deadline: float,
        report: Callable[[int, int], None],
    ) -> float:
        """Update until the epochs or the time run out, and return the mean loss."""
        rng = random.Random(seed)
        torch.manual_seed(rng.getrandbits(63) + process_group().rank)
        size = self._settings.batch_size
        work = [batch for _ in range(epochs) for batch in _shuffled_batches(examples, size, rng)]
        references: dict[int, Tensor] = {}
        if objective == "dpo":
            # A reference costs about a quarter as much as its updates.
            first = work[: len(work) // epochs]
            references = self._references(first, (deadline + 3 * time.monotonic()) / 4)
            work = [kept for b in work if (kept := [e for e in b if id(e) in references])]
        losses = []
        self._set_updating(True)
        try:
            for batch in work:
                loss, late = self._step(batch, objective, references, deadline)
                losses.append(loss)
                report(len(losses), len(work))
                if late:
                    break
        finally:
            self._set_updating(False)
        return fmean(losses)

    @torch.no_grad()
    def _references(
        self, work: Sequence[Sequence[TrainingExample]], deadline: float
    ) -> dict[int, Tensor]:
        """Return each example's log π under the present weights, by `id`, over one epoch."""

        def score(batch: Sequence[TrainingExample]) -> Sequence[Tensor]:
            if batch is not work[0] and time.monotonic() > deadline:
                return ()
            scores = self._policy.replay([example.record for example in batch]).log_probs.cpu()
            return [part.clone() for part in torch.split(scores, [len(e.log_q) for e in batch])]

        scored = zip(work, process_group().share(lambda own: map(score, own), work), strict=True)
        return {id(e): s for batch, scores in scored for e, s in zip(batch, scores, strict=False)}

    def _step(
        self,
        batch: Sequence[TrainingExample],
        objective: Objective,
        references: Mapping[int, Tensor],
        deadline: float,
    ) -> tuple[float, bool]:
        """Update on a batch, split among the processes. Return the loss, and whether time is up."""
        self.steps += 1
        schedule = min(self.steps / _WARM_UP, 1) / (1 + self.steps / _HALF_RATE_AFTER)
        for group, rate in zip(self._optimizer.param_groups, self._rates, strict=True):
            group["lr"] = rate * schedule * self.rate_factor
        self._optimizer.zero_grad()
        loss = 0.0
        if examples := batch[process_group().rank :: process_group().size]:
            scores = self._policy.replay([example.record for example in examples])
            known = None
            if references:
                known = torch.cat([references[id(e)] for e in examples]).to(scores.values.device)
            mean = batch_loss(scores, examples, self._settings, objective, known)
            torch.autograd.backward(mean * (len(examples) / len(batch)))
            loss = mean.item() * len(examples) / len(batch)
        numbers = loss, float(time.monotonic() > deadline)
        loss, late = process_group().add_gradients([*self.weights.values()], numbers)
        if torch.nn.utils.clip_grad_norm_(self.weights.values(), 2.0, foreach=True).isfinite():
            self._optimizer.step()
        if self.steps % _AVERAGE_EVERY == 0:
            decay = min(_AVERAGE_DECAY, self.steps / (self.steps + 10)) ** _AVERAGE_EVERY
            for name, weight in self.weights.items():
                self._swapped_out[name].lerp_(weight.detach(), 1 - decay)
        return loss, bool(late)

    def average(self) -> dict[str, Tensor]:
        """Return a copy of the averaged weights."""
        return copy_weights(self._policy)

    def state(self) -> dict[str, Tensor]:
        """Return the averaged and raw weights and the optimizer's moments, by parameter name."""
        tensors = {f"average/{name}": weight for name, weight in self.average().items()}
        tensors |= {f"raw/{name}": weight for name, weight in self._swapped_out.items()}
        for number, moments in self._optimizer.state_dict()["state"].items():
            tensors |= {f"optimizer/{self._order[number]}/{k}": v for k, v in moments.items()}
        return tensors

    def restore(self, tensors: dict[str, Tensor], steps: int) -> None:
        """Go on from an earlier `state`."""
        self.steps = steps
        optimizer = self._optimizer.state_dict()
        for key, tensor in tensors.items():
            match key.split("/"):
                case ["average", name]:
                    self.weights[name].data.copy_(tensor)
                case ["raw", name]:
                    self._swapped_out[name].copy_(tensor)
                case ["optimizer", name, moment]:  # format 1 has a position in place of the name
                    number = int(name) if name.isdigit() else self._order.index(name)
                    optimizer["state"].setdefault(number, {})[moment] = tensor.clone()
        self._optimizer.load_state_dict(optimizer)

    def _set_updating(self, updating: bool) -> None:
        """Swap the policy's weights: it holds the raw ones to update, and otherwise the average."""
        self._policy.network.train(updating)
        for name, weight in self.weights.items():
            weight.data, self._swapped_out[name] = self._swapped_out[name], weight.data
