"""Which candidate wins a trial. The tuning rows rank them, and the audit's rows only confirm."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pytest_fairgate.mitigation.aiming.aim import KEPT_RATE, PROTECTED, RANDOM, Aim
from pytest_fairgate.mitigation.aiming.point import Point

_NO_GAIN = 1e-12


@dataclass(frozen=True)
class Entrant:
    """A method that gave a model which can be measured.

    Attributes:
        row, before: Its figures on the audit's rows, and the untouched model's.
        tuned: How it did on the tuning rows.
        gain: On those rows, the fall in gap less the cost; None if they cannot show the gap.
        missed: The limits that it misses on the audit's rows, in words.
        new_uses: How its CDS shows more use of a protected attribute, in words.
    """

    method: str
    aim: Aim
    row: dict[str, Any]
    before: dict[str, Any]
    tuned: Point
    gain: float | None
    missed: Sequence[str]
    new_uses: Sequence[str]

    @property
    def lacks(self) -> list[str]:
        """What `allow` would need for it to win."""
        row, before = self.row, self.before
        adds = row["needs_protected"] and not before["needs_protected"]
        uses = {PROTECTED: adds or bool(self.new_uses), RANDOM: row["random"]}
        return [name for name, used in uses.items() if used and name not in self.aim.allow]

    @property
    def breaks(self) -> str:
        needs = self.row["needs_protected"] or not self.new_uses
        use = "needs the protected attribute" if needs else self.new_uses[0]
        rules = {PROTECTED: use, RANDOM: "decides by lottery"}
        return " and ".join(rules[name] for name in self.lacks)

    @property
    def shortcoming(self) -> str | None:
        """Why it is no fix, whatever is allowed. It completes 'It ...'."""
        moved = self.row["favorable_rate"] - self.before["favorable_rate"]
        if self.aim.keep_rate and abs(moved) > KEPT_RATE:
            return f"moves the favourable rate by {100 * moved:+.1f} points"
        if self.missed:
            return f"misses {' and '.join(self.missed)}"
        if not self.aim.goals:
            gains = min(self.row["score"], self.worth) > _NO_GAIN
            return None if gains else "costs more than it gains"
        if not self.tuned.is_sure:
            return "meets the limits here, but by too little to count on for other rows"
        return None

    @property
    def worth(self) -> float:
        if self.aim.goals:
            return -self.tuned.cost
        return float(self.row["score"]) if self.gain is None else self.gain

    @property
    def rank(self) -> tuple[bool, float]:
        return bool(self.row["native"]) and not self.aim.allow, self.worth


def winner(entrants: Sequence[Entrant]) -> Entrant | None:
    fixes = (one for one in entrants if not one.lacks and not one.shortcoming)
    return max(fixes, key=lambda one: one.rank, default=None)


def nearest(entrants: Sequence[Entrant]) -> Entrant | None:
    """Of those that are allowed, the one that comes closest to the limits."""
    allowed = (one for one in entrants if not one.lacks and one.aim.goals)
    return min(allowed, key=lambda one: (len(one.missed), one.tuned.shortfall), default=None)


def best_barred(entrants: Sequence[Entrant], best: Entrant | None) -> Entrant | None:
    """The fix that the rules keep from winning, if it would do better than `best`."""
    fixes = (one for one in entrants if one.lacks and not one.shortcoming)
    found = max(fixes, key=lambda one: (-len(one.lacks), one.worth), default=None)
    if found is None or best is None:
        return found
    figure, sign = ("cost", -1) if found.aim.goals else ("score", 1)
    return found if sign * (found.row[figure] - best.row[figure]) > 0.001 else None
