"""The records that describe an audit: its settings, its selection tables and its pictures."""

from pytest_fairgate.audit import Audit
from pytest_fairgate.data.fingerprint import table_digest
from pytest_fairgate.gate.baseline import data_digest
from pytest_fairgate.metrics.evaluation import Evaluation
from pytest_fairgate.report.build.groups import number
from pytest_fairgate.report.build.people import unasked_segments
from pytest_fairgate.report.build.pictures import picture_records
from pytest_fairgate.report.build.selection import selection_records
from pytest_fairgate.report.record import AuditRecord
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
        "is_regression": evaluation.outcomes.is_regression,
        "model_hash": None,
        "data_hash": None,
        "selection": [],
    }
    if not classifier.recorded:
        record["model_module"] = str(getattr(model, "__module__", type(model).__module__))
    if in_full:
        recorded = classifier.recorded
        record["model_hash"] = (
            table_digest(dataset.table, audit.features) if recorded else audit.identity.digest
        )
        record["data_hash"] = data_digest(audit)
        record["selection"] = selection_records(evaluation)
        record["pictures"] = picture_records(audit, evaluation)
        record["segments"] = unasked_segments(evaluation)
    return record


def _rule(evaluation: Evaluation, query: str | None) -> str:
    """Of several cut-offs, the first is described, since the favourable rate is its own."""
    slicing, rule = evaluation.slicing, str(evaluation.classifier.rule)
    others = ", ".join(map(str, slicing.cuts[1:]))
    also = others and f"also judged: {others}"
    if slicing.selects:
        where = "" if query is None else f" in each {query}"
        return f"the best scores{where} are selected ({slicing.cuts[0]}{also and f'; {also}'})"
    return f"{rule} ({also})" if also else rule


def _settings(audit: Audit) -> dict[str, str]:
    # The classes as they were worked out, which need not have been given.
    return {"classes": as_text(audit.classifier.rule.classes)} | audit.settings.reported()
