"""The methods of `Audit` that each give one metric, under that metric's name."""

from abc import abstractmethod

from pytest_fairgate.metrics.comparison import badness
from pytest_fairgate.metrics.evaluation import Evaluation
from pytest_fairgate.metrics.explanations.methods import ExplanationMethods
from pytest_fairgate.metrics.measure import Measure
from pytest_fairgate.metrics.scores.methods import ScoreMethods
from pytest_fairgate.privacy import hiding_rows


class MetricMethods(ScoreMethods, ExplanationMethods):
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
        """Statistical parity difference: the highest group's favourable rate minus the lowest's.

        A group's favourable rate is the share of its rows that get the favourable decision.

        Args:
            attribute: A protected attribute; by default, the one that fares worst.

        Returns:
            A gap from 0 to 1, where 0 is parity.

        Raises:
            FairgateError: An attribute is unknown, the model fails, or the audit's options rule
                this out, as when scores have no `threshold` or `select` to make them decisions.

        Example:
            >>> rows = {"sex": list("FFFFMMMM"), "offer": [1, 0, 0, 0, 1, 1, 1, 0]}
            >>> roles = {"prediction": "offer", "protected": "sex", "favorable": 1}
            >>> audit = Audit.from_predictions(rows, **roles)
            >>> audit.spd("sex").value  # 3/4 of the men, minus 1/4 of the women
            0.5
        """
        return self._worst("spd", attribute)

    @hiding_rows
    def gds(self, *attributes: str) -> Measure:
        """Group discrimination score: `spd` among the combinations of several attributes.

        Args:
            attributes: The protected attributes whose combinations are the groups; by default, all.

        Returns:
            A gap from 0 to 1, where 0 is parity.

        Raises:
            FairgateError: As for `spd`.

        Example:
            Young women and old men get no offers, which neither attribute shows alone.

            >>> rows = {"sex": list("FFMM"), "age": ["old", "young"] * 2, "offer": [1, 0, 0, 1]}
            >>> roles = {"prediction": "offer", "protected": ["sex", "age"], "favorable": 1}
            >>> audit = Audit.from_predictions(rows, **roles)
            >>> audit.spd("sex").value, audit.spd("age").value, audit.gds("sex", "age").value
            (0.0, 0.0, 1.0)
        """
        return self.measure("gds", *attributes)

    @hiding_rows
    def cds(self, *attributes: str) -> Measure:
        """Causal discrimination score: the share of rows whose decision the attributes can change.

        The model is asked about each row again, with the values of each other group and all else
        the same. So for recorded decisions CDS cannot be measured.

        Args:
            attributes: The protected attributes whose combinations are the groups; by default, all.

        Returns:
            A share from 0 to 1. Its `pairs` lists the rows that it counts.

        Raises:
            FairgateError: As for `spd`.

        Example:
            >>> rows = {"male": [0, 0, 1, 1], "skill": [1, 2, 3, 4]}
            >>> audit = Audit(lambda x: x.skill + x.male > 2, rows, protected="male", favorable=1)
            >>> audit.cds("male").value  # only at a skill of 2 does being male decide
            0.25
        """
        return self.measure("cds", *attributes)

    @hiding_rows
    def impact_ratio(self, *attributes: str) -> Measure:
        """The lowest group's rate of favourable decisions, divided by the highest group's.

        Args:
            attributes: The protected attributes whose combinations are the groups; by default, all.

        Returns:
            A ratio where 1 is parity. Only against a reference group can it be above 1.

        Raises:
            FairgateError: As for `spd`.

        Example:
            >>> rows = {"sex": list("FFFFMMMM"), "offer": [1, 0, 0, 0, 1, 1, 0, 0]}
            >>> roles = {"prediction": "offer", "protected": "sex", "favorable": 1}
            >>> audit = Audit.from_predictions(rows, **roles)
            >>> audit.impact_ratio("sex").value  # 1/4 of the women, over 2/4 of the men
            0.5
        """
        return self.measure("impact_ratio", *attributes)

    @hiding_rows
    def equal_opportunity(self, *attributes: str) -> Measure:
        """The widest gap between groups in true-positive rate.

        That is the share of the rows with a favourable label that get the favourable decision.

        Args:
            attributes: The protected attributes whose combinations are the groups; by default, all.

        Returns:
            A gap from 0 to 1, where 0 is parity.

        Raises:
            FairgateError: As for `spd`, or the audit has no `label`.

        Example:
            >>> rows = {"sex": list("FFFMMM"), "offer": [1, 0, 0, 1, 1, 0]}
            >>> rows["able"] = [1, 1, 0, 1, 1, 0]
            >>> roles = {"prediction": "offer", "label": "able", "protected": "sex", "favorable": 1}
            >>> audit = Audit.from_predictions(rows, **roles)
            >>> audit.equal_opportunity("sex").value  # 2/2 of able men, minus 1/2 of able women
            0.5
        """
        return self.measure("equal_opportunity", *attributes)

    @hiding_rows
    def equalized_odds(self, *attributes: str) -> Measure:
        """The wider of two gaps: that of `equal_opportunity` and that of `false_positive_gap`.

        Args:
            attributes: The protected attributes whose combinations are the groups; by default, all.

        Returns:
            A gap from 0 to 1, where 0 is parity.

        Raises:
            FairgateError: As for `spd`, or the audit has no `label`.

        Example:
            >>> rows = {"sex": list("FFFMMM"), "offer": [1, 0, 0, 1, 1, 1]}
            >>> rows["able"] = [1, 1, 0, 1, 1, 0]
            >>> roles = {"prediction": "offer", "label": "able", "protected": "sex", "favorable": 1}
            >>> audit = Audit.from_predictions(rows, **roles)
            >>> audit.equalized_odds("sex").value  # the able: 2/2 - 1/2; the rest: 1/1 - 0/1
            1.0
        """
        return self.measure("equalized_odds", *attributes)

    @hiding_rows
    def false_positive_gap(self, *attributes: str) -> Measure:
        """The widest gap between groups in false-positive rate.

        That is the share of the rows with an unfavourable label that get the favourable decision.

        Args:
            attributes: The protected attributes whose combinations are the groups; by default, all.

        Returns:
            A gap from 0 to 1, where 0 is parity.

        Raises:
            FairgateError: As for `spd`, or the audit has no `label`.

        Example:
            >>> rows = {"sex": list("FFFMMM"), "offer": [1, 0, 0, 1, 1, 0]}
            >>> rows["able"] = [1, 0, 0, 1, 0, 0]
            >>> roles = {"prediction": "offer", "label": "able", "protected": "sex", "favorable": 1}
            >>> audit = Audit.from_predictions(rows, **roles)
            >>> audit.false_positive_gap("sex").value  # 1/2 of unable men, minus 0/2 of such women
            0.5
        """
        return self.measure("false_positive_gap", *attributes)

    @hiding_rows
    def predictive_parity(self, *attributes: str) -> Measure:
        """The widest gap between groups in precision.

        That is the share of the rows with a favourable decision whose label is favourable too.

        Args:
            attributes: The protected attributes whose combinations are the groups; by default, all.

        Returns:
            A gap from 0 to 1, where 0 is parity.

        Raises:
            FairgateError: As for `spd`, or the audit has no `label`.

        Example:
            >>> rows = {"sex": list("FFFMMM"), "offer": [1, 0, 0, 1, 1, 0]}
            >>> rows["able"] = [1, 0, 0, 1, 0, 0]
            >>> roles = {"prediction": "offer", "label": "able", "protected": "sex", "favorable": 1}
            >>> audit = Audit.from_predictions(rows, **roles)
            >>> audit.predictive_parity("sex").value  # 1/1 of offers to women are right, 1/2 to men
            0.5
        """
        return self.measure("predictive_parity", *attributes)

    @hiding_rows
    def error_gap(self, *attributes: str) -> Measure:
        """The widest gap between groups in the share of decisions that differ from the label.

        Args:
            attributes: The protected attributes whose combinations are the groups; by default, all.

        Returns:
            A gap from 0 to 1, where 0 is parity. For a regression it is the gap in mean absolute
            error, in the output's own units, and has no upper end.

        Raises:
            FairgateError: As for `spd`, or the audit has no `label`.

        Example:
            >>> rows = {"sex": list("FFMM"), "offer": [0, 0, 1, 0], "able": [1, 0, 1, 0]}
            >>> roles = {"prediction": "offer", "label": "able", "protected": "sex", "favorable": 1}
            >>> audit = Audit.from_predictions(rows, **roles)
            >>> audit.error_gap("sex").value  # wrong for 1/2 of the women, and 0/2 of the men
            0.5
        """
        return self.measure("error_gap", *attributes)

    @hiding_rows
    def group_accuracy(self, *attributes: str) -> Measure:
        """The share of decisions that equal the label, in the group where it is lowest.

        Args:
            attributes: The protected attributes whose combinations are the groups; by default, all.

        Returns:
            A share of that group's rows, from 0 to 1. Higher is better.

        Raises:
            FairgateError: As for `spd`, or the audit has no `label`.

        Example:
            >>> rows = {"sex": list("FFMM"), "offer": [0, 0, 1, 0], "able": [1, 0, 1, 0]}
            >>> roles = {"prediction": "offer", "label": "able", "protected": "sex", "favorable": 1}
            >>> audit = Audit.from_predictions(rows, **roles)
            >>> audit.group_accuracy("sex").value  # right for 1/2 of the women, and 2/2 of the men
            0.5
        """
        return self.measure("group_accuracy", *attributes)

    @hiding_rows
    def accuracy(self) -> Measure:
        """The share of all decisions that equal the label.

        Returns:
            A share of the rows, from 0 to 1. Higher is better.

        Raises:
            FairgateError: The audit has no `label`, its options rule this out, or the model fails.

        Example:
            >>> rows = {"sex": list("FFMM"), "offer": [0, 0, 1, 0], "able": [1, 0, 1, 0]}
            >>> roles = {"prediction": "offer", "label": "able", "protected": "sex", "favorable": 1}
            >>> audit = Audit.from_predictions(rows, **roles)
            >>> audit.accuracy().value  # all but the first of the four
            0.75
        """
        return self.measure("accuracy")

    def _worst(self, metric: str, attribute: str | None) -> Measure:
        names = self.protected if attribute is None else [attribute]
        return max((self.measure(metric, name) for name in names), key=badness)
