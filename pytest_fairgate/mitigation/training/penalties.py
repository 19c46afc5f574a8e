"""What the methods that add a term to the loss share: soft decisions, and a search for strength."""

from collections.abc import Callable, Iterator, Sequence

import torch
from torch import Tensor

from pytest_fairgate.mitigation.training.trainer import Batch, Trainer
from pytest_fairgate.mitigation.tuning import best_of
from pytest_fairgate.models.classifier import Classifier
from pytest_fairgate.models.mitigated import Retrained
from pytest_fairgate.models.torch.logits import threshold_logit

# Equal mean probabilities are not equal decisions, so penalties see sharpened probabilities.
_SHARPNESS = 3


class SoftDecisions:
    """A smooth stand-in for whether each row of a batch gets the favourable decision."""

    def __init__(self, trainer: Trainer) -> None:
        problem = trainer.problem
        self._favorable = trainer.labels.new_tensor(problem.favorable_classes).bool()
        self._cells = trainer.labels.new_tensor(problem.cells.codes)
        self.strata, self.groups = problem.cells.shape
        cut = threshold_logit(trainer.classifier.threshold)
        self._cut = cut if problem.favorable_classes[-1] else -cut

    def __call__(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        """For the rows that the metric counts: the soft decision, the cell and the weight."""
        sides = [batch.logits[:, side].amax(dim=1) for side in (self._favorable, ~self._favorable)]
        soft = torch.sigmoid(_SHARPNESS * (sides[0] - sides[1] - self._cut))
        cells = self._cells[batch.rows]
        return soft, cells.clamp(min=0), batch.weights * (cells >= 0)


def best_strength(
    trainer: Trainer,
    penalty: Callable[[Batch], Tensor],
    strengths: Sequence[float],
    also: Sequence[Tensor] = (),
) -> Retrained:
    """Train on at each strength in turn, and keep the stage with the most merit."""

    def stages() -> Iterator[tuple[float, Classifier]]:
        for strength in strengths:
            trainer.train(
                max(60, trainer.steps_for(1.5)),
                lambda batch, strength=strength: strength * penalty(batch),  # type: ignore[misc]
                rate=trainer.brisk_rate,
                also=also,
            )
            yield trainer.merit(), trainer.snapshot()

    return Retrained(best_of(stages(), lambda stage: stage[0])[1])
