"""The public face: `Audit`, and the measures that it hands out."""

from pytest_fairgate.audit.audit import Audit, AuditedMeasure

__all__ = ["Audit", "AuditedMeasure"]
