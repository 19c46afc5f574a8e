"""What an ONNX graph states: its classes, its categories and what its scores are.

This is the one place that reads ONNX Runtime's private attributes.
"""

import hashlib
from functools import cached_property
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from pytest_fairgate.errors import needs_extra

Place = tuple[str, int]  # one of the graph's inputs, and a column of it

_ENDINGS = {
    **dict.fromkeys(["Gemm", "MatMul", "Conv", "LogSoftmax"], "logits"),
    **dict.fromkeys(["Sigmoid", "Softmax"], "probabilities"),
}
_KEEPS_VALUES = ("Squeeze", "Reshape", "Flatten", "Identity", "Cast")
_CLASS_KEYS = ("classlabels_strings", "classlabels_int64s", "classlabels_ints")
_CATEGORY_KEYS = ("cats_strings", "cats_int64s", "keys_strings", "keys_int64s", "keys_floats")

_graphs: WeakKeyDictionary[Any, "Graph"] = WeakKeyDictionary()


def open_session(source: str | bytes) -> Any:
    """A session for the model in a file, or in its bytes."""
    with needs_extra("onnx", "An ONNX model"):
        import onnxruntime
    return onnxruntime.InferenceSession(source, providers=["CPUExecutionProvider"])


def graph_of(session: Any) -> "Graph":
    """Read once for each session, since a session never changes."""
    if session not in _graphs:
        _graphs[session] = Graph(session._model_path, session._model_bytes)
    return _graphs[session]


class Graph:
    def __init__(self, path: str | None, content: bytes | None) -> None:
        with needs_extra("onnx", "An ONNX model"):
            import onnx
        self._path, self._content = path and Path(path).absolute(), content
        self._model = (
            onnx.load(path, load_external_data=False)
            if path
            else onnx.load_from_string(content or b"")
        )
        self._nodes = list(self._model.graph.node)
        self._makers = {name: node for node in self._nodes for name in node.output}

    def whole(self) -> bytes:
        """The model in one piece, with any weights that it keeps in a second file."""
        import onnx

        return self._content or bytes(onnx.load(self._path or "").SerializeToString())

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256(self._model.SerializeToString())
        entries = (one for tensor in self._model.graph.initializer for one in tensor.external_data)
        files = {entry.value for entry in entries if entry.key == "location"}
        for name in sorted(files) if self._path else ():
            with Path(self._path or "").with_name(name).open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()

    def ending(self, output: str) -> str | None:
        """What an output is, by the graph's last operation, as for a torch module."""
        node = self._makers.get(output)
        while node is not None and node.op_type in _KEEPS_VALUES:
            node = self._makers.get(node.input[0])
        return None if node is None else _ENDINGS.get(node.op_type)

    @cached_property
    def classes(self) -> list[Any] | None:
        """From the last node that names any: a classifier, or a look-up of the highest score."""
        for node in reversed(self._nodes):
            if labels := _attribute(node, *_CLASS_KEYS):
                return list(labels)
            chosen = self._makers.get(node.input[-1]) if node.input else None
            looks_up = node.op_type in ("ArrayFeatureExtractor", "Gather")
            if looks_up and chosen is not None and chosen.op_type == "ArgMax":
                return self._constant(node.input[0])
        return None

    @cached_property
    def gives_margins(self) -> bool:
        return any(
            node.op_type in ("SVMClassifier", "LinearClassifier")
            and _attribute(node, "post_transform") in (None, b"NONE")
            and not _attribute(node, "prob_a")
            for node in self._nodes
        ) and not any(node.op_type in ("Sigmoid", "Softmax", "Exp") for node in self._nodes)

    @cached_property
    def margins_are_negated(self) -> bool:
        """A two-class SVC's graph gives the decided class the lower score."""
        machines = [node for node in self._nodes if node.op_type == "SVMClassifier"]
        return self.gives_margins and len(machines) == 1 and len(self.classes or ()) == 2

    @cached_property
    def categories(self) -> dict[Place, list[Any]]:
        """For each column of an input that goes straight into an encoder."""
        found = {}
        for node in self._nodes:
            if known := _attribute(node, *_CATEGORY_KEYS):
                places = self._places(node.input[0])
                if len(places) == 1 and (node.op_type != "LabelEncoder" or len(known) > 1):
                    found[places[0]] = known
        return found

    def _places(self, value: str) -> list[Place]:
        """The input columns that make up `value`; none if it is computed from them."""
        node = self._makers.get(value)
        if node is None:
            shapes = (
                one.type.tensor_type.shape.dim
                for one in self._model.graph.input
                if one.name == value
            )
            widths = [shape[1].dim_value if len(shape) == 2 else 1 for shape in shapes]
            return [(value, at) for width in widths for at in range(width)]
        if node.op_type in _KEEPS_VALUES:
            return self._places(node.input[0])
        if node.op_type == "Concat":
            parts = [self._places(name) for name in node.input]
            return [place for part in parts for place in part] if all(parts) else []
        if node.op_type in ("Gather", "ArrayFeatureExtractor"):
            places = self._places(node.input[0])
            return [places[at] for at in self._constant(node.input[1]) or () if at < len(places)]
        if node.op_type == "Where":  # an imputer, which replaces only what is missing
            return self._places(node.input[2])
        return []

    def _constant(self, name: str) -> list[Any] | None:
        from onnx import numpy_helper

        tensor = next((one for one in self._model.graph.initializer if one.name == name), None)
        if tensor is None or tensor.external_data:
            return None
        values: list[Any] = numpy_helper.to_array(tensor).ravel().tolist()
        return values


def _attribute(node: Any, *names: str) -> Any:
    """The first of `names` that `node` has, with the text in a list decoded."""
    from onnx import helper

    for attribute in node.attribute:
        if attribute.name in names and (value := helper.get_attribute_value(attribute)):
            is_text = isinstance(value, list) and isinstance(value[0], bytes)
            return [text.decode() for text in value] if is_text else value
    return None
