"""The methods of `Audit` that each give one metric of the explanations."""

from abc import ABC, abstractmethod

from pytest_fairgate.metrics.measure import Measure
from pytest_fairgate.privacy import hiding_rows


class ExplanationMethods(ABC):
    """Each of these needs a model that gives probabilities."""

    @abstractmethod
    def _worst(self, metric: str, attribute: str | None) -> Measure:
        """The metric by `attribute` or, without one, by the attribute that fares worst."""

    @hiding_rows
    def ref(self, attribute: str | None = None) -> Measure:
        """Ratio-based explanation fairness: the gap in groups' shares of good explanations.

        A row's explanation is the `top_k` features that the audit's `explainer` ranks highest. Its
        quality is how far the probability of the row's decision falls when those are masked, which
        sets them to their median or most frequent value. The good ones are the best `top_ratio` of
        all rows, and REF is the widest gap between groups in the share of their rows that are.

        Args:
            attribute: A protected attribute; by default, the one that fares worst.

        Returns:
            A gap from 0 to 1, where 0 is parity. Without probabilities it cannot be measured.

        Raises:
            FairgateError: An attribute is unknown, the model fails, or an option rules this out.

        Example:
            This model's probability is the skill itself, so masking makes it 0.5, the median. The
            decisions were 60% sure for the women and 90% for the men: qualities of 0.1 and 0.4.

            >>> rows = {"sex": list("FFMM"), "skill": [0.4, 0.6, 0.1, 0.9]}
            >>> roles = {"protected": "sex", "favorable": 1, "output": "probabilities"}
            >>> audit = Audit(lambda x: x.skill, rows, **roles, top_ratio=0.5)
            >>> audit.ref("sex").value  # the better half holds 2/2 of the men, and 0/2 of the women
            1.0
        """
        return self._worst("ref", attribute)

    @hiding_rows
    def vef(self, attribute: str | None = None) -> Measure:
        """Value-based explanation fairness: the gap in the quality of groups' best explanations.

        Each group has the mean quality of the best `top_ratio` of its own rows, and VEF is the
        widest gap between those means. `ref` says what an explanation and its quality are.

        Args:
            attribute: A protected attribute; by default, the one that fares worst.

        Returns:
            A gap, where 0 is parity. Without probabilities it cannot be measured.

        Raises:
            FairgateError: An attribute is unknown, the model fails, or an option rules this out.

        Example:
            This model's probability is the skill itself, so masking makes it 0.5, the median.

            >>> rows = {"sex": list("FFMM"), "skill": [0.4, 0.6, 0.1, 0.9]}
            >>> roles = {"protected": "sex", "favorable": 1, "output": "probabilities"}
            >>> audit = Audit(lambda x: x.skill, rows, **roles)
            >>> audit.vef("sex").value  # 0.9 - 0.5 for the men, minus 0.6 - 0.5 for the women
            0.3
        """
        return self._worst("vef", attribute)

    @hiding_rows
    def overall_score(self, attribute: str | None = None) -> Measure:
        """How useful the model is, less the unfairness of its decisions and of its explanations.

        It is (AUC + F1 + accuracy) / 3 − (SPD + equal opportunity) / 2 − (REF + VEF) / 2.

        Args:
            attribute: A protected attribute; by default, the one that fares worst.

        Returns:
            A score of which 1 is the best; it can be negative. Its `parts` has the seven figures.

        Raises:
            FairgateError: As for `ref`, or the audit has no `label`.

        Example:
            The decisions are all right and all fair, but REF is 1 and VEF is 0.3.

            >>> rows = {"sex": list("FFMM"), "skill": [0.4, 0.6, 0.1, 0.9], "able": [0, 1, 0, 1]}
            >>> roles = {"protected": "sex", "favorable": 1, "output": "probabilities"}
            >>> audit = Audit(lambda x: x.skill, rows, **roles, label="able", top_ratio=0.5)
            >>> audit.overall_score("sex").value  # (1 + 1 + 1) / 3 - (0 + 0) / 2 - (1 + 0.3) / 2
            0.35
        """
        return self._worst("overall_score", attribute)
