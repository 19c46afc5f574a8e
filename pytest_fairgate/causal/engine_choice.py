"""Which engine runs a profile's interventions on a given model."""

from collections.abc import Sequence

from pytest_fairgate.causal.engine import Engine
from pytest_fairgate.causal.margins.engine import margin_engine
from pytest_fairgate.causal.row_batches import Study
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.models.classifier import Classifier


def engine_for(classifier: Classifier, study: Study, layers: Sequence[str], tuned: bool) -> Engine:
    if classifier.model.is_module:
        from pytest_fairgate.causal.torch.engine import TorchEngine

        return TorchEngine(classifier, study, layers, tuned)
    if layers:
        raise FairgateError("layers names torch modules, and this model is not one. Leave it out.")
    return (tuned and margin_engine(classifier, study)) or Engine(classifier, tuned)
