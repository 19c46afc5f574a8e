"""The audits that a configuration describes. Each model and table is loaded once, when needed."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pytest_fairgate.errors import FairgateError
from pytest_fairgate.gate.config import PROFILE_KEYS, AuditConfig, Config
from pytest_fairgate.gate.failures import loading
from pytest_fairgate.models.files.references import (
    import_object,
    is_reference,
    make_importable,
    resolve,
)

if TYPE_CHECKING:
    from pytest_fairgate.audit import Audit
    from pytest_fairgate.data.tables import Table

_SERVICE_KEYS = ("cache", "max_calls", "repeats", "concurrency", "version")
_COLUMN_KEYS = (
    *("label", "weight", "prediction", "score", "features"),
    *("count", "query", "within", "adjust_for"),
)
_NOT_ARGUMENTS = ("model", "data", "architecture", "trusted", *PROFILE_KEYS, *_SERVICE_KEYS)


class Project:
    def __init__(self, config: Config) -> None:
        self.config = config
        self._loaded: dict[Any, Any] = {}
        self._audits: dict[str, tuple[Any, Any, Audit]] = {}

    @property
    def is_untouched(self) -> bool:
        """Whether nothing has been loaded yet."""
        return not self._loaded

    def model(self, audit: AuditConfig) -> Any:
        """The audit's model; None if it audits recorded decisions."""
        if audit.is_recorded:
            return None
        source = _required(audit, "model")
        model = self._object(source, audit, audit.keys.get("architecture"))
        options = {key: audit.keys[key] for key in _SERVICE_KEYS if key in audit.keys}
        if not options:
            return model
        return self._once(source, partial(self._service, model, options), *options.items())

    def data(self, audit: AuditConfig) -> "Table":
        """The audit's table. It shares no rows with a loader's result, which may be edited."""
        from pytest_fairgate.data.protected import as_list, as_protected
        from pytest_fairgate.data.tables import open_table

        source = _required(audit, "data")
        protected = as_protected(audit.keys["protected"])
        expected = [column for attribute in protected for column in attribute.required_columns]
        for key in _COLUMN_KEYS:
            expected += as_list(audit.keys.get(key, []))
        given = self._object(source, audit) if is_reference(source) else self.config.root / source
        # How a file is read depends on the columns that are looked for in it.
        table: Table = self._once(source, partial(open_table, given, expected), *expected)
        return table

    def rows(self, audit: AuditConfig) -> Any:
        """The audit's rows for a caller to keep: what its loader gives, or its file's table."""
        import pandas as pd

        from pytest_fairgate.data.tables import ParquetTable

        source, table = _required(audit, "data"), self.data(audit)
        if not is_reference(source):
            return table if isinstance(table, ParquetTable) else table.read()
        given = self._object(source, audit)
        return given.copy() if isinstance(given, pd.DataFrame) else given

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
                    partial(_resolve, source, root) if is_reference(source) else root / source
                )
            if audit.is_recorded:
                built = Audit.from_predictions(data, name=audit.name, **keys)
            else:
                built = Audit(model, data, name=audit.name, **keys)
            known = self._audits[audit.name] = model, data, built
        return known[2]

    def forget(self, thing: Any) -> None:
        """Load or build `thing`, a model or an audit, again when it is next asked for."""
        self._loaded = {key: one for key, one in self._loaded.items() if one is not thing}
        self._audits = {key: one for key, one in self._audits.items() if one[2] is not thing}

    def _service(self, model: Any, options: dict[str, Any]) -> Any:
        """Any key of a `Service` says that the model is a function of one row, or a `Service`."""
        from pytest_fairgate.models.service.service import Service

        if "cache" in options:
            options = options | {"cache": self.config.root / Path(options["cache"]).expanduser()}
        if isinstance(model, Service):
            options = {key: getattr(model.meter, key) for key in _SERVICE_KEYS} | options
            model = model.meter.function
        return Service(model, **options)

    def _object(self, source: str, audit: AuditConfig, architecture: str | None = None) -> Any:
        """What `source`, a `module:attribute` or a model file, stands for."""
        from pytest_fairgate.models.files.loading import load_model

        root, trusted = self.config.root, audit.keys.get("trusted", False)
        if is_reference(source) and architecture is not None:
            raise FairgateError(
                f"architecture is for a file of weights, and {source!r} is not one."
            )
        if is_reference(source):
            return self._once(source, partial(resolve, source, root))

        def load() -> Any:
            make_importable(root)  # a pickle names the project's modules
            builder = None if architecture is None else import_object(architecture, root)
            return load_model(root / source, architecture=builder, trusted=trusted)

        return self._once(source, load, architecture, trusted)

    def _once(self, source: str, load: Callable[[], Any], *settings: Any) -> Any:
        key = source, *settings
        if key not in self._loaded:
            with loading(source):
                self._loaded[key] = load()
        return self._loaded[key]


def _resolve(source: str, root: Path) -> Any:
    with loading(source):
        return resolve(source, root)


def _required(audit: AuditConfig, key: str) -> str:
    if key not in audit.keys:
        raise FairgateError(
            f"The audit {audit.name!r} has no {key}. Add the key {key!r} to its table, or "
            f"override the fixture fairgate_{key} in conftest.py."
        )
    return str(audit.keys[key])
