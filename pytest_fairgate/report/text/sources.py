"""Where an audit's model and data came from, and what their hashes cover."""

import tomllib
from contextlib import suppress
from typing import Any

from pytest_fairgate.report.record import AuditRecord, Report

_MODEL_HASH = (
    "It covers what the model and its transform hold: weights, settings and the code of the "
    "project's own functions. It does not cover what a function fetches from elsewhere."
)
_RECORDED_HASH = "It covers the column of recorded decisions or scores, in any order of rows."
_DATA_HASH = (
    "It covers the name and every cell of each column{}, in any order of rows and columns, and "
    "no training rows. Of a Spark or Dask table, or a very large lazy one, it covers only the "
    "counts."
)


class Sources:
    def __init__(self, report: Report) -> None:
        self._checks = report["checks"]
        self._configured: dict[str, Any] = {}
        with suppress(tomllib.TOMLDecodeError, KeyError):  # it is only text in the record
            table = tomllib.loads(report["provenance"]["configuration"])
            self._configured = table["tool"]["fairgate"]["audits"]

    def model(self, audit_id: str, audit: AuditRecord) -> str:
        if audit["model"] is None:
            columns = ", ".join(audit["features"])
            return f"None was run. Its answers are recorded in the data's column {columns}."
        module = f", from {audit['model_module']}" if "model_module" in audit else ""
        return f"{audit['model']}{module}. {self._origin(audit_id, audit, 'model')}"

    def data(self, audit_id: str, audit: AuditRecord) -> str:
        return f"{audit['rows']:,} rows. {self._origin(audit_id, audit, 'data')}"

    def _origin(self, audit_id: str, audit: AuditRecord, key: str) -> str:
        """Where a fixture overrides what is configured, the audit's notes say so."""
        namesakes = [check for check in self._checks if check["audit"] == audit["name"]]
        gated = {check["audit_id"] for check in namesakes if check["source"] == "configuration"}
        keys = self._configured.get(audit["name"])
        # A test's own audit can have the name of a configured one.
        if keys is None or (gated and audit_id not in gated):
            tests = (check["test"] for check in self._checks if check["audit_id"] == audit_id)
            return f"Given in Python, by {next(tests, 'a test')}."
        if key not in keys:
            return f"Given by the fixture fairgate_{key}."
        has_transform = key == "model" and "transform" in keys
        transform = f", with the transform {keys['transform']}" if has_transform else ""
        return f"Configured as {keys[key]}{transform}."


def model_hash_covers(audit: AuditRecord) -> str:
    return _RECORDED_HASH if audit["model"] is None else _MODEL_HASH


def data_hash_covers(audit: AuditRecord) -> str:
    return _DATA_HASH.format(" but the recorded one" if audit["model"] is None else "")
