"""What interventions on one model need: its rows in a fixed order, their columns, and an engine."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral

import numpy as np
import pandas as pd

from pytest_fairgate.causal import budget as budgeting
from pytest_fairgate.causal.deadline import check_time
from pytest_fairgate.causal.engine import Effects, Engine
from pytest_fairgate.causal.engine_choice import engine_for
from pytest_fairgate.causal.question import Question
from pytest_fairgate.causal.recording import Key, Plan
from pytest_fairgate.causal.row_batches import Study
from pytest_fairgate.causal.tally import Tally
from pytest_fairgate.causal.variables import (
    ColumnVariable,
    canonical_order,
    column_variable,
    shuffle_count,
    shuffles,
)
from pytest_fairgate.data.columns import Array, distinct, mixed_in, with_values
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.progress import Progress

MAX_STEPS = 1_000


@dataclass(frozen=True)
class Options:
    """Without `tuned`, only the general path is used."""

    steps: int = 16
    layers: tuple[str, ...] = ()
    budget: float = budgeting.DEFAULT_BUDGET
    tuned: bool = True

    def __post_init__(self) -> None:
        if not isinstance(self.steps, Integral) or not 2 <= self.steps <= MAX_STEPS:
            raise FairgateError(
                f"steps must be a whole number from 2 to {MAX_STEPS}, not {self.steps!r}."
            )


class Workbench:
    """The order, the shuffles and the columns are the same for all of an audit's group checks.

    It holds at most about `most_rows` of the table's rows. A *position* counts among those, and a
    *place* among all of the table's.
    """

    def __init__(self, question: Question, options: Options, most_rows: int | None = None) -> None:
        self._question, self._options = question, options
        dataset = question.dataset
        places = np.arange(len(dataset))
        if most_rows is not None and most_rows < len(places):
            shuffled = np.random.default_rng(0).permutation(places)
            places = np.sort(budgeting.sample_rows(shuffled, self._strata(most_rows), most_rows))
        features = self._read(places)
        variables = []
        for name, column in features.items():
            variables.append(column_variable(name, column, options.steps))
            check_time()
        # Rows that are alike in all that is counted may swap places without effect.
        counted_by = [one[places] for one in self._row_codes]
        if dataset.weights is not None:
            counted_by.append(distinct(pd.Series(dataset.weights[places]))[0])
        order = canonical_order([*(one.codes for one in variables), *counted_by])
        self._order = np.random.default_rng(0).permutation(order)
        # A protected column is a variable in the profiles of the other attributes.
        under_test = [one for one in variables if one.name in question.under_test]
        is_alone = len(dataset.attributes) == 1 or question.metric.needs_counterfactuals
        self.serves_others = is_alone or all(self._takes(one, features) for one in under_test)
        skipped = question.under_test if is_alone or not self.serves_others else ()
        self.columns = {Key(None, one.name): one for one in variables if one.name not in skipped}
        self.study = Study(features, places, variables, np.arange(len(places)), question.switched)
        self.engine = engine_for(question, self.study, options.layers, options.tuned)
        repeats = shuffle_count(len(dataset), self.engine.column_cost)
        self._donors = shuffles(self._order, repeats)
        self._sampled = self.study

    def within_budget(self) -> tuple[int, float]:
        """How many rows, and what share of the variables, the work budget pays for."""
        values = sum(len(one.forced) + len(self._donors) for one in self.columns.values())
        cost = values * self.engine.column_cost + self._options.steps * self.engine.neuron_cost
        cost *= self.study.entries_per_row
        return budgeting.within(self._options.budget, cost, len(self._order))

    def plan(self, rows: int) -> Plan:
        """Get ready to intervene on about this many rows."""
        places = self.study.places
        chosen = self._order
        if rows < len(chosen):
            chosen = budgeting.sample_rows(chosen, self._strata(rows)[places], rows)
        self._sampled = replace(self.study, positions=np.sort(chosen))
        steps, widths = self._options.steps, self.engine.observe(self._sampled, self._options.steps)
        forced = {key: len(one.forced) for key, one in self.columns.items()}
        forced |= {Key(name, unit): steps for name in widths for unit in range(widths[name])}
        sample = budgeting.Sample(places[chosen], rows, len(self._question.dataset))
        return Plan(sample, forced, len(self._donors), self.engine.notes())

    def intervene(self, keys: Iterable[Key], tally: Tally, progress: Progress) -> None:
        """Force these variables on the rows of the latest plan."""
        effects = Effects({}, {})
        for key in keys:
            if key.layer is None:
                effects.columns[self.columns[key]] = tally.new_effect(key)
            else:
                effects.neurons.setdefault(key.layer, {})[key.name] = tally.new_effect(key)
        self.engine.run(self._sampled, effects, self._donors, tally, progress)

    def progress(self, plan: Plan, keys: Iterable[Key]) -> Progress:
        work = sum(map(plan.runs, keys)) * len(plan.sample.places)
        return Progress(f"profiling {self._question.subject}", work)

    def _takes(self, variable: ColumnVariable, features: pd.DataFrame) -> bool:
        """Whether the model accepts the forced values that no row has, as an encoder may not."""
        if not variable.exhaustive:
            rows = features.iloc[: len(variable.forced)]
            try:
                forced = {variable.name: variable.forced.iloc[: len(rows)]}
                self._question.classifier.decide(with_values(rows, forced))
            except FairgateError:
                return False
        return True

    def _read(self, places: Array) -> pd.DataFrame:
        table, names = self._question.dataset.table, self._question.classifier.features
        if len(places) == len(table):
            features = table.read(names)
        else:
            parts = []
            for span, rows in table.chunks(names):
                start, stop = places.searchsorted([span.start, span.stop])
                parts.append(rows.iloc[places[start:stop] - span.start])
                check_time()
            features = pd.concat(parts)
        # A copy holds the columns of one type in one array, which a wide table needs for speed.
        return features.copy() if len(names) > Engine.WIDE else features

    @cached_property
    def _row_codes(self) -> list[Array]:
        dataset = self._question.dataset
        labels = [] if dataset.label is None else [dataset.labels[0]]
        return [*(one.codes for one in dataset.attributes.values()), *labels]

    def _strata(self, rows: int) -> Array:
        """Cells so fine that a sample of each serves any group check, if there are few of them."""
        if not self._question.metric.needs_counterfactuals:
            finest, kinds = self._finest
            if kinds <= rows // 2:
                return finest
        return self._question.cells.codes

    @cached_property
    def _finest(self) -> tuple[Array, int]:
        mixed = np.zeros(len(self._row_codes[0]), dtype=np.uint64)
        for codes in (*self._row_codes, self._question.cells.codes):
            mixed = mixed_in(mixed, codes)
        finest, kinds = pd.factorize(mixed)
        return finest, len(kinds)
