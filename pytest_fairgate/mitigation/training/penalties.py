"""What the methods that add a term to the loss share: soft hits, and a search for strength."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor

from pytest_fairgate.mitigation.aiming.point import Point
from pytest_fairgate.mitigation.training.trainer import Batch, Trainer
from pytest_fairgate.models.classifier import Classifier
from pytest_fairgate.models.mitigated import Retrained
from pytest_fairgate.models.torch.logits import threshold_logit

# Equal mean probabilities are not equal decisions, so penalties see sharpened probabilities.
_SHARPNESS = 3
_TINY = 1e-4
_RATE_PENALTY = 30


class SoftHits:
    """A smooth stand-in for whether each row of a batch is a hit of the metric's rate."""

    def __init__(self, trainer: Trainer) -> None:
        problem = trainer.problem
        self._favorable = trainer.labels.new_tensor(problem.favorable_classes).bool()
        self._cells = trainer.labels.new_tensor(problem.cells.codes)
        self.strata, self.groups = problem.cells.shape
        cut = threshold_logit(trainer.classifier.task.cut)
        self._cut = cut if problem.favorable_classes[-1] else -cut
        rate = problem.cells.metric.rates[0]
        if not rate.reads_favorable:  # only with two classes is the class known from its side
            problem.require_two_classes()
        # Each row's part in both sums if it is refused, and if it is favoured; (2, 2, rows).
        parts = []
        for decision in (problem.favorable_classes.argmin(), problem.favorable_classes.argmax()):
            cells, hit = problem.cells.select(problem.facts(np.full(len(problem.rows), decision)))
            parts.append([hit & (cells.codes >= 0), cells.codes >= 0])
        self._parts = trainer.weights.new_tensor(np.array(parts))

    def __call__(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        """For the rows that the metric counts: the soft hit, the cell and the weight."""
        soft = self.favored(batch)
        refused, favored = self._parts[:, :, batch.rows]
        hits, counted = refused + soft * (favored - refused)
        cells = self._cells[batch.rows].clamp(min=0)
        return hits / counted.clamp(min=_TINY), cells, batch.weights * counted

    def favored(self, batch: Batch) -> Tensor:
        sides = [batch.logits[:, side].amax(dim=1) for side in (self._favorable, ~self._favorable)]
        return torch.sigmoid(_SHARPNESS * (sides[0] - sides[1] - self._cut))


def best_strength(
    trainer: Trainer,
    penalty: Callable[[Batch], Tensor],
    strengths: Sequence[float],
    also: Sequence[Tensor] = (),
) -> Retrained:
    """Train on at each strength in turn, and keep the stage with the most merit."""
    judge, stages = trainer.problem.judge, list[tuple[Point, Classifier]]()
    soft, today = SoftHits(trainer), trainer.weights.new_tensor(trainer.problem.favored)

    def loss(strength: float, batch: Batch) -> Tensor:
        if not judge.aim.keep_rate:
            return strength * penalty(batch)
        moved: Tensor = ((soft.favored(batch) - today[batch.rows]) * batch.weights).mean()
        return strength * penalty(batch) + _RATE_PENALTY * moved.square()

    for strength in strengths:
        steps = max(60, trainer.steps_for(1.5))
        trainer.train(steps, partial(loss, strength), rate=trainer.brisk_rate, also=also)
        stages.append(trainer.weighed())
        if judge.aim.goals and stages[-1][0].meets:
            break

    def short_of_the_last(share: float) -> tuple[Point, Classifier]:
        trainer.blend(stages[-2][1] if len(stages) > 1 else None, stages[-1][1], share)
        return trainer.weighed()

    return Retrained(
        judge.choose([*stages[:-1], *judge.weakened(stages[-1], short_of_the_last, 6)])
    )
