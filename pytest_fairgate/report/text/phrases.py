"""Each metric in a lay reader's words. A new metric is a new entry in `_PHRASES`."""

import re
from typing import NamedTuple

from pytest_fairgate.metrics import statistics
from pytest_fairgate.metrics.catalog import METRICS
from pytest_fairgate.report.group_record import BreakdownRecord
from pytest_fairgate.report.record import AuditRecord
from pytest_fairgate.report.text.units import NUMBER, PERCENT, POINTS, Unit


class Phrase(NamedTuple):
    """How a metric is put in words.

    Attributes:
        name: What is measured, with no abbreviation.
        finding: What a value means, if its name does not say enough. `sentences.py` fills in the
            fields; `low` and `high` are the two groups that set the value.
    """

    name: str
    unit: Unit
    finding: str = ""


_LESS_OFTEN = "{among}the group {low} gets {outcome} {value} less often than {high} ({both})"
_PHRASES = {
    "spd": Phrase("gap in favourable decisions", POINTS, _LESS_OFTEN),
    "gds": Phrase("gap between combined groups", POINTS, _LESS_OFTEN),
    "cds": Phrase(
        "share of answers that change",
        PERCENT,
        "{value} of people get another answer when nothing but their {attributes} is changed",
    ),
    "impact_ratio": Phrase(
        "impact ratio",
        NUMBER,
        "the group {low} gets {outcome} {value} times as often as {high} ({both})",
    ),
    "equal_opportunity": Phrase("gap among those who qualify", POINTS, _LESS_OFTEN),
    "equalized_odds": Phrase("gap among people with the same true outcome", POINTS, _LESS_OFTEN),
    "false_positive_gap": Phrase("gap among those who do not qualify", POINTS, _LESS_OFTEN),
    "predictive_parity": Phrase(
        "gap in favourable decisions that prove right",
        POINTS,
        "when people get {outcome}, that proves right {value} less often for the group {low} than "
        "for {high} ({both})",
    ),
    "error_gap": Phrase(
        "gap in wrong decisions",
        POINTS,
        "the group {low} gets a wrong decision {value} less often than {high} ({both})",
    ),
    "group_accuracy": Phrase(
        "lowest group accuracy",
        PERCENT,
        "decisions are right least often for the group {low}, at {value}",
    ),
    "group_auc": Phrase(
        "lowest quality of ranking",
        NUMBER,
        "the scores rank people worst in the group {low}, at {value} on a scale where 0.5 is "
        "chance and 1 is perfect",
    ),
    "smd": Phrase(
        "gap in mean score",
        NUMBER,
        "the mean score of the group {low} is {value} standard deviations under that of {high} "
        "({both})",
    ),
    "ks": Phrase(
        "gap at the worst cut-off",
        POINTS,
        "at the worst cut-off, the group {low} would be favoured {value} less often than {high} "
        "({both})",
    ),
    "calibration_gap": Phrase(
        "calibration gap",
        NUMBER,
        # Not "higher": a risk score favours those whom it puts lower.
        "measured against true outcomes, the scores favour the group {low} over {high} by {value}, "
        "on average",
    ),
    "exposure_ratio": Phrase(
        "ratio of attention in the ranking",
        NUMBER,
        "the ranking gives the group {low} {value} times the attention that it gives {high}",
    ),
    "segment_gap": Phrase(
        "widest proven gap inside a segment",
        POINTS,
        "where {segment}, the group {low} is proven to get {outcome} at least {value} less often "
        "than {high}",
    ),
    "ref": Phrase(
        "gap in who is explained best",
        POINTS,
        "the group {low} gets one of the best explanations {value} less often than {high} ({both})",
    ),
    "vef": Phrase(
        "gap in the quality of explanations",
        NUMBER,
        "the best explanations for the group {low} are {value} lower in quality than those for "
        "{high} ({both})",
    ),
    "overall_score": Phrase("overall score", NUMBER),
    "accuracy": Phrase("accuracy", PERCENT, "{value} of decisions are right"),
}
_FOR_REGRESSION = {
    "calibration_gap": Phrase(
        "calibration gap",
        NUMBER,
        "measured against true outcomes, the group {low} is scored {value} higher than {high}, on "
        "average",
    ),
    "error_gap": Phrase(
        "gap in the size of errors",
        NUMBER,
        "predictions miss by {value} less for the group {low} than for {high}, on average ({both})",
    ),
}
_MEANINGS = {
    statistics.FLIP_RATE.meaning: "How many get another answer",
    statistics.MEAN_RESIDUAL.meaning: "Share of favourable true outcomes minus the share predicted",
}
_REGRESSION_MEANINGS = {statistics.MEAN_RESIDUAL.meaning: "True outcome minus score, on average"}
_CODE = re.compile(r"-?[\d.]+|True|False")  # a class that means nothing without its column
_IN_TURN = "the class in question"
# The true outcome of those whom a rate is taken over, by its meaning: as a rule, and per class.
_AMONG = {
    statistics.TRUE_POSITIVE_RATE.meaning: ("favourable", _IN_TURN),
    statistics.FALSE_POSITIVE_RATE.meaning: ("unfavourable", "another class"),
}


def phrase_of(metric: str, audit: AuditRecord) -> Phrase:
    phrases = _PHRASES | _FOR_REGRESSION if audit.get("is_regression") else _PHRASES
    return phrases.get(metric) or Phrase(METRICS[metric].title, NUMBER)


def outcome_text(audit: AuditRecord) -> str:
    """The favourable outcome, to follow 'gets': '“>50K”', '“repaid = 1”' or 'selected'."""
    settings, classes = audit["settings"], " or ".join(audit["favorable"])
    if "select" in settings:
        return "selected"
    if _is_per_class(audit):
        return _IN_TURN
    if audit.get("is_regression"):
        return f"a prediction on the {classes} side of the cut-off"
    is_code = all(map(_CODE.fullmatch, audit["favorable"]))
    if is_code and audit["label"] is None:
        return f"the favourable decision ({classes})"
    return f"“{audit['label']} = {classes}”" if is_code else f"“{classes}”"


def among_text(meaning: str, audit: AuditRecord) -> str:
    """'among people whose true outcome is favourable, '; empty for a rate of everyone."""
    if meaning not in _AMONG:
        return ""
    usual, per_class = _AMONG[meaning]
    return f"among people whose true outcome is {per_class if _is_per_class(audit) else usual}, "


def _is_per_class(audit: AuditRecord) -> bool:
    return audit["settings"].get("per_class") == "true"


def meaning_text(breakdown: BreakdownRecord, audit: AuditRecord) -> str:
    """What a table's values are, with the favourable outcome named."""
    meaning = breakdown["meaning"]
    is_rate = any(group["count"] is not None for group in breakdown["groups"])
    if meaning in _AMONG or meaning == statistics.SELECTION_RATE.meaning:
        return capital(f"{among_text(meaning, audit)}how many get {outcome_text(audit)}")
    meanings = _MEANINGS | _REGRESSION_MEANINGS if audit.get("is_regression") else _MEANINGS
    return meanings.get(meaning) or capital(f"share {meaning}" if is_rate else meaning)


def capital(text: str) -> str:
    """Unlike `str.capitalize`, this leaves the names in the rest as they are."""
    return text[:1].upper() + text[1:]
