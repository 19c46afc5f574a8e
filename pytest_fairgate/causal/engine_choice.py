"""Which engine runs a profile's interventions on a given model."""

from collections.abc import Sequence

from pytest_fairgate.causal.engine import Engine
from pytest_fairgate.causal.question import Question
from pytest_fairgate.causal.row_batches import Study
from pytest_fairgate.errors import FairgateError

_PROBE_ROWS = 8


def engine_for(question: Question, study: Study, layers: Sequence[str], tuned: bool) -> Engine:
    classifier = question.classifier.network
    if question.reads_numbers and classifier is not question.classifier:
        classifier.decide(study.features.iloc[:_PROBE_ROWS])  # a twin has yet to work out its rule
        classifier = classifier.giving_numbers()
    if classifier.model.is_module:
        from pytest_fairgate.causal.torch.engine import TorchEngine

        return TorchEngine(classifier, study, layers, tuned)
    if layers:
        raise FairgateError("layers names torch modules, and this model is not one. Leave it out.")
    from pytest_fairgate.causal.margins.engine import margin_engine

    # Whether a number moved by just more than the tolerance is for the model itself to say.
    by_margins = tuned and not (question.reads_numbers and question.metric.needs_counterfactuals)
    return (by_margins and margin_engine(classifier, study)) or Engine(classifier, tuned)
