"""The records that describe an audit: its settings, its groups and its profiles."""

import math

from pytest_fairgate.audit import Audit
from pytest_fairgate.data.fingerprint import table_digest
from pytest_fairgate.data.groups import group_text
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.gate.baseline import data_digest
from pytest_fairgate.metrics.catalog import METRICS
from pytest_fairgate.metrics.counting.rates import measure_rates
from pytest_fairgate.metrics.evaluation import Evaluation
from pytest_fairgate.metrics.measure import Measure
from pytest_fairgate.report.record import AuditRecord, BreakdownRecord, SelectionRecord
from pytest_fairgate.settings import as_text


def audit_record(audit: Audit, evaluation: Evaluation, name: str, *, in_full: bool) -> AuditRecord:
    classifier, dataset, model = evaluation.classifier, audit.dataset, audit.model
    needed = ", ".join(map(str, classifier.model.needs_protected))
    notice = f"This model uses {needed} at decision time, which some uses forbid."
    record: AuditRecord = {
        "name": name,
        "model": None if classifier.recorded else getattr(model, "__name__", type(model).__name__),
        "rows": dataset.people,
        "features": list(map(str, audit.features)),
        "protected": list(map(str, audit.protected)),
        "label": None if dataset.label is None else str(dataset.label),
        "weight": None if dataset.weight is None else str(dataset.weight),
        "favorable": list(map(str, audit.favorable)),
        "rule": _rule(evaluation, audit.settings.query),
        "favorable_rate": number(evaluation.favorable_rate),
        "notes": [notice] if needed else [],
        "settings": _settings(audit),
        "model_hash": None,
        "data_hash": None,
        "selection": [],
    }
    if in_full:
        recorded = classifier.recorded
        record["model_hash"] = (
            table_digest(dataset.table, audit.features) if recorded else audit.identity.digest
        )
        record["data_hash"] = data_digest(audit)
        record["selection"] = _selection(evaluation)
    return record


def _rule(evaluation: Evaluation, query: str | None) -> str:
    """Of several cut-offs, the first is described, since the favourable rate is its own."""
    slicing, rule = evaluation.slicing, str(evaluation.classifier.rule)
    if slicing.selects:
        where = "" if query is None else f" in each {query}"
        rule = f"the best scores{where} are selected ({slicing.cuts[0]})"
    others = ", ".join(map(str, slicing.cuts[1:]))
    return f"{rule} (also judged: {others})" if others else rule


def _settings(audit: Audit) -> dict[str, str]:
    # The classes as they were worked out, which need not have been given.
    return {"classes": as_text(audit.classifier.rule.classes)} | audit.settings.reported()


def _selection(evaluation: Evaluation) -> list[SelectionRecord]:
    """By each attribute, unpooled too where it is pooled, and by their intersections."""
    if math.isnan(evaluation.favorable_rate):
        return []
    cut, decided = next(iter(evaluation.views.at_cuts().items()))
    decided = decided.sliced(adjusted=False)
    attributes = evaluation.dataset.select([])
    sets = [
        [one]
        for attribute in attributes
        for one in (attribute, attribute.unpooled)
        if one and (one is attribute or len(one.groups) > 2)
    ]
    tables: list[SelectionRecord] = []
    for chosen in sets + ([attributes] if len(attributes) > 1 else []):
        names = [str(attribute.name) for attribute in chosen]
        try:
            cells = decided.cells(METRICS["impact_ratio"], chosen)
        except FairgateError as error:
            tables.append(
                {"attributes": names, "groups": [], "impact_ratios": [], "notes": [str(error)]}
            )
            continue
        measure = measure_rates(cells, decided.outcomes.favored)
        groups = breakdown_records(measure)[0]["groups"]
        highest = max((group["value"] or 0 for group in groups), default=0)
        ratios = [
            None if g["value"] is None or not highest else g["value"] / highest for g in groups
        ]
        notes = [*measure.notes, *(["without pooling"] if chosen[0] not in attributes else [])]
        notes += [f"at {cut}"] if cut else []
        notes += ["over all strata, unadjusted"] if evaluation.dataset.strata else []
        notes += ["weighted means"] if any(one.membership is not None for one in chosen) else []
        tables.append(
            {"attributes": names, "groups": groups, "impact_ratios": ratios, "notes": notes}
        )
    return tables


def breakdown_records(measure: Measure) -> list[BreakdownRecord]:
    return [
        {
            "meaning": stratum.meaning,
            "groups": [
                {
                    "name": group_text(group.group),
                    "value": number(group.value),
                    "low": number(group.low),
                    "high": number(group.high),
                    "count": group.count,
                    "rows": int(group.rows),
                }
                for group in groups
            ],
        }
        for stratum, groups in measure.breakdown.items()
    ]


def number(value: float) -> float | None:
    return None if math.isnan(value) else float(value)
