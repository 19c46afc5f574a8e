"""The result of a causal profile."""

import html
from dataclasses import dataclass

import pandas as pd

from pytest_fairgate.causal.recommendation import explain
from pytest_fairgate.metrics.catalog import subject


@dataclass(frozen=True, eq=False, repr=False)
class Profile:
    """Which attributes and neurons are responsible for a metric, and what to do about it.

    `attributes` and `neurons` hold each variable's average interventional expectation (AIE).
    `p_n` and `cv_n` are NaN for a model without neurons.
    """

    metric: str
    protected: tuple[str, ...]
    baseline: float
    attributes: "pd.Series[float]"
    neurons: "pd.Series[float]"
    p_f: float
    p_n: float
    cv_f: float
    cv_n: float
    category: str
    stability: float  # the share of row resamples that give the same category
    proxies: "pd.Series[float]"  # how far the metric falls when a column is shuffled; most first
    methods: tuple[str, ...]  # those of the category that can aim at the metric; else any that can
    weaknesses: tuple[str, ...]  # why the advice is weak; empty if it is not
    notes: tuple[str, ...]  # what was left out

    @property
    def explanation(self) -> str:
        return explain(self.p_f, self.p_n, self.cv_f, self.cv_n)

    def __repr__(self) -> str:
        firmness = f"holds in {self.stability:.0%} of resamples"
        if self.weaknesses:
            firmness = f"weak, as {' and '.join(self.weaknesses)}"
        reasons = " ".join((self.explanation, *self.notes))
        name = subject(self.metric, self.protected)
        return f"<Profile of {name}: {self.category} ({firmness}). {reasons}>"

    def _repr_html_(self) -> str:
        table = pd.DataFrame({"AIE": self.attributes, "fall when shuffled": self.proxies})
        drawn = table.to_html(float_format="{:.3f}".format, max_rows=60)
        return f"<p>{html.escape(repr(self)[1:-1])}</p>{drawn}"
