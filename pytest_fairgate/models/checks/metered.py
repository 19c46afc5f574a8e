"""What the checks do differently for a model whose calls are counted.

Its rows are all answered first, so a check on real rows is free. One that makes up values gets an
answer only where a pass would rest on it, and only for as many calls as can be spared.
"""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Array
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.models.checks.other_codes import require_known_codes
from pytest_fairgate.models.checks.probe import Probe
from pytest_fairgate.models.classifier import Classifier
from pytest_fairgate.models.runner import Runner
from pytest_fairgate.models.service.meter import SPARE_SHARE

_BATCHES = 9  # about as many as the checks before a pass send


@contextmanager
def on_real_rows_only(classifier: Classifier, dataset: Dataset) -> Iterator[None]:
    """Around the checks that come before a model's run."""
    meter = classifier.model.meter
    if meter is not None:
        chunks = dataset.table.chunks
        meter.reserve(classifier.encode(rows) for _, rows in chunks(classifier.features))
        for _, rows in chunks(classifier.features):
            classifier.call(classifier.encode(rows), len(rows), classifier.runner)
    with meter.sparingly(0) if meter else nullcontext():
        yield


@contextmanager
def before_a_pass(probe: Probe, dataset: Dataset) -> Iterator[Probe]:
    """Around the last check on a model whose CDS is 0. Raises if it is only blind to a group."""
    meter = probe.classifier.model.meter
    if meter is None:
        yield probe
        return
    some = slice(max(2, int(SPARE_SHARE * 2 * len(dataset)) // _BATCHES))
    few = Probe(probe.classifier, probe.rows.iloc[some], probe.watch, probe.positions[some])
    with meter.sparingly(SPARE_SHARE):
        yield few
        try:
            if meter.repeats == 1:  # else noise would pass for a sign
                require_known_codes(few, dataset, ())
        except FairgateError as error:
            # A check that went without some answers may have drawn the wrong conclusion.
            if not meter.has_refused or error.__cause__:
                raise


def outputs_in(classifier: Classifier, rows: pd.DataFrame, repeat: int) -> Array:
    """A metered model's outputs in one repeat, counting from 0."""
    meter = classifier.model.meter
    assert meter is not None
    runner = Runner(lambda inputs: [x for (x,) in meter.answers(inputs, range(repeat, repeat + 1))])
    return classifier.call(classifier.encode(rows), len(rows), runner)


def decided_in(classifier: Classifier, rows: pd.DataFrame, repeat: int) -> Array:
    return classifier.require_valid(classifier.rule.decide(outputs_in(classifier, rows, repeat)))


def decided_in_each(classifier: Classifier, rows: pd.DataFrame) -> Array:
    """A metered model's decisions, shaped (rows, repeats)."""
    meter = classifier.model.meter
    assert meter is not None
    classifier.outputs(rows)  # which sends all repeats together
    return np.stack([decided_in(classifier, rows, one) for one in range(meter.repeats)], axis=1)


def answers_otherwise(classifier: Classifier, rows: pd.DataFrame) -> bool:
    """Whether a metered model decides any of the first few `rows` otherwise when asked again."""
    meter = classifier.model.meter
    if meter is None:
        return False
    rows = rows.iloc[: meter.spare_calls(SPARE_SHARE) // 4]
    if not len(rows):
        return False
    with meter.sparingly(SPARE_SHARE):
        return bool((decided_in(classifier, rows, 1) != decided_in(classifier, rows, 0)).any())
