"""The parts of the record that say what to do about a gap: profiles and trials.

What is `NotRequired` is absent from reports of format 1.
"""

from typing import NotRequired, TypedDict


class ProfileRecord(TypedDict):
    metric: str
    protected: list[str]
    baseline: float
    attributes: dict[str, float | None]
    neurons: dict[str, dict[str, float | None]]  # by layer, then unit
    proxies: dict[str, float | None]
    p_f: float
    p_n: float | None
    cv_f: float
    cv_n: float | None
    category: str
    stability: float
    explanation: str
    weaknesses: list[str]
    methods: list[str]
    notes: list[str]
    # How far the metric falls when the attribute is shuffled; None if no decision depends on it.
    own_effect: NotRequired[float | None]


class PriceRecord(TypedDict):
    """All that a method changes besides the gap."""

    cost: float | None  # accuracy lost or, with `keep_rate`, true favourable cases lost
    accuracy_lost: float | None
    auc_lost: float | None
    favorable_rate: float | None
    rates: dict[str, float | None]  # each group's favourable rate
    other_metrics: dict[str, float | None]
    native: bool  # it is an object of the user's own model class
    random: bool  # it decides by lottery
    barred: str | None  # why it cannot win
    frontier: list[list[float]]  # the gap and the cost of its settings, on the tuning rows


class CandidateRecord(TypedDict):
    """One mitigation method's result on the audit's rows."""

    method: str
    category: str
    gap: float | None  # the trial's metric, turned so that lower is better
    group_gap: float | None  # SPD, or GDS for several attributes
    cds: float | None
    accuracy: float | None
    score: float | None  # gap removed minus accuracy lost
    seconds: float
    needs_protected: bool  # at decision time
    passes_gates: bool | None
    reason: str | None  # why it failed, or cannot win
    price: NotRequired[PriceRecord]


class TrialRecord(TypedDict):
    metric: str
    protected: list[str]
    before: CandidateRecord  # the model as it is
    candidates: list[CandidateRecord]
    best: str | None
    recommended: str | None  # in format 1, the profile's category
    conclusion: str  # who won, and at what price
    code: str | None  # applies the winner
    command: NotRequired[str]  # saves the winner
    limit: NotRequired[float | None]  # on the candidates' `gap`
    limits: NotRequired[list[str]]  # all that were aimed at, in words
    keep_rate: NotRequired[bool]
