"""Profiles that nobody asked for by name. Those of one audit share a bound on their time."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from math import inf, prod
from time import monotonic

from pytest_fairgate.causal.budget import FEWEST_ROWS
from pytest_fairgate.causal.deadline import OutOfTimeError, check_time, seconds_left, stopping_after
from pytest_fairgate.causal.figures import conclude
from pytest_fairgate.causal.likeliest import column_scores, likeliest_first
from pytest_fairgate.causal.own_effect import own_effect
from pytest_fairgate.causal.profile import Profile
from pytest_fairgate.causal.profiler import OVER_BUDGET, Recordings
from pytest_fairgate.causal.question import Question, ask, has_profile
from pytest_fairgate.causal.recording import Key
from pytest_fairgate.causal.tally import Tally
from pytest_fairgate.causal.workbench import Options, Workbench
from pytest_fairgate.data.attributes import Attribute
from pytest_fairgate.data.counterfactuals import changing_sets
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.metrics.catalog import subject
from pytest_fairgate.metrics.evaluation import Evaluation
from pytest_fairgate.metrics.metric import Metric

LEAST_SECONDS = 10.0
_SPARE = 0.1  # of the bound, for the steps that are under way when time runs out
_SHARE = 0.7  # of the time that is left, so that later checks get some
_OWN_EFFECT_SHARE = 0.4
_MOST_CELLS, _MOST_ROWS = 15_000_000, 250_000  # held in memory
_LEAST_ROWS = 64
_FIRST_RUNS = 150  # about eight variables' worth: the first rows are few enough to finish these
_PROBE_ROWS = (8, 64, 512)
_BEYOND_PROBE = 32  # how many times the rows that were timed a call may have
_CALL_SHARE = 0.05  # of the time that is left: the most for one call of the model


class Allowance:
    """The time that one audit's automatic profiles have taken."""

    def __init__(self) -> None:
        self._spent = 0.0
        self._slowest_call = 0.0

    def profile(
        self,
        evaluation: Evaluation,
        metric: Metric,
        protected: Sequence[Attribute],
        options: Options,
        recordings: Recordings,
        *,
        gate_seconds: float,
        command: str,
    ) -> Profile:
        """As much of the profile as there is time for."""
        why = f"an audit's automatic profiles stop after {max(LEAST_SECONDS, gate_seconds):.0f} s"
        finished: list[Tally] = []
        with self._spending(_SHARE, gate_seconds):
            # A pass over all rows cannot be stopped, so it starts only if it will end in time.
            if seconds_left() <= gate_seconds * _share_run_again(evaluation, metric, protected):
                raise OutOfTimeError
            question = ask(evaluation, metric, protected)
            for tally in self._attempts(question, options, recordings):
                finished = [*finished[-1:], tally]
        # An attempt on more rows counts only if it got as far.
        best = max(reversed(finished), key=lambda one: len(one.figures), default=None)
        if best is None or (best.variables and not best.figures):
            name = subject(metric.name, [attribute.name for attribute in protected])
            raise FairgateError(f"There was no time to profile {name}, as {why}. Run: {command}")
        recordings.offer(question, options, best.recording)
        cure = command.replace("{", "{{").replace("}", "}}")
        cut = f"It covers {{}}, the likeliest columns first, as {why}. For the whole, run: {cure}"
        return conclude(question, best, OVER_BUDGET if best.is_over_budget else cut)

    def own_effect(
        self,
        evaluation: Evaluation,
        metric: Metric,
        protected: Sequence[Attribute],
        gate_seconds: float,
    ) -> float | None:
        """`own_effect`, on as many rows as there is time for."""
        with self._spending(_OWN_EFFECT_SHARE, gate_seconds):
            if seconds_left() > self._slowest_call:
                return own_effect(evaluation, metric, protected)
        return None

    @contextmanager
    def _spending(self, share: float, gate_seconds: float) -> Iterator[None]:
        """Stop the block once it has taken `share` of the time that is left."""
        bound, started = max(LEAST_SECONDS, gate_seconds), monotonic()
        try:
            with stopping_after((bound * (1 - _SPARE) - self._spent) * share):
                yield
        finally:
            self._spent += monotonic() - started

    def _attempts(
        self, question: Question, options: Options, recordings: Recordings
    ) -> Iterator[Tally]:
        """Tallies on more and more rows. Each is filled in once it has been yielded."""
        if kept := recordings.for_reuse(question, options):
            yield (tally := Tally(question, kept.plan))
            tally.replay(kept)
            return
        if seconds_left() < 4 * self._slowest_call:
            return
        width = len(question.classifier.features)
        bench = Workbench(question, options, min(_MOST_ROWS, _MOST_CELLS // width + 1))
        most, share = bench.within_budget()
        per_row = self._seconds_per_row(bench) * bench.study.entries_per_row
        affordable = seconds_left() / (per_row * _FIRST_RUNS)
        rows = int(max(_LEAST_ROWS, min(affordable, FEWEST_ROWS)))
        # A second attempt would repeat the fixed costs, which are most of a small table's.
        rows = most if most <= min(affordable * bench.engine.HEAD_START, 8 * rows) else rows
        scores = _scores(question, bench)
        is_first = True
        while True:
            plan, started = bench.plan(min(rows, most)), monotonic()
            yield (tally := Tally(question, plan, records=bench.serves_others))
            keys = likeliest_first(list(plan.forced), scores)
            keys = keys[: max(1, int(len(keys) * share))]
            progress = bench.progress(plan, keys)
            for some in _rounds(keys) if is_first else [keys]:
                bench.intervene(some, tally, progress)
            if rows >= most:
                tally.is_over_budget = share < 1 or most < len(bench.study.places)
                return
            is_first = False
            # Time grows more slowly than the rows, so this errs on the safe side.
            more = int(rows * seconds_left() / (monotonic() - started))
            if more < min(most, 1.5 * rows):
                return
            rows = most if more * 1.5 >= most else min(more, most // 4)

    def _seconds_per_row(self, bench: Workbench) -> float:
        """Time the model on ever more rows, and keep its later calls short."""
        rows, seconds, slope = 0, 0.0, 0.0
        for size in _PROBE_ROWS:
            some = bench.study.features.iloc[:size]
            too_long = seconds + slope * (len(some) - rows) > 3 * _CALL_SHARE * seconds_left()
            if rows and (too_long or len(some) == rows):
                break
            started = monotonic()
            bench.engine.classifier.decide(some)
            taken = monotonic() - started
            slope = max(0, taken - seconds) / (len(some) - rows) if rows else 0
            rows, seconds = len(some), max(taken, 1e-6)
        self._slowest_call = max(self._slowest_call, seconds)
        # A model whose every call is slow needs large ones all the same.
        longest = max(2 * seconds, _CALL_SHARE * seconds_left())
        more = int(min(_BEYOND_PROBE * rows, (longest - seconds) / max(slope, 1e-9)))
        bench.engine.limit_calls(rows + more)
        return (seconds + slope * more) / (rows + more)


def _share_run_again(
    evaluation: Evaluation, metric: Metric, protected: Sequence[Attribute]
) -> float:
    """The work of the baseline over the gate's. Of an attribute with cuts it tries other values."""
    if not metric.needs_counterfactuals or not has_profile(evaluation, metric, protected):
        return 0

    def work(sets: Iterable[Sequence[Attribute]]) -> int:
        return sum(prod(len(one.targets) for one in some) for some in sets)

    tried = evaluation.counterfactuals.sets(protected)
    needed = changing_sets(evaluation.counterfactuals.switched(protected))
    return work(some for some in needed if some not in tried) / max(1, work(tried))


def _scores(question: Question, bench: Workbench) -> dict[Key, float]:
    """How likely each column is to matter, also to the later checks that will count this work."""
    scores = _scores_among_others(question, bench)
    if scores:
        scores[max(scores, key=scores.__getitem__)] = inf
    if bench.serves_others and not question.metric.needs_counterfactuals:
        for attribute in question.dataset.attributes.values():
            if question.names != (attribute.name,):
                cells = replace(question.cells, codes=attribute.codes)
                later = replace(question, protected=[attribute], cells=cells)
                for key, score in _scores_among_others(later, bench).items():
                    scores[key] = max(score, scores.get(key, 0))
    return scores


def _scores_among_others(question: Question, bench: Workbench) -> dict[Key, float]:
    """An attribute's own columns tell its groups best, and are no part of its profile."""
    check_time()
    scores = column_scores(question, bench)
    return {key: score for key, score in scores.items() if key.name not in question.under_test}


def _rounds(keys: list[Key]) -> Iterator[list[Key]]:
    """A variable is of use only once all batches of rows are in, so the first few go alone."""
    start = 0
    while start < len(keys):
        stop = max(2, 3 * start)
        yield keys[start:stop]
        start = stop
