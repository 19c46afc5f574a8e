"""Which guards apply to a metric: those on the decisions, those on the scores, or both."""

from collections.abc import Sequence

from pytest_fairgate.data.attributes import Attribute
from pytest_fairgate.metrics.evidence import Evidence
from pytest_fairgate.metrics.guards.equal_scores import why_alike
from pytest_fairgate.metrics.guards.near_constant import FEWEST_COUNTED, why_constant
from pytest_fairgate.metrics.metric import Metric


def why_cannot_fail(
    evidence: Evidence, metric: Metric, attributes: Sequence[Attribute]
) -> str | None:
    """Why this slice's answers vary too little for `metric` to prove anything, if they do."""
    outcomes, dataset = evidence.outcomes, evidence.dataset
    if dataset.positions is not None and dataset.people < FEWEST_COUNTED:
        return None
    if not outcomes.is_decided_for(metric):
        return why_alike(outcomes.scores)
    reason = why_alike(outcomes.scores) if outcomes.selection else None
    return reason or why_constant(outcomes, evidence.cells(metric, attributes))
