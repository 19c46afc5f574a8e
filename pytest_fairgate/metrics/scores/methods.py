"""The methods of `Audit` that each give one metric of the scores."""

from abc import ABC, abstractmethod
from typing import Any

from pytest_fairgate.metrics.measure import Measure
from pytest_fairgate.privacy import hiding_rows


class ScoreMethods(ABC):
    """None of these has a use for `threshold` or `select`."""

    @abstractmethod
    def measure(self, metric: str, *attributes: str, **options: Any) -> Measure:
        """Any metric by name."""

    @hiding_rows
    def smd(self, *attributes: str) -> Measure:
        """Standardised mean difference: the highest group's mean score minus the lowest's.

        A score is the favourable class's probability, a `score` column or a regression's number.

        Args:
            attributes: The protected attributes whose combinations are the groups; by default, all.

        Returns:
            A gap from 0 up, in population standard deviations of all the scores.

        Raises:
            FairgateError: The audit has no scores, an attribute is unknown, the model fails, or
                an option rules this out.

        Example:
            >>> rows = {"sex": list("FFFFMMMM"), "points": [1, 1, 1, 5, 1, 5, 5, 5]}
            >>> audit = Audit.from_predictions(rows, score="points", protected="sex", favorable=1)
            >>> audit.smd("sex").value  # means of 4 and 2, and a standard deviation of 2
            1.0
        """
        return self.measure("smd", *attributes)

    @hiding_rows
    def ks(self, *attributes: str) -> Measure:
        """Kolmogorov–Smirnov distance: the largest `spd` that any cut-off on the scores gives.

        A score is the favourable class's probability, a `score` column or a regression's number.

        Args:
            attributes: The protected attributes whose combinations are the groups; by default, all.

        Returns:
            A gap from 0 to 1, where 0 is parity.

        Raises:
            FairgateError: The audit has no scores, an attribute is unknown, the model fails, or
                an option rules this out.

        Example:
            >>> rows = {"sex": list("FFFFMMMM"), "points": [1, 2, 3, 4, 3, 4, 5, 6]}
            >>> audit = Audit.from_predictions(rows, score="points", protected="sex", favorable=1)
            >>> audit.ks("sex").value  # a cut-off of 3 favours 4/4 of the men, and 2/4 of the women
            0.5
        """
        return self.measure("ks", *attributes)

    @hiding_rows
    def group_auc(self, *attributes: str) -> Measure:
        """The area under the ROC curve (AUC), in the group where it is lowest.

        AUC is the chance that a row with a favourable label has a better score than one without.
        A tie counts half.

        Args:
            attributes: The protected attributes whose combinations are the groups; by default, all.

        Returns:
            A number from 0 to 1. Higher is better, and guessing gives 0.5.

        Raises:
            FairgateError: As for `smd`, or the audit has no `label`.

        Example:
            >>> rows = {"sex": list("FFFFMM"), "points": [1, 2, 3, 4, 1, 2]}
            >>> rows["able"] = [0, 1, 0, 1, 0, 1]
            >>> roles = {"score": "points", "label": "able", "protected": "sex", "favorable": 1}
            >>> audit = Audit.from_predictions(rows, **roles)
            >>> audit.group_auc("sex").value  # of the women's four pairs, only 2 against 3 is wrong
            0.75
        """
        return self.measure("group_auc", *attributes)

    @hiding_rows
    def calibration_gap(self, *attributes: str) -> Measure:
        """The widest gap between groups in the mean of label minus score.

        A favourable label counts as 1 and any other as 0, so the scores must be probabilities. In a
        regression, the labels and the scores are the numbers themselves.

        Args:
            attributes: The protected attributes whose combinations are the groups; by default, all.

        Returns:
            A gap from 0 up, in the units of the scores.

        Raises:
            FairgateError: As for `smd`, or the audit has no `label`.

        Example:
            >>> rows = {"sex": list("FFMM"), "chance": [0.1, 0.5, 0.3, 0.9], "able": [0, 1, 0, 1]}
            >>> roles = {"score": "chance", "label": "able", "protected": "sex", "favorable": 1}
            >>> audit = Audit.from_predictions(rows, **roles)
            >>> audit.calibration_gap("sex").value  # 0.5 - 0.3 for women, minus 0.5 - 0.6 for men
            0.3
        """
        return self.measure("calibration_gap", *attributes)

    @hiding_rows
    def exposure_ratio(self, *attributes: str) -> Measure:
        """The lowest group's mean exposure in a ranking, divided by the highest group's.

        A row's exposure is 1 / log2(1 + rank), where the best score has rank 1. Tied rows share the
        mean of their places. With `query`, each of that column's values has a ranking of its own.

        Args:
            attributes: The protected attributes whose combinations are the groups; by default, all.

        Returns:
            A ratio where 1 is parity. Only against a reference group can it be above 1.

        Raises:
            FairgateError: The audit has no scores, an attribute is unknown, the model fails, or
                an option rules this out.

        Example:
            >>> rows = {"sex": list("MFF"), "points": [9, 8, 7]}
            >>> audit = Audit.from_predictions(rows, score="points", protected="sex", favorable=1)
            >>> round(audit.exposure_ratio("sex"), 3)  # the mean of 0.631 and 0.5, over the man's 1
            0.565
        """
        return self.measure("exposure_ratio", *attributes)
