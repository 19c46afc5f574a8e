"""Plan a causal profile, have an engine run it, and draw the conclusions."""

from collections.abc import Sequence
from itertools import groupby

from pytest_fairgate.causal.budget import thin
from pytest_fairgate.causal.figures import conclude
from pytest_fairgate.causal.profile import Profile
from pytest_fairgate.causal.question import Question, ask
from pytest_fairgate.causal.recording import Recording
from pytest_fairgate.causal.tally import Tally
from pytest_fairgate.causal.workbench import Options, Workbench
from pytest_fairgate.data.attributes import Attribute
from pytest_fairgate.metrics.evaluation import Evaluation
from pytest_fairgate.metrics.metric import Metric

OVER_BUDGET = "The work budget left room for {}; raise it for all."


class Recordings:
    """The interventions on one model that its later group checks can count again."""

    def __init__(self) -> None:
        self._kept: dict[object, Recording] = {}

    def for_reuse(self, question: Question, options: Options) -> Recording | None:
        kept = self._kept.get(_key(question, options))
        if kept is None or question.metric.needs_counterfactuals:
            return None
        return kept if kept.plan.sample.covers(question.cells.codes) else None

    def offer(self, question: Question, options: Options, recording: Recording | None) -> None:
        key = _key(question, options)
        if recording and recording.is_usable and (key not in self._kept or recording.is_whole):
            self._kept[key] = recording


def _key(question: Question, options: Options) -> object:
    return options, question.cut, question.reads_numbers


def compute_profile(
    evaluation: Evaluation,
    metric: Metric,
    protected: Sequence[Attribute],
    options: Options,
    recordings: Recordings,
) -> Profile:
    """The profile of `metric` by `protected`: the same whatever was asked before."""
    question = ask(evaluation, metric, protected)
    kept = recordings.for_reuse(question, options)
    if kept and kept.is_whole:
        tally = Tally(question, kept.plan)
        tally.replay(kept)
        return conclude(question, tally, OVER_BUDGET)

    bench = Workbench(question, options)
    rows, share = bench.within_budget()
    plan = bench.plan(rows)
    keys = list(plan.forced)
    is_whole = plan.sample.is_whole and share >= 1
    tally = Tally(question, plan, records=is_whole and bench.serves_others)
    if not is_whole:
        by_layer = groupby(tally.variables, lambda key: key.layer)
        keys = [key for _, some in by_layer for key in thin(list(some), share)]
    bench.intervene(keys, tally, bench.progress(plan, keys))
    recordings.offer(question, options, tally.recording)
    return conclude(question, tally, OVER_BUDGET)
