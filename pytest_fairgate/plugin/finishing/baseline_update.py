"""What a finished run does to the baseline."""

from collections import defaultdict

from pytest_fairgate.errors import FairgateError
from pytest_fairgate.gate.baseline import Baseline, Entry, Key, key_of
from pytest_fairgate.plugin.options import Options
from pytest_fairgate.report.record import Outcome


def keep_baseline(
    baseline: Baseline,
    options: Options,
    outcome: Outcome,
    entries: list[Entry],
    omissions: list[str],
) -> str | None:
    """Update and prune as asked, and say what was done. Raises if that would lose anything."""
    values: dict[Key, set[float | None]] = defaultdict(set)
    for check in outcome["checks"]:
        values[key_of(check)].add(check["value"])
    ambiguous = {key for key, found in values.items() if len(found) > 1}
    for check in outcome["checks"]:
        if check["regression"] and key_of(check) in ambiguous:
            raise FairgateError(
                f"Different audits are called {check['audit']!r}, so they would share a baseline "
                "entry. Give each its own name, as in Audit(..., name='income-v2')."
            )
    gaps = [*outcome["incomplete"], *omissions]
    gaps += [f"{problem['test']} reached no verdict" for problem in outcome["problems"]]
    if options.prune and gaps:
        raise FairgateError(
            f"The baseline is untouched: --fairgate-prune needs the whole suite, but {gaps[0]}."
        )
    if not (options.update or options.prune):
        return None
    fresh = [entry for entry in entries if key_of(entry) not in ambiguous]
    done = baseline.write(fresh, keep_only=values.keys() if options.prune else None)
    unused = not any(check["regression"] for check in outcome["checks"])
    return done + (" (no gate of this run has a max_regression limit to use it)" if unused else "")
