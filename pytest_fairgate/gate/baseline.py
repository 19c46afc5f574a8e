"""`fairgate-baseline.json`: the committed values that `max_regression` compares with."""

import hashlib
import json
import math
import tempfile
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any, NotRequired, TypedDict

from pytest_fairgate.errors import FairgateError
from pytest_fairgate.gate.revision import revision_of
from pytest_fairgate.metrics.catalog import METRICS
from pytest_fairgate.metrics.contrasts import RATIO
from pytest_fairgate.settings import Settings, as_text
from pytest_fairgate.storage import read_versioned, write_atomically

if TYPE_CHECKING:
    from pytest_fairgate.audit import Audit, AuditedMeasure

FORMAT_VERSION = 2  # version 1 is the same but for `recorded`, so it opens as it is
DEFAULT_NAME = "fairgate-baseline.json"
Key = tuple[str, str, tuple[str, ...]]


class Stamp(TypedDict):
    """When a value became the baseline, and the commit that it was measured at."""

    date: str  # YYYY-MM-DD, in UTC
    commit: str | None
    uncommitted_changes: bool | None


class Entry(TypedDict):
    audit: str
    metric: str
    attributes: list[str]
    value: float
    fraction: str  # the value exactly, so that a worsening equal to the limit passes
    digests: dict[str, str]  # of the data, features, groups, explainer and settings behind it
    recorded: NotRequired[Stamp]  # absent if the entry has not changed since format 1


class _File(TypedDict):
    format_version: int
    entries: list[Entry]


@dataclass(frozen=True)
class Change:
    """How a measure differs from its entry."""

    value: float
    worsening: Fraction | None
    changed: list[str]
    recorded: Stamp | None


def key_of(entry: Mapping[str, Any]) -> Key:
    """For an entry or a check's record. The order of the attributes does not matter."""
    return entry["audit"], entry["metric"], tuple(sorted(entry["attributes"]))


def data_digest(audit: "Audit") -> str:
    from pytest_fairgate.data.fingerprint import table_digest

    table = audit.dataset.table
    decisions = audit.features if audit.classifier.recorded else []  # those are the model
    return table_digest(table, [name for name in table.columns if name not in decisions])


def entry_for(name: str, measure: "AuditedMeasure") -> Entry:
    from pytest_fairgate.data.groups import group_text

    groups = {
        tuple(sorted(group_text(value.group).split(", ")))
        for values in measure.breakdown.values()
        for value in values
    }
    settings = measure.audit.settings
    described = {"features": measure.audit.features, "groups": sorted(groups)}
    if measure.metric.needs_explanations:
        described["explainer"] = [as_text(settings.explainer), settings.top_k, settings.top_ratio]
    described |= settings.watched() | measure.metric.arguments
    digests = {part: _digest(content) for part, content in described.items()}
    return {
        "audit": name,
        "metric": measure.metric.name,
        "attributes": sorted(map(str, measure.attributes)),
        "value": measure.figure,
        "fraction": str(measure.exact),
        "digests": {"data": data_digest(measure.audit)[:12], **digests},
    }


class Baseline:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._entries = self._read()

    def change(self, name: str, measure: "AuditedMeasure") -> Change | None:
        """None if the baseline has no such entry."""
        old = self._entries.get(
            (name, measure.metric.name, tuple(sorted(map(str, measure.attributes))))
        )
        if old is None:
            return None
        changed = _changed_parts(old, entry_for(name, measure))
        if "explainer" in changed and _is_same_explainer(old, measure.audit.settings):
            changed.remove("explainer")
        worsening = _worsening(measure, _exact(old))
        return Change(old["value"], worsening, changed, old.get("recorded"))

    def write(self, entries: Iterable[Entry], keep_only: Collection[Key] | None = None) -> str:
        """Add or replace `entries`, and drop those not in `keep_only`; says what happened."""
        from filelock import FileLock

        # Shards on one machine may update at once. The lock is kept out of the repository.
        name = hashlib.sha256(str(self.path.resolve()).encode()).hexdigest()[:16]
        with FileLock(Path(tempfile.gettempdir()) / f"fairgate-{name}.lock"):
            old, stamp = self._read(), self._stamp()
            new = old | {key_of(one): _stamped(one, old.get(key_of(one)), stamp) for one in entries}
            if keep_only is not None:
                new = {key: entry for key, entry in new.items() if key in keep_only}
            if new == old:
                return f"Baseline unchanged: {self.path}"
            content = {
                "format_version": FORMAT_VERSION,
                "entries": [new[key] for key in sorted(new)],
            }
            write_atomically(self.path, json.dumps(content, indent=2, ensure_ascii=False) + "\n")
        altered = sum(key in old and _differs(old[key], entry) for key, entry in new.items())
        return (
            f"Baseline written, with {len(new.keys() - old.keys())} added, {altered} changed and "
            f"{len(old.keys() - new.keys())} removed: {self.path}"
        )

    def _stamp(self) -> Stamp:
        # The file's own folder may not have been made yet.
        revision = revision_of(next(one for one in self.path.resolve().parents if one.is_dir()))
        return {
            "date": datetime.now(UTC).date().isoformat(),
            "commit": revision.commit,
            "uncommitted_changes": revision.uncommitted_changes,
        }

    def _read(self) -> dict[Key, Entry]:
        if not self.path.exists():
            return {}
        entries: dict[Key, Entry] = {}
        for entry in read_versioned(self.path, _File, FORMAT_VERSION, "baseline")["entries"]:
            if key_of(entry) in entries or not _is_possible(entry):
                raise FairgateError(
                    f"The baseline {self.path} has a repeated or impossible entry for "
                    f"{key_of(entry)}, perhaps from a merge. Remove the wrong one."
                )
            entries[key_of(entry)] = entry
        return entries


def _worsening(measure: "AuditedMeasure", before: Fraction) -> Fraction | None:
    now = measure.exact
    if now is None:
        return None
    if measure.metric.contrast == RATIO:  # above a reference group's rate is no fairer than 1
        now, before = min(now, Fraction(1)), min(before, Fraction(1))
    return before - now if measure.metric.higher_is_better else now - before


def _stamped(new: Entry, old: Entry | None, now: Stamp) -> Entry:
    """An entry that says the same as before keeps its stamp, so that the file stays as it is."""
    stamp = now if old is None or _differs(old, new) else old.get("recorded")
    return new if stamp is None else {**new, "recorded": stamp}


def _is_possible(entry: Entry) -> bool:
    metric = METRICS.get(entry["metric"])
    # A ratio to a reference group has no upper bound, although a limit on it has.
    unbounded = metric and (metric.contrast == RATIO or math.isinf(metric.for_regression.bounds[1]))
    return -2 <= entry["value"] <= (1e300 if unbounded else 2)


def _digest(content: object) -> str:
    return hashlib.sha256(repr(content).encode()).hexdigest()[:12]


def _is_same_explainer(old: Entry, settings: Settings) -> bool:
    """Version 0.1.0 took the digest of these numbers in whichever type they were given."""
    import numpy as np

    return old["digests"].get("explainer") in {
        _digest([as_text(settings.explainer), whole(settings.top_k), real(settings.top_ratio)])
        for whole in (int, np.int32, np.int64)
        for real in (float, np.float32, np.float64)
    }


def _changed_parts(old: Entry, new: Entry) -> list[str]:
    """A setting at its default has no digest, so that a new option changes no entry."""
    before, now = old["digests"], new["digests"]
    # Every audit has a favourable class, so an entry without its digest recorded no settings.
    parts = now | before if "favorable" in before else before
    return [part for part in parts if before.get(part) != now.get(part)]


def _differs(old: Entry, new: Entry) -> bool:
    return _exact(old) != _exact(new) or bool(_changed_parts(old, new))


def _exact(entry: Entry) -> Fraction:
    """The fraction, unless the value was edited by hand: a reviewer reads the value."""
    with suppress(ValueError, ZeroDivisionError):
        if float(Fraction(entry["fraction"])) == entry["value"]:
            return Fraction(entry["fraction"])
    return Fraction(str(entry["value"]))
