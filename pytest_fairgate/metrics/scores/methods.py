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

        Args:
            attributes: The protected attributes, taken together; by default, all.

        Returns:
            A gap from 0 up, in standard deviations of all the scores.

        Raises:
            FairgateError: An attribute is unknown, there are no scores, or the model fails.
        """
        return self.measure("smd", *attributes)

    @hiding_rows
    def ks(self, *attributes: str) -> Measure:
        """SPD at the worst possible cut-off: the largest Kolmogorov–Smirnov distance.

        Args:
            attributes: The protected attributes, taken together; by default, all.

        Returns:
            A gap from 0 to 1, where 0 is parity.

        Raises:
            FairgateError: An attribute is unknown, there are no scores, or the model fails.
        """
        return self.measure("ks", *attributes)

    @hiding_rows
    def group_auc(self, *attributes: str) -> Measure:
        """The area under the ROC curve in the group for which it is lowest.

        Args:
            attributes: The protected attributes, taken together; by default, all.

        Returns:
            A number from 0 to 1, where guessing gives 0.5.

        Raises:
            FairgateError: An attribute is unknown, there are no scores, or labels are missing.
        """
        return self.measure("group_auc", *attributes)

    @hiding_rows
    def calibration_gap(self, *attributes: str) -> Measure:
        """The widest gap between groups in the mean of label minus score.

        Args:
            attributes: The protected attributes, taken together; by default, all.

        Returns:
            A gap from 0 up, in the units of the scores.

        Raises:
            FairgateError: An attribute is unknown, there are no scores, or labels are missing.
        """
        return self.measure("calibration_gap", *attributes)

    @hiding_rows
    def exposure_ratio(self, *attributes: str) -> Measure:
        """The lowest group's mean of 1 / log2(1 + rank), over the highest group's.

        Args:
            attributes: The protected attributes, taken together; by default, all.

        Returns:
            A ratio where 1 is parity.

        Raises:
            FairgateError: An attribute is unknown, there are no scores, or the model fails.
        """
        return self.measure("exposure_ratio", *attributes)
