"""The causal profile of the training rows, for the methods that it leads."""

from dataclasses import replace

from pytest_fairgate.causal.profile import Profile
from pytest_fairgate.causal.profiler import Recordings, compute_profile
from pytest_fairgate.causal.workbench import Options
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.data.sampling import at_random
from pytest_fairgate.metrics.evaluation import Evaluation
from pytest_fairgate.mitigation.problem import Problem

# Only the order of the first few causes is needed, and not their exact effects.
_MOST_ROWS = 3_000
_STEPS = 4


def causes(problem: Problem) -> Profile:
    if causes not in problem.shared:
        counted = (
            problem.part(problem.equally_weighted()) if (problem.groups < 0).any() else problem
        )
        rows = counted.part(at_random(len(counted.rows), _MOST_ROWS, problem.seed)).rows
        # Which columns and neurons matter hardly depends on strata, or on a reference group.
        given = problem.dataset
        protected = [replace(one, reference=None) for one in given.protected]
        dataset = Dataset(
            rows, protected, label=given.label, weight=given.weight, missing=given.missing
        )
        evaluation = Evaluation(dataset, problem.classifier, allow_constant=True)
        problem.shared[causes] = compute_profile(
            evaluation,
            problem.metric,
            dataset.select(problem.protected),
            Options(_STEPS),
            Recordings(),
        )
    profile: Profile = problem.shared[causes]
    return profile
