"""The profiles of one model on one table, and the work and the time that they share."""

from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from pytest_fairgate.causal.automatic import Allowance
from pytest_fairgate.causal.profile import Profile
from pytest_fairgate.causal.profiler import Recordings
from pytest_fairgate.metrics.evaluation import Evaluation


@dataclass
class Kept:
    asked: dict[object, Profile] = field(default_factory=dict)
    automatic: dict[object, Profile] = field(default_factory=dict)
    recordings: Recordings = field(default_factory=Recordings)
    allowance: Allowance = field(default_factory=Allowance)


_kept: WeakKeyDictionary[Evaluation, Kept] = WeakKeyDictionary()


def kept_for(evaluation: Evaluation) -> Kept:
    return _kept.setdefault(evaluation, Kept())
