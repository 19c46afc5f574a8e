"""What a module's result is, and which part to take if it has several."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from torch import Tensor

from pytest_fairgate.errors import FairgateError
from pytest_fairgate.models.nested import as_array, leaves
from pytest_fairgate.models.runner import follow_from
from pytest_fairgate.models.torch.tracing import PRODUCTS, RESHAPES, Node, Trace

_DECISION_KEYS = ("decisions", "decision", "predictions", "prediction", "preds", "pred", "y_pred")
_SCORE_KEYS = ("logits", "logit", "probabilities", "probs", "proba", "scores", "score")
_ENDINGS = {
    **dict.fromkeys([*PRODUCTS, "_log_softmax"], "logits"),
    **dict.fromkeys(["sigmoid", "_softmax"], "probabilities"),
}


def ending(node: Node | None) -> str | None:
    """What scores are, by the last operation that does more than reshape, shift or rescale."""
    rescaled = False
    while node is not None and node.name not in _ENDINGS and len(node.sources) == 1:
        if node.name in ("add", "sub", "mul", "div", "native_batch_norm"):
            rescaled = True
        elif node.name not in (*RESHAPES, "select", "slice"):
            return None
        node = node.sources[0]
    kind = _ENDINGS.get(node.name) if node is not None else None
    return None if rescaled and kind == "probabilities" else kind


def find_scores(result: Any, trace: Trace, rows: int) -> int:
    """Which of several returned tensors holds the class scores, if it is they that decide."""
    parts, found = leaves(result), _likeliest_scores(result, trace, rows)
    scores = as_array(parts[found]).reshape(rows, -1).astype(float)
    margins = scores[:, -1] - scores[:, :-1].sum(axis=1)
    layers = {node for node in trace.node(parts[found]).ancestors() if node.name in PRODUCTS}
    for part in parts if scores.shape[1] <= 2 else ():
        if not isinstance(part, Tensor) or part.numel() != rows or part is parts[found]:
            continue
        values, earlier = as_array(part).ravel(), set(trace.node(part).ancestors())
        same_layers = layers == {node for node in earlier if node.name in PRODUCTS}
        decides = same_layers and np.isin(values, [0, 1]).all()
        if decides and not any(follow_from(margins, values == one) for one in (0, 1)):
            raise FairgateError(
                "The module returns decisions that do not follow from its scores alone. Have its "
                "forward return only the scores, and a predict method the decisions."
            )
    return found


def _likeliest_scores(result: Any, trace: Trace, rows: int) -> int:
    """A telling key settles it; otherwise it is the one behind the most layers, since hidden
    states come before the scores.
    """
    parts = leaves(result)
    if isinstance(result, Mapping):
        for key in _SCORE_KEYS:
            if isinstance(result.get(key), Tensor):
                return next(at for at, part in enumerate(parts) if part is result[key])
    layers = {
        at: frozenset(node for node in trace.node(part).ancestors() if node.name in PRODUCTS)
        for at, part in enumerate(parts)
        if isinstance(part, Tensor) and part.shape[:1] == (rows,) and part.ndim <= 2
    }
    deepest = [
        at for at, own in layers.items() if not any(own < other for other in layers.values())
    ]
    widest = max([2, *(parts[at][0].numel() for at in deepest)])
    # Scores can feed a later head too, such as an adversary's.
    rivals = [
        at
        for at in layers
        if parts[at][0].numel() <= widest and ending(trace.node(parts[at])) and layers[at]
    ]
    if len({layers[at] for at in (*deepest, *rivals)}) != 1:
        raise FairgateError(
            f"The module returns {len(parts)} things, and it is unclear which holds the class "
            "scores. Wrap it in a module that returns only those, or a dict with the key 'logits'."
        )
    return deepest[0]


def find_decisions(result: Any, trace: Trace, rows: int) -> int:
    """Which of several things that a `predict` returns holds the decisions.

    Scores count only if nothing beside them could be decisions, which need not follow from them.
    """
    parts = leaves(result)

    def could_decide(part: Any) -> bool:
        if not isinstance(part, Tensor):
            return hasattr(part, "__len__") and not isinstance(part, str) and len(part) == rows
        if part.numel() != rows or ending(node := trace.node(part)):
            return False
        return any(one.name in PRODUCTS for one in node.ancestors())

    possible = [at for at, part in enumerate(parts) if could_decide(part)]
    tensors = (at for at in possible if isinstance(parts[at], Tensor))
    whole = [at for at in tensors if not parts[at].is_floating_point()]
    keys = [key for key in _DECISION_KEYS if isinstance(result, Mapping) and key in result]
    named = [at for at, part in enumerate(parts) if any(part is result[key] for key in keys)]
    for found in (whole, named):
        if len(found) == 1:
            return found[0]
    if possible:
        raise FairgateError(
            f"The model's predict returns {len(parts)} things, and it is unclear which holds the "
            "decisions. Audit a function that returns only those, or return a dict with the key "
            "'decisions'."
        )
    return find_scores(result, trace, rows)
