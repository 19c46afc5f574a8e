"""The methods of `Audit` that mitigate. Their libraries are imported only when one is called."""

from abc import abstractmethod
from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING, Any, Self

from pytest_fairgate.causal.method_catalog import METHODS
from pytest_fairgate.errors import FairgateError, require_known
from pytest_fairgate.metrics.catalog import METRICS
from pytest_fairgate.privacy import hiding_rows
from pytest_fairgate.profile_methods import ProfileMethods

if TYPE_CHECKING:
    from pytest_fairgate.mitigation.aiming.aim import Aim, Limit
    from pytest_fairgate.mitigation.problem import Problem
    from pytest_fairgate.mitigation.trial import Trial
    from pytest_fairgate.models.mitigated import MitigatedModel


class MitigationMethods(ProfileMethods):
    """Applying one method, and trying them all."""

    train: Any
    decide: str
    fit: Callable[..., Any] | None

    @abstractmethod
    def _of(self, model: "MitigatedModel", train: Any) -> Self:
        """This audit with another model."""

    @hiding_rows
    def mitigate(
        self,
        method: str,
        *attributes: str,
        metric: str = "gds",
        limit: "Limit" = None,
        allow: Collection[str] = (),
        keep_rate: bool | None = None,
        train: Any = None,
        seed: int = 0,
    ) -> Self:
        """Change a copy of the model to close a gap, by one method. `trial` compares them all.

        Args:
            method: The method's name, such as "constrained-training". The manual's page on
                mitigation lists them.
            attributes: The protected attributes to be fair to; by default, all.
            metric: The name of the metric that the method's settings are tuned for.
            limit: As for `trial`. The method then loses as little as it can while meeting it.
            allow: As for `trial`. A method that is asked for by name is never barred.
            keep_rate: As for `trial`.
            train: The rows to learn from, in place of the audit's `train`. They need labels, and
                must not be the audit's own rows.
            seed: Fixes the method's random choices.

        Returns:
            An audit, on the same rows, of the mitigated model. Its `model` is a `MitigatedModel`,
            which can be saved. Measure it: a limit is aimed at, and may still be missed.

        Raises:
            FairgateError: There are no training rows or labels, an argument is wrong, or the method
                does not suit this model.

        Example:
            The better half of each group is able, but the women's scores are lower. This method
            favours the deprived group near the threshold: the woman with 4, not the man with 6.

            >>> rows = {"sex": list("FFFFMMMM"), "points": [1, 2, 4, 6, 4, 6, 8, 9]}
            >>> rows["able"] = [0, 0, 1, 1, 0, 0, 1, 1]
            >>> train = {name: values * 100 for name, values in rows.items()}
            >>> roles = {"score": "points", "label": "able", "protected": "sex", "favorable": 1}
            >>> audit = Audit.from_predictions(rows, **roles, threshold=5)
            >>> fixed = audit.mitigate("reject-option", "sex", train=train)
            >>> audit.spd("sex").value, fixed.spd("sex").value  # from 3/4 - 1/4 to 2/4 - 2/4
            (0.5, 0.0)
        """
        from pytest_fairgate.mitigation.fitting import apply
        from pytest_fairgate.mitigation.holding_out import HoldingOut

        require_known("method", method, METHODS)
        problem = self._problem(self._aim(attributes, metric, limit, allow, keep_rate), train, seed)
        try:
            return self._of(apply(method, HoldingOut(problem)).model, train)
        except FairgateError as error:
            raise FairgateError(f"Cannot apply {method}. {error}") from error

    @hiding_rows
    def trial(
        self,
        *attributes: str,
        metric: str = "gds",
        limit: "Limit" = None,
        allow: Collection[str] = (),
        keep_rate: bool | None = None,
        train: Any = None,
        methods: Sequence[str] | None = None,
        seed: int = 0,
    ) -> "Trial":
        """Find the cheapest fix: fit and rank each method on the training rows, then confirm it.

        Args:
            attributes: The protected attributes to be fair to; by default, all.
            metric: What the methods are tuned for.
            limit: The value that `metric` must meet. For several limits at once, a dict such as
                `{("spd", "sex"): 0.1, ("accuracy",): 0.8}`. Without one, the winner is the method
                whose fall in gap most exceeds its fall in accuracy.
            allow: "protected" lets a method win that uses a protected attribute to decide, and
                "random" one that decides by lottery.
            keep_rate: Hold the overall favourable rate within 2 points. By default that is done
                where the audit sets its own cut-off.
            train: The rows to learn from, in place of the audit's `train`.
            methods: The names of the methods to try; by default, all.
            seed: Fixes the methods' random choices.

        Returns:
            Every method's result, or the reason why it has none, and the winner.

        Raises:
            FairgateError: There are no training rows, or a name or a limit is wrong.

        Example:
            The better half of each group is able, but the women's scores are lower. This method
            closes the gap. It has to read sex, so it wins only if that is allowed.

            >>> rows = {"sex": list("FFFFMMMM"), "points": [1, 2, 4, 6, 4, 6, 8, 9]}
            >>> rows["able"] = [0, 0, 1, 1, 0, 0, 1, 1]
            >>> train = {name: values * 100 for name, values in rows.items()}
            >>> roles = {"score": "points", "label": "able", "protected": "sex", "favorable": 1}
            >>> audit = Audit.from_predictions(rows, **roles, threshold=5)
            >>> asked = {"methods": ["reject-option"], "train": train}
            >>> print(audit.trial("sex", **asked).best)
            None
            >>> print(audit.trial("sex", **asked, allow=["protected"]).best)
            reject-option
        """
        from pytest_fairgate.mitigation.trial_run import choose_methods, run_trial

        names, aim = choose_methods(methods), self._aim(attributes, metric, limit, allow, keep_rate)
        problem = self._problem(aim, train, seed)
        limits = {goal.key: goal.limit for goal in aim.goals}
        given = {
            "metric": metric != "gds" and repr(metric),
            "limit": limits
            and repr(limits.get((metric, *aim.attributes), limits) if len(limits) == 1 else limits),
            "allow": aim.allow and repr(sorted(aim.allow)),
            "keep_rate": keep_rate is not None and repr(keep_rate),
            "train": train is not None and train is not self.train and "train",
            "seed": seed and str(seed),
        }
        arguments = [*map(repr, aim.attributes), *(f"{k}={v}" for k, v in given.items() if v)]
        return run_trial(self, problem, names, lambda model: self._of(model, train), arguments)

    def _aim(
        self,
        attributes: Sequence[str],
        metric: str,
        limit: "Limit" = None,
        allow: Collection[str] = (),
        keep_rate: bool | None = None,
    ) -> "Aim":
        from pytest_fairgate.mitigation.aiming import aim

        fairness = [name for name, one in METRICS.items() if one.about_fairness]
        require_known("metric to mitigate", metric, fairness)
        evaluation = self.evaluation
        names = tuple(attribute.name for attribute in evaluation.dataset.select(attributes))
        return aim.Aim(
            METRICS[metric],
            names,
            len(evaluation.dataset),
            aim.read_goals(limit, METRICS[metric], names, evaluation, self.decide),
            aim.read_keep_rate(keep_rate, evaluation),
            aim.read_allowances(allow),
            must_prove=self.decide == "proven-fair",
            selects=evaluation.slicing.cuts if evaluation.slicing.selects else (),
        )

    def _problem(self, aim: "Aim", train: Any = None, seed: int = 0) -> "Problem":
        from pytest_fairgate.mitigation.fitting import pose

        return pose(self.evaluation, aim, self.train if train is None else train, self.fit, seed)
