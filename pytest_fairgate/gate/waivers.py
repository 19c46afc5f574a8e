"""Waivers: a reasoned, bounded and temporary excuse for a missed limit."""

from datetime import date
from typing import Annotated, Any

from msgspec import Meta, Struct

from pytest_fairgate.data.protected import as_list
from pytest_fairgate.errors import require_known
from pytest_fairgate.gate.limits import LIMIT_KEYS, Check, attributes_named, require_limit
from pytest_fairgate.validation import Wanted, validated

_Text = Annotated[str, Meta(pattern=r"\S"), Wanted("text that is not blank")]


class Waiver(Struct, frozen=True, kw_only=True):
    """One `[[tool.fairgate.waivers]]` table."""

    audit: _Text
    limit: _Text
    attribute: str | list[str] | None = None  # None for whatever the limit is checked on
    reason: _Text
    # The last day on which it holds.
    expires: Annotated[date, Wanted("a date written year first, as in 2030-01-31")]
    ceiling: float  # the worst value that it excuses

    def __post_init__(self) -> None:
        require_known("limit", self.limit, LIMIT_KEYS)
        require_limit(self.limit, "ceiling", self.ceiling)

    @property
    def attributes(self) -> list[str] | None:
        return None if self.attribute is None else as_list(self.attribute)

    @property
    def expired(self) -> bool:
        return date.today() > self.expires

    def names(self, audit: str, check: Check) -> bool:
        named = self.attributes or ()
        parts = {part for one in named for part in attributes_named(one, check.attributes)}
        same = self.attributes is None or parts == set(check.attributes)
        return same and (self.audit, self.limit) == (audit, check.key)


def parse_waiver(keys: Any) -> Waiver:
    return validated(
        keys,
        Waiver,
        "A waiver needs an audit, a limit, a reason, the date on which it expires, and a ceiling.",
    )
