"""ONNX models, through ONNX Runtime."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.errors import FairgateError, listing
from pytest_fairgate.models.adapters.base import Adapter, Categories, TrainedOn
from pytest_fairgate.models.adapters.onnx_graph import Graph, graph_of, open_session
from pytest_fairgate.models.libraries import is_instance
from pytest_fairgate.models.names import match_names
from pytest_fairgate.models.runner import Runner

_NUMPY_TYPES = {"float": "float32", "double": "float64", "string": "object"}
_SCORE_NAMES = ("logits", "probabilities", "output_probability", "probs", "scores")


class OnnxAdapter(Adapter):
    calls = ("run",)

    def __init__(self, original: Any) -> None:
        is_proto = is_instance(original, "onnx", "ModelProto")
        super().__init__(open_session(original.SerializeToString()) if is_proto else original)

    @classmethod
    def recognises(cls, value: Any) -> bool:
        is_proto = is_instance(value, "onnx", "ModelProto")
        return is_proto or is_instance(value, "onnxruntime", "InferenceSession")

    @property
    def feature_names(self) -> list[str] | None:
        names = [one.name for one in self.original.get_inputs()]
        return names if len(names) > 1 else None

    @property
    def classes(self) -> list[Any] | None:
        return self._graph.classes

    @property
    def scores_are_margins(self) -> bool:
        return self._graph.gives_margins

    @cached_property
    def scores(self) -> Runner | None:
        names = self._outputs[0]
        if len(names) != 1:
            return None
        return _OnnxRunner(self.original, names[0], self._graph.ending(names[0]), self._graph)

    @cached_property
    def predict(self) -> Runner | None:
        names = self._outputs[1]
        return _OnnxRunner(self.original, names[0], "labels", self._graph) if names else None

    def given(self, arguments: Sequence[Any]) -> pd.DataFrame | None:
        feed = {name: np.asarray(part) for name, part in arguments[1].items()}
        if any(part.ndim not in (1, 2) for part in feed.values()):
            return None
        if len(feed) == 1:
            return pd.DataFrame(next(iter(feed.values())))
        columns = {name: part.ravel() for name, part in feed.items() if part.size == len(part)}
        return pd.DataFrame(columns)

    def trained_on(self, given: pd.DataFrame) -> TrainedOn:
        names = self.feature_names
        if names is None:
            found = {
                (one.name, at): name
                for one in self.original.get_inputs()
                for at, name in enumerate(given.columns)
            }
        else:
            found = {
                (name, 0): column for name, column in match_names(names, given.columns).items()
            }
        categories = {
            found[place]: Categories(known)
            for place, known in self._graph.categories.items()
            if place in found
        }
        return TrainedOn(names, by_position=names is None, categories=categories)

    def contents(self) -> Any:
        return self._graph.digest

    def reduced(self) -> tuple[Callable[..., Any], tuple[Any, ...]]:
        return open_session, (self._graph.whole(),)

    @property
    def _graph(self) -> Graph:
        return graph_of(self.original)

    @cached_property
    def _outputs(self) -> tuple[list[str], list[str]]:
        """The names of the outputs that may hold scores, and of those that hold labels."""
        outputs = self.original.get_outputs()
        labels = [
            out.name for out in outputs if "float" not in out.type and "double" not in out.type
        ]
        scores = [out.name for out in outputs if out.name not in labels]
        scores = [name for name in scores if name in _SCORE_NAMES][:1] or scores
        if len(labels) > 1 or (len(scores) > 1 and not labels):
            raise FairgateError(
                f"The ONNX model's outputs are {listing(out.name for out in outputs)}, and it is "
                "unclear which holds the class scores. Name that one 'logits' or 'probabilities'."
            )
        return scores, labels


class _OnnxRunner(Runner):
    def __init__(self, session: Any, output: str, kind: str | None, graph: Graph) -> None:
        super().__init__(self._in_batches, kind, source="the model's predict")
        self._session, self._output, self._graph = session, output, graph
        self._negated = kind != "labels" and graph.margins_are_negated

    def prepare(self, inputs: Any, rows: int) -> Any:
        """An array for each of the graph's inputs: a table whole, or a column for each."""
        wanted = self._session.get_inputs()
        if isinstance(inputs, Mapping) or (isinstance(inputs, pd.DataFrame) and len(wanted) > 1):
            spelt = match_names([one.name for one in wanted], list(inputs))
            if absent := [one.name for one in wanted if one.name not in spelt]:
                raise FairgateError(
                    f"The ONNX model has the inputs {listing(absent)}, and was given "
                    f"{listing(inputs)}. Rename them in transform."
                )
            parts = [inputs[spelt[one.name]] for one in wanted]
        else:
            parts = list(inputs) if isinstance(inputs, tuple) else [inputs]
        feed = {}
        for one, part in zip(wanted, parts, strict=True):
            element = one.type.removeprefix("tensor(").removesuffix(")")
            dense = part.toarray() if hasattr(part, "toarray") else part
            array = np.asarray(dense, dtype=_NUMPY_TYPES.get(element, element))
            feed[one.name] = array[:, None] if (array.ndim, len(one.shape)) == (1, 2) else array
        return feed

    def _in_batches(self, feed: dict[str, Any]) -> Any:
        rows = len(next(iter(feed.values())))
        # A model exported without a dynamic axis takes exactly its example's number of rows.
        fixed = next(iter(self._session.get_inputs()[0].shape), None)
        size = fixed if isinstance(fixed, int) and fixed > 0 else min(rows, 8192)
        parts = []
        for start in range(0, rows, size):
            which = np.arange(start, start + size)
            which = np.minimum(which, rows - 1) if size == fixed else which[which < rows]
            (result,) = self._session.run([self._output], {k: v[which] for k, v in feed.items()})
            if isinstance(result, list):  # skl2onnx gives each row's scores as a dict by class
                classes = self._graph.classes or sorted(result[0])
                result = [[row[name] for name in classes] for row in result]
            parts.append(np.atleast_1d(result))
        outputs = np.concatenate(parts)[:rows]
        return -outputs if self._negated else outputs
