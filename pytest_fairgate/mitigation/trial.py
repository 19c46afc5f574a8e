"""The result of trying every method: what each gained and cost, and which one won."""

import html
from dataclasses import dataclass
from typing import Any

import pandas as pd

from pytest_fairgate.metrics.catalog import subject

UNTOUCHED = "(no mitigation)"
_SHOWN = ["gap", "cds", "accuracy_lost", "auc_lost", "favorable_rate", "native", "meets_limits"]


@dataclass(frozen=True, eq=False, repr=False)
class Trial:
    """What each way to mitigate would gain and cost, and which one won. `Audit.trial` gives one.

    Methods are fitted and ranked on training rows, and measured on the audit's.

    Attributes:
        metric: The name of the metric that the methods were tuned for.
        protected: The names of the attributes that they were to be fair to.
        table: A row per method, in the order in which they were tried. `gap` is the trial's metric,
            turned so that higher is worse. `reason` says why a method failed, and `barred` why one
            that worked cannot win. The manual's page on mitigation explains every column.
        before: The same figures for the model as it is.
        best: The name of the winner; None if no method that is allowed is a fix.
        candidates: The mitigated `Audit` of each method that worked, by the method's name.
        code: Python that applies and saves the winner, given a variable `audit`; None without one.
        conclusion: Who won and at what price, or else what came nearest.
        rates: Each group's favourable rate, with a row for the model as it is and for each method.
            With several cut-offs, it is at the first.
        frontiers: The `gap` and `cost` of each setting that a `method` tried, on the tuning rows:
            those training rows that are set aside to choose the settings.
        limit: The limit on `gap`, if there is one.
        limits: All the limits, in words.
        keep_rate: Whether the overall favourable rate was held.

    Example:
        >>> rows = {"sex": list("FFFFMMMM"), "points": [1, 2, 4, 6, 4, 6, 8, 9]}
        >>> rows["able"] = [0, 0, 1, 1, 0, 0, 1, 1]
        >>> train = {name: values * 100 for name, values in rows.items()}
        >>> roles = {"score": "points", "label": "able", "protected": "sex", "favorable": 1}
        >>> audit = Audit.from_predictions(rows, **roles, threshold=5)
        >>> trial = audit.trial(methods=["reject-option"], allow=["protected"], train=train)
        >>> trial.rates
                            F     M
        (no mitigation)  0.25  0.75
        reject-option    0.50  0.50
        >>> trial.before["gap"], trial.candidates[trial.best].gds().value
        (0.5, 0.0)
    """

    metric: str
    protected: tuple[str, ...]
    table: pd.DataFrame
    before: dict[str, Any]
    best: str | None
    candidates: dict[str, Any]
    code: str | None
    conclusion: str
    rates: pd.DataFrame
    frontiers: pd.DataFrame
    limit: float | None
    limits: tuple[str, ...]
    keep_rate: bool

    def _headline(self) -> str:
        return f"Trial of {subject(self.metric, self.protected)}. {self.conclusion}"

    def _figures(self) -> pd.DataFrame:
        ranked = self.table.sort_values("score", ascending=False, kind="stable")
        ranked = ranked.sort_index(key=lambda names: names != self.best, kind="stable")
        shown = _SHOWN if self.limits else _SHOWN[:-1]
        return pd.concat([pd.DataFrame([self.before], index=[UNTOUCHED])[shown], ranked[shown]])

    def _reasons(self) -> list[str]:
        return [f"{method}: {why}" for method, why in self.table["reason"].items() if why]

    def __repr__(self) -> str:
        figures = self._figures().to_string(float_format="{:.3f}".format, na_rep="-")
        return "\n".join([self._headline(), figures, *self._reasons()])

    def _repr_html_(self) -> str:
        figures = self._figures().to_html(float_format="{:.3f}".format, na_rep="–")
        notes = "".join(f"<p>{html.escape(line)}</p>" for line in self._reasons())
        code = "" if self.code is None else f"<pre>{html.escape(self.code)}</pre>"
        return f"<p><b>{html.escape(self._headline())}</b></p>{figures}{notes}{code}"
