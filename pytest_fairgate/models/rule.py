"""The decision rule: how a model's outputs become one class per row."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.attributes import MAX_GROUPS, refuse_twins
from pytest_fairgate.data.columns import Array
from pytest_fairgate.errors import FairgateError, counted, listing
from pytest_fairgate.privacy import FEWEST_ROWS_TO_NAME

INVALID = -1  # the decision of a row whose output is missing, NaN or infinite
_ROUNDING = 1e-2  # wide enough for probabilities computed in bfloat16


def infer_kind(outputs: Array) -> str:
    """What `outputs` are, judging by their values alone."""
    if outputs.dtype.kind not in "biuf":
        return "labels"
    finite = outputs[np.isfinite(outputs).all(axis=1)]
    within = bool(((finite >= 0) & (finite <= 1)).all())
    if outputs.shape[1] > 1:
        if not within:
            return "logits"
        if np.allclose(finite.sum(axis=1), 1, rtol=0, atol=_ROUNDING):
            return "probabilities"
    elif outputs.dtype.kind != "f" or (finite == finite.round()).all():
        return "labels"
    elif finite.min() < 0:
        return "logits"
    span = "from 0 to 1" if within else "of 0 or more"
    raise FairgateError(
        f"The model's outputs are numbers {span}, and nothing "
        "shows where to cut them. Say what they are with output='probabilities', "
        "output='logits', or output='scores' and a threshold."
    )


class Rule:
    """Decides by score. `classes` names the decisions, which are positions in it."""

    def __init__(
        self,
        kind: str,
        first: Array,
        classes: Sequence[Any] | None,
        threshold: float | None,
        detail: str | None = None,
    ) -> None:
        self.detail = detail
        self.kind, self.threshold, self.width = kind, threshold, first.shape[1]
        count = max(2, self.width)
        self.classes = list(range(count) if classes is None else classes)
        self.knows_all_classes = True
        if first.dtype.kind not in "biuf":
            raise FairgateError(
                f"The {kind} must be numbers, but they include text. Correct them, "
                "or treat them as decisions."
            )
        if len(self.classes) != count:
            raise FairgateError(
                f"The model's outputs stand for {count} classes, but classes has "
                f"{len(self.classes)}: {listing(self.classes)}. Name each once, in output order."
            )
        if threshold is not None and count != 2:
            raise FairgateError(f"threshold needs a two-class model, and this one has {count}.")
        if kind == "probabilities":
            finite = first[np.isfinite(first)]
            if ((finite < -_ROUNDING) | (finite > 1 + _ROUNDING)).any():
                raise FairgateError(
                    "The model's outputs go below 0 or above 1, so they are not probabilities. Set "
                    "output='logits' or output='scores' if that is what they are."
                )

    def decide(self, outputs: Array) -> Array:
        """A class per row, or `INVALID`."""
        chosen: Array
        if self.threshold is not None:
            # Scores are compared in their own precision: a float32 0.7 meets a threshold of 0.7.
            scores = self.probabilities(outputs) if self.kind == "logits" else outputs
            chosen = scores[:, -1] >= self.threshold
        elif self.width == 1:
            chosen = outputs[:, 0] > (0 if self.kind == "logits" else 0.5)
        elif self.width == 2:  # several times as fast as argmax
            chosen = outputs[:, 1] > outputs[:, 0]
        else:
            chosen = outputs.argmax(axis=1)
        decisions = chosen.astype(np.int16 if self.width < 2**15 else np.int32)
        finite = np.isfinite(outputs)
        if not finite.all():
            decisions[~finite.all(axis=1)] = INVALID
        return decisions

    def probabilities(self, outputs: Array) -> Array:
        """The probability of each class, shaped (rows, classes)."""
        scores = outputs.astype(float)
        if self.kind != "logits":
            return np.hstack([1 - scores, scores]) if self.width == 1 else scores
        if self.width == 1:
            scores = np.hstack([np.zeros_like(scores), scores])
        with np.errstate(invalid="ignore"):
            odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        shares: Array = odds / odds.sum(axis=1, keepdims=True)
        return shares

    def __str__(self) -> str:
        return ", ".join(filter(None, [self._wording(), self.detail]))

    def _wording(self) -> str:
        second = self.classes[1]
        if self.kind == "scores":
            return f"{second!r} when the score is at least {self.threshold}"
        if self.threshold is not None:
            return f"{second!r} when its probability is at least {self.threshold}, from {self.kind}"
        if self.width > 1:
            return f"the likeliest class, from {self.kind}"
        cut = "logit is above 0" if self.kind == "logits" else "probability is above 0.5"
        return f"{second!r} when the {cut}"


class LabelRule(Rule):
    """For outputs that are already decisions. Without `classes`, it learns them as they come."""

    def __init__(
        self,
        first: Array,
        classes: Sequence[Any] | None,
        own_classes: Sequence[Any] | None,
        source: str,
        detail: str | None = None,
    ) -> None:
        self.detail = detail
        self.kind, self.threshold, self.width, self._source = "labels", None, 1, source
        if first.shape[1] != 1:
            raise FairgateError(
                f"The model returns {first.shape[1]} values per row, so they are not labels. Set "
                "output='logits' or output='probabilities'."
            )
        self.knows_all_classes = classes is not None
        self.classes = list(classes or [])
        seen = self._factorize(first)[1]
        # What the model says for each class: its own label, the class itself, or its position.
        if own_classes is not None:
            self._spoken = list(own_classes)
        elif classes is None or all(label in self.classes for label in seen):
            self._spoken = self.classes
        else:
            self._spoken = list(range(len(self.classes)))

    def decide(self, outputs: Array) -> Array:
        codes, seen = self._factorize(outputs)
        new = [label for label in seen if label not in self._spoken]
        if new:
            self._learn(new, seen, codes)
        positions = [self._spoken.index(label) for label in seen]
        decisions: Array = np.array([*positions, INVALID], dtype=np.int16)[codes]
        return decisions

    def _factorize(self, outputs: Array) -> tuple[Array, list[Any]]:
        labels = outputs[:, 0]
        if labels.dtype.kind == "f":
            labels = np.where(np.isfinite(labels), labels, np.nan)
        codes, found = pd.factorize(labels)
        seen = found.tolist()
        fractional = [x for x in seen if isinstance(x, Real) and not float(x).is_integer()]
        if len(seen) > MAX_GROUPS or any(x not in self.classes for x in fractional):
            sign = "fractions among them" if fractional else f"over {MAX_GROUPS:,} kinds"
            raise FairgateError(
                f"The values from {self._source} are not decisions, since there are {sign}. If "
                "they are scores, say so: with output= for a model, or with score= and threshold= "
                "for a column. If they are a regression's, set favorable to 'higher' or 'lower', "
                "with task='regression'."
            )
        return codes, seen

    def _learn(self, new: list[Any], seen: list[Any], codes: Array) -> None:
        if self.knows_all_classes:
            counts = dict(zip(seen, np.bincount(codes[codes >= 0]).tolist(), strict=True))
            foreign = [label for label in new if label not in self.classes] or new
            # A rare text may be a remark on one person.
            named = [
                label
                for label in foreign
                if counts[label] >= FEWEST_ROWS_TO_NAME or not isinstance(label, str)
            ]
            rows = counted(sum(counts[label] for label in foreign), "row")
            raise FairgateError(
                f"The decisions include {listing(named) or f'other values in {rows}'}, but the "
                f"classes are {listing(self.classes)}. List every class in classes."
            )
        refuse_twins("the decision", [*self.classes, *new])
        self.classes.extend(sorted(new, key=str))

    def probabilities(self, outputs: Array) -> Array:
        raise FairgateError(
            "This needs class probabilities, and the model gives only decisions. Audit a model "
            "that returns logits or probabilities."
        )

    def _wording(self) -> str:
        return self._source
