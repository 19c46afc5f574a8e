"""The page's checks in order, with what each one's card shows and what it only links to."""

from collections.abc import Hashable
from typing import NamedTuple

from pytest_fairgate.metrics.catalog import METRICS
from pytest_fairgate.report.record import Report
from pytest_fairgate.report.text import wording
from pytest_fairgate.report.text.left_out import left_out
from pytest_fairgate.report.text.overview import failures_first
from pytest_fairgate.report.text.sentences import InWords
from pytest_fairgate.report.text.trial_table import group_metric

# The notes that only repeat a card's table of slices or of segments.
_TABULATED = ("this is the value for ", "the worst segment is ")
_AUC = (
    "Area under the curve: the chance that a person whose true outcome is favourable has a better "
    "score than one whose outcome is not."
)


class Card(NamedTuple):
    """What several checks share is drawn once. Each `_at` is the number of the card that has it."""

    number: int
    words: InWords
    groups_at: int
    profile_at: int
    trial_at: int

    def remarks(self) -> list[str]:
        check = self.words.check
        notes = left_out(check["notes"]).other_notes if self.groups_at == self.number else []
        return [
            *filter(None, [self.words.baseline_text()]),
            *(wording.note_text(note) for note in notes if not note.startswith(_TABULATED)),
            *wording.doubts(check),
            *wording.exceptions(check),
            *self.words.audit["notes"],
            *wording.mishaps(check),
        ]


def cards_of(report: Report) -> list[Card]:
    cards: list[Card] = []
    first: dict[Hashable, int] = {}
    for number, check in enumerate(failures_first(report["checks"]), 1):
        parts = ("audit_id", "metric", "attributes", "value", "breakdown", "slices", "notes")
        measure = repr([check.get(part) for part in (*parts, "segments", "examples")])
        shared = measure, ("profile", check["profile_id"]), ("trial", check["trial_id"])
        places = (first.setdefault(key, number) for key in shared)
        cards.append(Card(number, InWords(report, check), *places))
    return cards


def abbreviations(report: Report) -> dict[str, str]:
    """The meaning of each one that the page uses further down."""
    names = [check["metric"] for check in report["checks"]]
    for trial in report["trials"].values():
        names += [trial["metric"], group_metric(trial).name, "cds"]
    used = " ".join(f"{METRICS[name].title} {METRICS[name].sentence}" for name in names)
    short = (one for one in METRICS.values() if one.title[0].isupper())
    found = {one.title: one.sentence for one in short if one.title in used}
    return found | ({"AUC": _AUC} if report["trials"] or "AUC" in used else {})


def baseline_origins(report: Report) -> list[str]:
    """When, and at which commit, the baseline's values were recorded."""
    baselines = (check["baseline"] for check in report["checks"] if check["baseline"])
    origins = dict.fromkeys(map(wording.recorded_text, baselines))
    if len(origins) > 2:
        return ["The baseline's values were recorded at several times. Each check says when."]
    unknown = ", which does not say when it was recorded"
    return [f"Compared with a baseline{origin or unknown}." for origin in origins]
