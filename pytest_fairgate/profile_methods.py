"""The method of `Audit` that finds the causes of a metric."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

from pytest_fairgate.causal.budget import DEFAULT_BUDGET
from pytest_fairgate.causal.profile import Profile
from pytest_fairgate.causal.profiler import compute_profile
from pytest_fairgate.data.protected import as_list
from pytest_fairgate.errors import require_known
from pytest_fairgate.metrics.catalog import METRICS
from pytest_fairgate.metrics.evaluation import Evaluation
from pytest_fairgate.people_methods import PeopleMethods
from pytest_fairgate.privacy import hiding_rows

_profiles: WeakKeyDictionary[Evaluation, dict[object, Profile]] = WeakKeyDictionary()


class ProfileMethods(PeopleMethods):
    """The causal profile. Each is computed once for as long as the model stays the same."""

    @hiding_rows
    def profile(
        self,
        *attributes: str,
        metric: str = "gds",
        steps: int = 16,
        layers: Sequence[str] | None = None,
        budget: float = DEFAULT_BUDGET,
    ) -> Profile:
        """Which attributes and neurons cause `metric`, and which kind of mitigation to apply.

        Args:
            attributes: The protected attributes; by default, all.
            metric: The metric whose causes are sought.
            steps: How many evenly spaced values a neuron or a numeric column is forced to.
            layers: Names of torch modules whose outputs to force, in place of the hidden layers.
            budget: The most arithmetic operations to spend; `Profile.notes` says what it cut.

        Returns:
            The effect of each feature and neuron, and the recommendation that follows.

        Raises:
            FairgateError: The metric cannot be profiled or measured, a name is unknown, or the
                audit has no model.
        """
        require_known("metric to profile", metric, [m.name for m in METRICS.values() if m.profiled])
        evaluation = self.evaluation
        chosen, known = evaluation.dataset.select(attributes), _profiles.setdefault(evaluation, {})
        names = () if layers is None else tuple(as_list(layers))
        key = metric, tuple(attribute.name for attribute in chosen), steps, names, budget
        if key not in known:
            known[key] = compute_profile(
                evaluation, METRICS[metric], chosen, steps=steps, layers=names, budget=budget
            )
        return known[key]
