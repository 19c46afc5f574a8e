"""The result of a causal profile."""

import html
from dataclasses import dataclass

import pandas as pd

from pytest_fairgate.causal.recommendation import explain
from pytest_fairgate.metrics.catalog import subject


@dataclass(frozen=True, eq=False, repr=False)
class Profile:
    """Which features and neurons cause a metric, and what to try. `Audit.profile` gives one.

    A variable is a feature or a neuron. Its average interventional expectation (AIE) is the mean of
    the metric as that variable is forced, in all rows, to each of its values. It is responsible if
    its AIE is above `baseline`. A metric for which higher is better is taken as 1 minus its value.

    Attributes:
        metric: The name of the metric.
        protected: The names of the protected attributes.
        baseline: The metric with nothing forced.
        attributes: The AIE of each feature, but for the protected attributes under test.
        neurons: The AIE of each neuron, by layer and unit; empty for a model without neurons.
        p_f: The share of the features that are responsible.
        p_n: The share of the neurons that are; NaN without neurons.
        cv_f: How uneven the responsible features' AIEs are: standard deviation over mean.
        cv_n: The same for the neurons; NaN without neurons.
        category: The kind of mitigation to try: "pre-processing" changes the training rows,
            "in-processing" the training, and "post-processing" how scores become decisions.
        stability: The share of resamples of the rows that give the same category.
        proxies: How far the metric falls when each feature is shuffled among the rows; most first.
        methods: Those of the category that can aim at the metric or, if none can, any that can.
        weaknesses: Why the advice is weak; empty if it is not.
        notes: What was left out, and what else bears on the figures.

    Example:
        The gap is 4/4 - 3/4. If everyone's skill were 1 it would be 1, and at 2 it would be 0.

        >>> rows = {"male": [0, 0, 0, 0, 1, 1, 1, 1], "skill": [1, 2, 2, 2, 1, 2, 2, 2]}
        >>> audit = Audit(lambda x: x.skill + x.male > 1, rows, protected="male", favorable=True)
        >>> profile = audit.profile("male", metric="spd")
        >>> profile.baseline, profile.attributes.to_dict()
        (0.25, {'skill': 0.5})
        >>> profile.p_f, profile.category
        (1.0, 'pre-processing')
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
    stability: float
    proxies: "pd.Series[float]"
    methods: tuple[str, ...]
    weaknesses: tuple[str, ...]
    notes: tuple[str, ...]

    @property
    def explanation(self) -> str:
        """Why the figures point to `category`, in a sentence."""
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
