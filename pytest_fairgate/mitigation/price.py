"""All that a candidate changes, measured on the audit's rows."""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd

from pytest_fairgate.errors import FairgateError
from pytest_fairgate.metrics.catalog import METRICS
from pytest_fairgate.metrics.evaluation import Evaluation
from pytest_fairgate.metrics.measure import Measure
from pytest_fairgate.metrics.outcomes import Outcomes
from pytest_fairgate.mitigation.aiming.aim import MOST_CDS_RISE, Aim

# Closing one gap can widen these.
OTHER_METRICS = ("impact_ratio", "equal_opportunity", "equalized_odds", "predictive_parity")


class Audited(Protocol):
    @property
    def evaluation(self) -> Evaluation: ...

    def measure(self, metric: str, *attributes: str) -> Measure: ...


@dataclass(frozen=True)
class Standing:
    """One model's figures, and each group's favourable rate."""

    gap: Measure
    figures: dict[str, float]
    rates: dict[str, float]
    found: float  # the share of true favourable cases that get the favourable decision
    cds: dict[tuple[str, ...], float]  # by the trial's attributes, and by each protected one alone

    def new_uses(self, before: "Standing") -> list[str]:
        """How it relies on protected attributes more than `before`. Each completes 'It ...'."""
        uses = []
        for attributes, now in self.cds.items():
            today, names = before.cds[attributes], " and ".join(attributes)
            if math.isnan(now) and not math.isnan(today):
                uses.append(f"has a CDS by {names} that cannot be measured")
            elif now > np.nan_to_num(today) + MOST_CDS_RISE:  # NaN if the model does not read it
                uses.append(f"leans more on the protected attribute {names}")
        return uses

    def against(self, before: "Standing", aim: Aim) -> dict[str, float]:
        """The figures, with what was gained and lost since `before`."""
        lost = {
            name: before.figures[name] - self.figures[name] for name in ("gap", "accuracy", "auc")
        }
        cost = before.found - self.found if aim.keep_rate else lost["accuracy"]
        return self.figures | {
            "score": lost["gap"] - cost,
            "cost": cost,
            "accuracy_lost": lost["accuracy"],
            "auc_lost": lost["auc"],
        }


def standing(audit: Audited, aim: Aim) -> Standing:
    evaluation = audit.evaluation  # asked for once, since each time digests the model

    def figure(metric: str, attributes: tuple[str, ...] = aim.attributes) -> float:
        try:
            return evaluation.measure(METRICS[metric], evaluation.dataset.select(attributes)).figure
        except FairgateError:  # too many counterfactuals is no reason to give up on the others
            return math.nan

    parity = evaluation.measure(METRICS["gds"], evaluation.dataset.select(aim.attributes))
    gap = audit.measure(aim.metric.name, *aim.attributes)
    outcomes, at_cuts = evaluation.outcomes, evaluation.views.at_cuts()
    alone = ((name,) for name in evaluation.dataset.attributes)
    cds = {names: figure("cds", names) for names in dict.fromkeys([aim.attributes, *alone])}
    figures = {
        "gap": aim.metric.unfairness(gap.figure),
        "group_gap": parity.figure,
        "cds": cds[aim.attributes],
        "accuracy": evaluation.measure(METRICS["accuracy"], []).figure,
        "auc": _auc(evaluation),
        "favorable_rate": parity.favorable_rate,
        **{name: figure(name) for name in OTHER_METRICS},
    }
    weights = outcomes.dataset.weights
    deserving = outcomes.favorable_labels * (1 if weights is None else weights)
    favored = np.mean([one.outcomes.favored for one in at_cuts.values()], axis=0)
    found = float(np.sum(deserving * favored) / max(np.sum(deserving), 1e-12))
    return Standing(gap, figures, _rates(next(iter(at_cuts.values())).outcomes, aim), found, cds)


def _rates(outcomes: Outcomes, aim: Aim) -> dict[str, float]:
    """Over the same rows for every candidate, whichever slice decides its gap."""
    dataset = outcomes.dataset
    grouping = dataset.grouping(dataset.select(aim.attributes))
    weights = np.ones(len(dataset)) if dataset.weights is None else dataset.weights
    favored, everyone = (
        np.bincount(grouping.codes + 1, one)[1:] for one in (weights * outcomes.favored, weights)
    )
    return {
        grouping.text_of(at): favored[at] / everyone[at] for at in np.flatnonzero(everyone).tolist()
    }


def _auc(evaluation: Evaluation) -> float:
    """Of the probability of the favourable decision; NaN for a model that has none."""
    from sklearn.metrics import roc_auc_score

    dataset, classifier = evaluation.dataset, evaluation.classifier
    try:
        chunks = dataset.table.chunks(classifier.features)
        shares = np.concatenate([classifier.probabilities(rows) for _, rows in chunks])
    except FairgateError:
        return math.nan
    classes = classifier.rule_of(classifier.model.scores or classifier.runner).classes
    known = dataset.labels[0] >= 0
    truth = evaluation.outcomes.favorable_labels[known]
    if pd.Series(truth).nunique() < 2:
        return math.nan
    scores = shares[known][:, classifier.task.favors(classes)].sum(axis=1)
    weights = None if dataset.weights is None else dataset.weights[known]
    return float(roc_auc_score(truth, scores, sample_weight=weights))
