"""`[tool.fairgate]` in pyproject.toml, checked in full before anything is loaded."""

import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, defstruct

from pytest_fairgate.data.cuts import read_cuts
from pytest_fairgate.data.protected import as_protected
from pytest_fairgate.errors import FairgateError, require_known
from pytest_fairgate.gate.limits import LIMIT_KEYS, Check, plan_checks
from pytest_fairgate.gate.misplaced import refuse_misplaced_tables
from pytest_fairgate.gate.waivers import Waiver, parse_waiver
from pytest_fairgate.settings import OPTIONS, Settings
from pytest_fairgate.validation import Wanted, fields_of, validated

PROFILE_KEYS = ("layers", "budget")


class _Run(Struct):
    """The keys of `[tool.fairgate]` itself."""

    audits: dict[str, Any] | None = None
    fairgate: bool | None = None
    report: str | None = None
    profile: Literal["failed", "always", "never"] | None = None
    baseline: str | None = None
    trial: bool | None = None
    examples: int | None = None
    waivers: Annotated[list[Any] | None, Wanted("written as [[tool.fairgate.waivers]]")] = None


class _ModelKeys(Struct):
    """The keys of an audit that say how to load, call and profile its model."""

    model: str | None = None
    architecture: str | None = None
    trusted: bool | None = None
    layers: list[Any] | None = None
    budget: float | None = None
    cache: str | None = None
    max_calls: Annotated[int, Meta(ge=0)] | None = None
    repeats: Annotated[int, Meta(ge=1)] | None = None
    concurrency: Annotated[int, Meta(ge=1)] | None = None
    version: str | int | float | None = None


_AuditKeys = defstruct(
    "_AuditKeys",
    [
        ("data", str, None),
        ("limits", dict, None),
        *(
            (key, OPTIONS[key].configured_as or field.type, field.default)
            for key, field in fields_of(Settings).items()
            if key != "name"  # which is the table's own
        ),
    ],
    bases=(_ModelKeys,),
    kw_only=True,
)
_FOR_RECORDED = {key for key, option in OPTIONS.items() if option.only_for == "recorded"}
_FOR_MODELS = {key for key, option in OPTIONS.items() if option.only_for == "model"}
_FOR_MODELS |= fields_of(_ModelKeys).keys()


@dataclass(frozen=True)
class AuditConfig:
    name: str
    keys: dict[str, Any]  # as written, less the limits
    checks: list[Check]

    @property
    def profile_options(self) -> dict[str, Any]:
        return {key: self.keys[key] for key in PROFILE_KEYS if key in self.keys}

    @property
    def is_recorded(self) -> bool:
        """Whether it audits a column of decisions or scores, and no model."""
        return any(key in self.keys for key in _FOR_RECORDED)


@dataclass(frozen=True)
class Config:
    path: Path  # of pyproject.toml, to which other paths are relative
    table: dict[str, Any]  # as written
    audits: dict[str, AuditConfig]
    waivers: list[Waiver]

    @property
    def root(self) -> Path:
        return self.path.parent

    def audit(self, name: str | None) -> AuditConfig:
        """The audit called `name`; without a name, the only one."""
        if not self.audits:
            raise FairgateError(
                f"No audit is configured. Add a [tool.fairgate.audits.NAME] table to {self.path}."
            )
        if name is None and len(self.audits) > 1:
            raise FairgateError(
                f"Several audits are configured ({', '.join(self.audits)}). Name one: after the "
                f"command, or in a test as in @pytest.mark.fairgate({next(iter(self.audits))!r})."
            )
        name = next(iter(self.audits)) if name is None else name
        require_known("audit", name, self.audits)
        return self.audits[name]


def nearest_pyproject(folder: Path) -> Path:
    """The one in `folder` or above it; if there is none, where it would be in `folder`."""
    candidates = [above / "pyproject.toml" for above in (folder, *folder.parents)]
    return next((path for path in candidates if path.is_file()), candidates[0])


def load_config(path: Path) -> Config:
    """Read `path`, which need not exist or mention fairgate."""
    with _reading(str(path)):
        try:
            text = path.read_text(encoding="utf-8-sig") if path.is_file() else ""
            document = tomllib.loads(text)
        except ValueError as error:
            raise FairgateError(f"This is not valid TOML: {error}") from error
        refuse_misplaced_tables(document)
        return parse_config(path, document.get("tool", {}).get("fairgate", {}))


def parse_config(path: Path, table: Any) -> Config:
    """Check `table`, the content of `[tool.fairgate]` in `path`."""
    with _reading("[tool.fairgate]", table):
        run = validated(table, _Run)
    audits = {name: _parse_audit(name, keys) for name, keys in (run.audits or {}).items()}
    waivers = []
    for number, keys in enumerate(run.waivers or [], 1):
        with _reading(f"[[tool.fairgate.waivers]] number {number}", keys):
            waivers.append(parse_waiver(keys))
    return Config(path, table, audits, waivers)


def _parse_audit(name: str, keys: Any) -> AuditConfig:
    with _reading(f"[tool.fairgate.audits.{name}]", keys):
        validated(keys, _AuditKeys, "Every audit needs it.")
        recorded, modelled = keys.keys() & _FOR_RECORDED, keys.keys() & _FOR_MODELS
        if recorded and modelled:
            raise FairgateError(
                f"{min(recorded)} audits decisions already made, so {min(modelled)} has no use. "
                "Remove one of them."
            )
        read_cuts(keys.get("threshold"), keys.get("select"))
        protected = [attribute.name for attribute in as_protected(keys["protected"])]
        checks = plan_checks(keys.get("limits", {}), protected)
    return AuditConfig(name, {key: keys[key] for key in keys if key != "limits"}, checks)


@contextmanager
def _reading(place: str, table: Any = None) -> Iterator[None]:
    """Say where an error is. A limit among the keys of `table` is the first to be reported."""
    try:
        for key in table if isinstance(table, dict) else ():
            if key in LIMIT_KEYS:
                raise FairgateError(
                    f"{key} belongs in an audit's limits: limits = {{ {key} = ... }}."
                )
        yield
    except FairgateError as error:
        raise FairgateError(f"{place}: {error}") from None
