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
from pytest_fairgate.models.checks.metered_spellings import (
    CONFIRMING_ROWS,
    in_other_case,
    in_other_words,
    require_no_known_spelling,
    varied_rows,
)
from pytest_fairgate.models.checks.other_codes import require_known_codes
from pytest_fairgate.models.checks.own_words import require_own_words
from pytest_fairgate.models.checks.probe import PROBE_ROWS, Probe
from pytest_fairgate.models.checks.stand_ins import require_nothing_withheld, require_own_names
from pytest_fairgate.models.classifier import Classifier
from pytest_fairgate.models.runner import Runner
from pytest_fairgate.models.service.meter import SPARE_SHARE, Meter

_BATCHES = 9  # about as many as the checks before a pass send
_ROWS_FOR_CASE = 24  # the likeliest slip gets these, however few that leaves for the rest
_UNCHECKED = "the check that the service knows the protected values as the table spells them was"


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


def follow_signs(probe: Probe, dataset: Dataset) -> None:
    """Spend calls where the service's own code suggests that it does not see some value."""
    meter = probe.classifier.model.meter
    if meter is None or meter.has_varied or probe.outputs is None:
        return
    # Afresh, since the first one has learnt that every question is refused.
    probe = Probe(probe.classifier, probe.rows, probe.watch, probe.positions)
    if rows := min(PROBE_ROWS, meter.spare_calls(SPARE_SHARE) // (2 * meter.repeats)):
        with meter.sparingly(SPARE_SHARE):
            require_own_words(probe, dataset, (), rows)
            require_nothing_withheld(probe.first(rows), dataset)
            require_own_names(probe.first(rows // 2 or 1), dataset)


@contextmanager
def before_a_pass(
    probe: Probe, dataset: Dataset, notes: list[str] | None = None
) -> Iterator[Probe]:
    """Around the last check on a model whose CDS is 0. Raises if it is only blind to a group.

    `notes` gains one if that could not be checked in full.
    """
    meter = probe.classifier.model.meter
    if meter is None:
        yield probe
        return
    rows, positions = varied_rows(probe.classifier, dataset)
    some = slice(max(2, int(SPARE_SHARE * 2 * len(dataset)) // _BATCHES))
    few = Probe(probe.classifier, rows.iloc[some], probe.watch, positions[some])
    with meter.sparingly(SPARE_SHARE):
        yield few
        is_short = False
        try:
            if not meter.has_varied:  # else noise would pass for a sign
                many = Probe(probe.classifier, rows, probe.watch, positions)
                is_short = not _require_sight(many, few, dataset, meter)
        except FairgateError as error:
            if not meter.has_varied or error.__cause__:
                raise
    reason = "skipped, as its answers vary" if meter.has_varied else "cut short, for lack of calls"
    note = f"{_UNCHECKED} {reason}"
    if (meter.has_varied or is_short) and notes is not None and note not in notes:
        notes.append(note)


def _require_sight(many: Probe, few: Probe, dataset: Dataset, meter: Meter) -> bool:
    """Spend the spare calls, on the likeliest slips first. Returns whether they were enough."""

    def spare_rows() -> int:
        return meter.spare_calls(SPARE_SHARE) // meter.repeats - CONFIRMING_ROWS

    texts = [
        name
        for name, one in dataset.attributes.items()
        if name in many.rows and all(isinstance(value, str) for value in many.rows[name].dropna())
        if many.first(len(few.rows)).ignores(one.name)
    ]
    spare, wanted = spare_rows(), _ROWS_FOR_CASE * len(texts)
    require_no_known_spelling(many, texts, in_other_case, min(spare, max(wanted, spare // 3)))
    try:
        require_known_codes(few, dataset, ())
    except FairgateError as error:
        # A check that went without some answers may have drawn the wrong conclusion.
        if not meter.has_refused or error.__cause__:
            raise
    require_no_known_spelling(many, texts, in_other_words, spare_rows())
    return spare >= wanted and not meter.has_refused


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
