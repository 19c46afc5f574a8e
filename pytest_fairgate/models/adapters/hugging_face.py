"""Hugging Face's text classification pipelines, and models that name their labels."""

import json
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.data.columns import Array
from pytest_fairgate.data.dataset import Dataset
from pytest_fairgate.errors import FairgateError, counted, listing
from pytest_fairgate.models.adapters.base import Adapter, Wiring
from pytest_fairgate.models.adapters.torch_module import TorchAdapter
from pytest_fairgate.models.libraries import is_instance
from pytest_fairgate.models.runner import Runner

# A submodule, since asking `transformers` itself for a class would import it.
_PIPELINE = "transformers.pipelines.text_classification", "TextClassificationPipeline"
_PAIR = ["text", "text_pair"]


class TransformersAdapter(TorchAdapter):
    @classmethod
    def recognises(cls, value: Any) -> bool:
        return is_instance(value, "transformers.modeling_utils", "PreTrainedModel")

    @property
    def reads_text(self) -> bool:
        return True

    def wired(self, usual: Wiring, dataset: Dataset, favorable: Sequence[Any]) -> Wiring:
        return _with_label_names(usual, self.original.config, favorable)

    def contents(self) -> Any:
        """Not its attributes, among which it keeps hooks and notes as it runs."""
        model = self.original
        layers = [(type(part), part.extra_repr()) for part in model.modules()]
        settings = model.config.to_dict()
        settings.pop("problem_type", None)  # filled in when it first computes a loss
        public = {name: value for name, value in settings.items() if not name.startswith("_")}
        return layers, public, model.state_dict()


class PipelineAdapter(Adapter):
    calls = ()  # it takes free text, of which nothing can be checked

    @classmethod
    def recognises(cls, value: Any) -> bool:
        return is_instance(value, *_PIPELINE)

    @cached_property
    def scores(self) -> Runner:
        return _PipelineRunner(self.original)

    @property
    def reads_text(self) -> bool:
        return True

    def wired(self, usual: Wiring, dataset: Dataset, favorable: Sequence[Any]) -> Wiring:
        return _with_label_names(usual, self.original.model.config, favorable)

    def contents(self) -> Any:
        held = dict(vars(self.original))
        del held["call_count"]
        if hasattr(held["tokenizer"], "backend_tokenizer"):
            rules = json.loads(held["tokenizer"].backend_tokenizer.to_str())
            held["tokenizer"] = json.dumps(rules | {"padding": None, "truncation": None})
        return held


class _PipelineRunner(Runner):
    def __init__(self, pipeline: Any) -> None:
        config = pipeline.model.config
        self._pipeline, self._labels = pipeline, _label_names(config)
        # Scores for several labels show what they are by adding up to 1, or not.
        apart = config.problem_type == "multi_label_classification" or config.num_labels == 1
        kind = "probabilities" if apart else None
        super().__init__(pipeline, "labels" if config.problem_type == "regression" else kind)
        if len(set(self._labels)) < len(self._labels):
            raise FairgateError(
                f"The pipeline's labels are {listing(self._labels)}, so its scores cannot be told "
                "apart. Give each its own name in the model's config.id2label."
            )

    def prepare(self, inputs: Any, rows: int) -> Any:
        """A list of texts, or of pairs of texts."""
        if isinstance(inputs, pd.DataFrame) and inputs.shape[1] > 1:
            if sorted(map(str, inputs.columns)) != _PAIR:
                raise FairgateError(
                    f"The pipeline takes one text for each row, and is given the columns "
                    f"{listing(inputs.columns)}. Name the text's column in features, or write the "
                    "text with a transform."
                )
            return inputs.to_dict("records")
        texts = np.asarray(inputs, dtype=object).ravel().tolist()
        if others := sum(not isinstance(text, str | dict) for text in texts):
            raise FairgateError(
                f"The pipeline takes text, which is missing or is not text in "
                f"{counted(others, 'row')}. Fill it in, or leave those rows out."
            )
        return texts

    def run(self, inputs: Any, rows: int) -> Array:
        from pytest_fairgate.models.torch.runner import TorchRunner

        model = self._pipeline.model
        with TorchRunner(model, model).evaluating():  # a pipeline leaves dropout as it finds it
            answers = self._pipeline(inputs, top_k=None)
        # Each row's labels come sorted by their scores.
        by_label = ({one["label"]: one["score"] for one in answer} for answer in answers)
        return np.array([[scores[label] for label in self._labels] for scores in by_label])


def _label_names(config: Any) -> list[str]:
    return [name for _, name in sorted((config.id2label or {}).items())]


def _with_label_names(usual: Wiring, config: Any, favorable: Sequence[Any]) -> Wiring:
    """An audit may call the outputs by the model's names, by their numbers or by its own names."""
    names = _label_names(config)
    if len(set(names)) < max(2, len(names)):
        return usual
    if usual.classes is None:
        by_name = all(isinstance(one, str) for one in favorable)
        return usual._replace(classes=names) if by_name else usual
    if usual.classes != names and set(usual.classes) == set(names):
        raise FairgateError(
            f"classes is {listing(usual.classes)}, but the model's id2label has {listing(names)}. "
            "Give them in that order, or correct id2label."
        )
    return usual
