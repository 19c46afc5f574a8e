"""The methods of `Audit` that each give one metric, under that metric's name."""

from abc import abstractmethod

from pytest_fairgate.metrics.comparison import badness
from pytest_fairgate.metrics.evaluation import Evaluation
from pytest_fairgate.metrics.measure import Measure
from pytest_fairgate.metrics.scores.methods import ScoreMethods
from pytest_fairgate.privacy import hiding_rows


class MetricMethods(ScoreMethods):
    """A method for each metric, written out so that editors can complete and explain them."""

    @property
    @abstractmethod
    def protected(self) -> list[str]:
        """The names of the protected attributes."""

    @property
    @abstractmethod
    def evaluation(self) -> Evaluation:
        """The model's decisions and measures."""

    @hiding_rows
    def spd(self, attribute: str | None = None) -> Measure:
        """Statistical parity difference: the highest minus the lowest favourable rate.

        Args:
            attribute: A protected attribute; by default, the one that fares worst.

        Returns:
            A gap from 0 to 1, where 0 is parity.

        Raises:
            FairgateError: An attribute is unknown, or the model fails.
        """
        return self._worst("spd", attribute)

    @hiding_rows
    def gds(self, *attributes: str) -> Measure:
        """Group discrimination score: SPD among the intersections of the attributes.

        Args:
            attributes: The protected attributes, taken together; by default, all.

        Returns:
            A gap from 0 to 1, where 0 is parity.

        Raises:
            FairgateError: An attribute is unknown, or the model fails.
        """
        return self.measure("gds", *attributes)

    @hiding_rows
    def cds(self, *attributes: str) -> Measure:
        """Causal discrimination score: whose decision changes when only these attributes do.

        Args:
            attributes: The protected attributes, taken together; by default, all.

        Returns:
            A share of the rows, from 0 to 1.

        Raises:
            FairgateError: An attribute is unknown, or the model fails.
        """
        return self.measure("cds", *attributes)

    @hiding_rows
    def impact_ratio(self, *attributes: str) -> Measure:
        """The lowest group's favourable rate over the highest group's.

        Args:
            attributes: The protected attributes, taken together; by default, all.

        Returns:
            A ratio where 1 is parity. Only against a reference group can it be above 1.

        Raises:
            FairgateError: An attribute is unknown, or the model fails.
        """
        return self.measure("impact_ratio", *attributes)

    @hiding_rows
    def equal_opportunity(self, *attributes: str) -> Measure:
        """The widest gap between groups in true-positive rate.

        Args:
            attributes: The protected attributes, taken together; by default, all.

        Returns:
            A gap from 0 to 1, where 0 is parity.

        Raises:
            FairgateError: An attribute is unknown, labels are missing, or the model fails.
        """
        return self.measure("equal_opportunity", *attributes)

    @hiding_rows
    def equalized_odds(self, *attributes: str) -> Measure:
        """The wider of the gaps in true-positive and in false-positive rate.

        Args:
            attributes: The protected attributes, taken together; by default, all.

        Returns:
            A gap from 0 to 1, where 0 is parity.

        Raises:
            FairgateError: An attribute is unknown, labels are missing, or the model fails.
        """
        return self.measure("equalized_odds", *attributes)

    @hiding_rows
    def false_positive_gap(self, *attributes: str) -> Measure:
        """The widest gap between groups in false-positive rate.

        Args:
            attributes: The protected attributes, taken together; by default, all.

        Returns:
            A gap from 0 to 1, where 0 is parity.

        Raises:
            FairgateError: An attribute is unknown, labels are missing, or the model fails.
        """
        return self.measure("false_positive_gap", *attributes)

    @hiding_rows
    def predictive_parity(self, *attributes: str) -> Measure:
        """The widest gap between groups in the share of favourable decisions that are right.

        Args:
            attributes: The protected attributes, taken together; by default, all.

        Returns:
            A gap from 0 to 1, where 0 is parity.

        Raises:
            FairgateError: An attribute is unknown, labels are missing, or the model fails.
        """
        return self.measure("predictive_parity", *attributes)

    @hiding_rows
    def error_gap(self, *attributes: str) -> Measure:
        """The widest gap between groups in the share of decisions that are wrong.

        For a regression it is the gap in mean absolute error, in the output's own units.

        Args:
            attributes: The protected attributes, taken together; by default, all.

        Returns:
            A gap from 0 to 1, where 0 is parity.

        Raises:
            FairgateError: An attribute is unknown, labels are missing, or the model fails.
        """
        return self.measure("error_gap", *attributes)

    @hiding_rows
    def group_accuracy(self, *attributes: str) -> Measure:
        """The accuracy of the group for which it is lowest.

        Args:
            attributes: The protected attributes, taken together; by default, all.

        Returns:
            A share of that group's rows, from 0 to 1.

        Raises:
            FairgateError: An attribute is unknown, labels are missing, or the model fails.
        """
        return self.measure("group_accuracy", *attributes)

    @hiding_rows
    def accuracy(self) -> Measure:
        """The share of all decisions that equal the label.

        Returns:
            A share of the rows, from 0 to 1.

        Raises:
            FairgateError: Labels are missing, or the model fails.
        """
        return self.measure("accuracy")

    @hiding_rows
    def ref(self, attribute: str | None = None) -> Measure:
        """The gap between groups in their share of the best explanations.

        Args:
            attribute: A protected attribute; by default, the one that fares worst.

        Returns:
            A gap from 0 to 1, where 0 is parity.

        Raises:
            FairgateError: An attribute is unknown, or the model fails.
        """
        return self._worst("ref", attribute)

    @hiding_rows
    def vef(self, attribute: str | None = None) -> Measure:
        """The gap between groups in the mean quality of their own best explanations.

        Args:
            attribute: A protected attribute; by default, the one that fares worst.

        Returns:
            A gap, where 0 is parity.

        Raises:
            FairgateError: An attribute is unknown, or the model fails.
        """
        return self._worst("vef", attribute)

    @hiding_rows
    def overall_score(self, attribute: str | None = None) -> Measure:
        """Utility, less the unfairness of decisions and of explanations.

        Args:
            attribute: A protected attribute; by default, the one that fares worst.

        Returns:
            A score of which 1 is the best; it can be negative.

        Raises:
            FairgateError: An attribute is unknown, labels are missing, or the model fails.
        """
        return self._worst("overall_score", attribute)

    def _worst(self, metric: str, attribute: str | None) -> Measure:
        names = self.protected if attribute is None else [attribute]
        return max((self.measure(metric, name) for name in names), key=badness)
