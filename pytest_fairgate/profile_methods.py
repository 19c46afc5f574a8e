"""The method of `Audit` that finds the causes of a metric."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pytest_fairgate.causal.budget import DEFAULT_BUDGET
from pytest_fairgate.causal.profile import Profile
from pytest_fairgate.data.attributes import Attribute
from pytest_fairgate.data.protected import as_list
from pytest_fairgate.errors import require_known
from pytest_fairgate.metrics.catalog import METRICS
from pytest_fairgate.metrics.evaluation import Evaluation
from pytest_fairgate.people_methods import PeopleMethods
from pytest_fairgate.privacy import hiding_rows

if TYPE_CHECKING:  # a run whose gates pass never needs the profiler
    from pytest_fairgate.causal.kept import Kept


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
        """Which features and neurons cause `metric`, and which kind of mitigation to try.

        Each feature and neuron in turn is forced to each of its values, in all rows at once. The
        metric's mean over those values is its effect. `Profile` says how to read the effects.

        Args:
            attributes: The protected attributes; by default, all.
            metric: The name of the metric whose causes are sought.
            steps: How many evenly spaced values a neuron or a numeric column is forced to. A column
                with no more values than that is forced to each of its own.
            layers: Names of torch modules whose outputs to force, in place of the hidden layers.
            budget: The most arithmetic operations to spend; `Profile.notes` says what it cut.

        Returns:
            The effect of each feature and neuron, and the recommendation that follows.

        Raises:
            FairgateError: The metric cannot be profiled or measured, an argument is wrong, or the
                audit has no model.

        Example:
            If everyone's skill were 1, only men would pass: a gap of 1. At 2 there would be none.

            >>> rows = {"male": [0, 0, 0, 0, 1, 1, 1, 1], "skill": [1, 2, 2, 2, 1, 2, 2, 2]}
            >>> audit = Audit(lambda x: x.skill + x.male > 1, rows, protected="male", favorable=1)
            >>> audit.profile("male", metric="spd").attributes.to_dict()
            {'skill': 0.5}
        """
        from pytest_fairgate.causal.profiler import compute_profile
        from pytest_fairgate.causal.workbench import Options

        evaluation, chosen, work = self._profiling(metric, attributes)
        options = Options(steps, _names(layers), budget)
        key = metric, tuple(attribute.name for attribute in chosen), options
        if key not in work.asked:
            work.asked[key] = compute_profile(
                evaluation, METRICS[metric], chosen, options, work.recordings
            )
        return work.asked[key]

    @hiding_rows
    def automatic_profile(
        self,
        *attributes: str,
        metric: str = "gds",
        layers: Sequence[str] | None = None,
        budget: float = DEFAULT_BUDGET,
        gate_seconds: float = 0,
        command: str | None = None,
    ) -> Profile:
        """As much of `profile` as there is time for, as pytest computes it beside a gate.

        This audit's automatic profiles together take at most 10 s, or `gate_seconds` if that is
        more. One that is cut short says so in its `notes`, and its advice is called weak.

        Args:
            attributes: The protected attributes; by default, all.
            metric: The name of the metric whose causes are sought.
            layers: Names of torch modules whose outputs to force, in place of the hidden layers.
            budget: The most arithmetic operations to spend.
            gate_seconds: How long this audit's gates have taken so far.
            command: What the notes say to run for the whole; by default, the call of `profile`.

        Returns:
            The profile of the likeliest variables on a sample of the rows, or of them all.

        Raises:
            FairgateError: As for `profile`, or there was no time for even one variable.

        Example:
            The example of `profile` is so small that nothing is left out.

            >>> rows = {"male": [0, 0, 0, 0, 1, 1, 1, 1], "skill": [1, 2, 2, 2, 1, 2, 2, 2]}
            >>> audit = Audit(lambda x: x.skill + x.male > 1, rows, protected="male", favorable=1)
            >>> profile = audit.automatic_profile("male", metric="spd")
            >>> profile.attributes.to_dict(), profile.notes
            ({'skill': 0.5}, ())
        """
        from pytest_fairgate.causal.workbench import Options

        evaluation, chosen, work = self._profiling(metric, attributes)
        options = Options(layers=_names(layers), budget=budget)
        names = tuple(attribute.name for attribute in chosen)
        key = metric, names, options
        if key not in work.asked and key not in work.automatic:
            call = f"audit.profile({', '.join(map(repr, names))}, metric={metric!r})"
            work.automatic[key] = work.allowance.profile(
                evaluation,
                METRICS[metric],
                chosen,
                options,
                work.recordings,
                gate_seconds=gate_seconds,
                command=command or call,
            )
        return work.asked.get(key) or work.automatic[key]

    def _profiling(
        self, metric: str, attributes: Sequence[str]
    ) -> tuple[Evaluation, list[Attribute], "Kept"]:
        from pytest_fairgate.causal.kept import kept_for

        require_known("metric to profile", metric, METRICS)
        evaluation = self.evaluation
        chosen = evaluation.dataset.select(attributes)
        return evaluation, chosen, kept_for(evaluation)


def _names(layers: Sequence[str] | None) -> tuple[str, ...]:
    return () if layers is None else tuple(as_list(layers))
