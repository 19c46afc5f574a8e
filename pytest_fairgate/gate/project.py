"""The audits that a configuration describes. Each model and table is loaded once, when needed."""

from functools import partial
from typing import TYPE_CHECKING, Any

from pytest_fairgate.errors import FairgateError
from pytest_fairgate.gate.config import PROFILE_KEYS, AuditConfig, Config
from pytest_fairgate.models.files.references import (
    import_object,
    is_reference,
    make_importable,
    resolve,
)

if TYPE_CHECKING:
    from pytest_fairgate.audit import Audit

_NOT_ARGUMENTS = ("model", "data", "architecture", "trusted", *PROFILE_KEYS)


class Project:
    def __init__(self, config: Config) -> None:
        self.config = config
        self._loaded: dict[Any, Any] = {}
        self._audits: dict[str, tuple[Any, Any, Audit]] = {}

    def model(self, audit: AuditConfig) -> Any:
        """The audit's model; None if it audits recorded decisions."""
        if audit.is_recorded:
            return None
        return self._object(_required(audit, "model"), audit, audit.keys.get("architecture"))

    def data(self, audit: AuditConfig) -> Any:
        """The audit's rows: what its loader gives, or its file as a table."""
        from pytest_fairgate.data.protected import as_list, as_protected
        from pytest_fairgate.data.tables import ParquetTable, open_table

        source = _required(audit, "data")
        if is_reference(source):
            return self._object(source, audit)
        if source not in self._loaded:
            protected = as_protected(audit.keys["protected"])
            expected = [column for attribute in protected for column in attribute.columns]
            for key in ("label", "weight", "prediction", "score", "features"):
                expected += as_list(audit.keys.get(key, []))
            table = open_table(self.config.root / source, expected)
            self._loaded[source] = table if isinstance(table, ParquetTable) else table.read()
        return self._loaded[source]

    def audit(self, audit: AuditConfig, model: Any, data: Any) -> "Audit":
        """The `Audit` of `model` and `data`; the same one for as long as they are the same."""
        from pytest_fairgate.audit import Audit

        known = self._audits.get(audit.name)
        if known is None or known[0] is not model or known[1] is not data:
            keys = {key: value for key, value in audit.keys.items() if key not in _NOT_ARGUMENTS}
            for key in keys.keys() & {"transform", "fit", "explainer"}:
                if key != "explainer" or is_reference(keys[key]):
                    keys[key] = self._object(keys[key], audit)
            if "train" in keys:  # opened only if a trial runs
                source, root = keys["train"], self.config.root
                keys["train"] = (
                    partial(resolve, source, root) if is_reference(source) else root / source
                )
            if audit.is_recorded:
                built = Audit.from_predictions(data, name=audit.name, **keys)
            else:
                built = Audit(model, data, name=audit.name, **keys)
            known = self._audits[audit.name] = model, data, built
        return known[2]

    def config_of(self, audit: "Audit") -> AuditConfig | None:
        """The configuration that `audit` was built from, if any."""
        known = self._audits.get(audit.name or "")
        return (
            self.config.audits[audit.name] if audit.name and known and known[2] is audit else None
        )

    def builds_alone(self, audit: "Audit") -> bool:
        """Whether the configuration gives this audit without any overridden fixture."""
        if self.config_of(audit) is None:
            return False
        parts = self._audits[audit.name or ""][:2]
        return all(any(part is loaded for loaded in self._loaded.values()) for part in parts)

    def _object(self, source: str, audit: AuditConfig, architecture: str | None = None) -> Any:
        """What `source`, a `module:attribute` or a model file, stands for."""
        from pytest_fairgate.models.files.loading import load_model

        root, trusted = self.config.root, audit.keys.get("trusted", False)
        key = source if is_reference(source) else (source, architecture, trusted)
        if is_reference(source) and architecture is not None:
            raise FairgateError(
                f"architecture is for a file of weights, and {source!r} is not one."
            )
        if key not in self._loaded and is_reference(source):
            self._loaded[key] = resolve(source, root)
        elif key not in self._loaded:
            make_importable(root)  # a pickle names the project's modules
            builder = None if architecture is None else import_object(architecture, root)
            self._loaded[key] = load_model(root / source, architecture=builder, trusted=trusted)
        return self._loaded[key]


def _required(audit: AuditConfig, key: str) -> str:
    if key not in audit.keys:
        raise FairgateError(
            f"The audit {audit.name!r} has no {key}. Add the key {key!r} to its table, or "
            f"override the fixture fairgate_{key} in conftest.py."
        )
    return str(audit.keys[key])
