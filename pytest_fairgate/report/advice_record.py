"""The parts of the record that say what to do about a gap: profiles and trials."""

from typing import TypedDict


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


class TrialRecord(TypedDict):
    metric: str
    protected: list[str]
    before: CandidateRecord  # the model as it is
    candidates: list[CandidateRecord]
    best: str | None
    recommended: str | None  # the profile's category, if there is a profile
    conclusion: str  # who won, and whether that bears out the recommendation
    code: str | None  # applies the winner
