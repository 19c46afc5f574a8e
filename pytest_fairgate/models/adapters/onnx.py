"""ONNX models, through ONNX Runtime."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from pytest_fairgate.errors import FairgateError, listing, needs_extra
from pytest_fairgate.models.adapters.base import Model
from pytest_fairgate.models.runner import Runner

_NUMPY_TYPES = {"float": "float32", "double": "float64", "string": "object"}
_SCORE_NAMES = ("logits", "probabilities", "output_probability", "probs", "scores")
_ENDINGS = {
    **dict.fromkeys(["Gemm", "MatMul", "Conv", "LogSoftmax"], "logits"),
    **dict.fromkeys(["Sigmoid", "Softmax"], "probabilities"),
}


def open_session(source: str | bytes) -> Any:
    with needs_extra("onnx", "An ONNX model"):
        import onnxruntime
    return onnxruntime.InferenceSession(source, providers=["CPUExecutionProvider"])


def adapt_session(session: Any) -> Model:
    outputs = session.get_outputs()
    labels = [out for out in outputs if "float" not in out.type and "double" not in out.type]
    scores = [out for out in outputs if out not in labels]
    scores = [out for out in scores if out.name in _SCORE_NAMES][:1] or scores
    if len(labels) > 1 or (len(scores) > 1 and not labels):
        raise FairgateError(
            f"The ONNX model's outputs are {listing(out.name for out in outputs)}, and it is "
            "unclear which holds the class scores. Name that one 'logits' or 'probabilities'."
        )
    names = [one.name for one in session.get_inputs()]
    return Model(
        session,
        scores=_OnnxRunner(session, scores[0].name) if len(scores) == 1 else None,
        predict=_OnnxRunner(session, labels[0].name, "labels") if labels else None,
        feature_names=names if len(names) > 1 else None,
    )


class _OnnxRunner(Runner):
    def __init__(self, session: Any, output: str, kind: str | None = None) -> None:
        super().__init__(self._in_batches, kind)
        self._session, self._output = session, output

    def prepare(self, inputs: Any, rows: int) -> Any:
        """An array for each of the graph's inputs: a table whole, or a column for each."""
        wanted = self._session.get_inputs()
        if isinstance(inputs, Mapping) or (isinstance(inputs, pd.DataFrame) and len(wanted) > 1):
            parts = [inputs[one.name] for one in wanted]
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
            # skl2onnx gives each row's probabilities as a dict by class.
            by_class = isinstance(result, list)
            parts.append(
                [[row[key] for key in sorted(row)] for row in result] if by_class else result
            )
        return np.concatenate([np.atleast_1d(part) for part in parts])[:rows]

    def kind(self, inputs: Any, rows: int) -> str | None:
        """Read from the graph's last operation, as for a torch module."""
        if self._kind is not None:
            return self._kind
        with needs_extra("onnx", "An ONNX model"):
            import onnx
        path, content = self._session._model_path, self._session._model_bytes
        model = (
            onnx.load(path, load_external_data=False) if path else onnx.load_from_string(content)
        )
        makers = {name: node for node in model.graph.node for name in node.output}
        node = makers.get(self._output)
        while node is not None and node.op_type in ("Squeeze", "Reshape", "Flatten", "Identity"):
            node = makers.get(node.input[0])
        return None if node is None else _ENDINGS.get(node.op_type)
