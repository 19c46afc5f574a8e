"""Small audits and networks that many tests build."""

import numpy as np
import pandas as pd
import torch
from torch import nn

from pytest_fairgate import Audit
from pytest_fairgate.causal.profiler import Recordings, compute_profile
from pytest_fairgate.causal.workbench import Options
from pytest_fairgate.metrics.catalog import METRICS


def recorded(g, p, y=None, w=None, **options):
    """An audit of decisions `p` by group `g`. A string is one value per character."""
    columns = {"g": g, "p": p, "y": y, "w": w}
    rows = pd.DataFrame(
        {k: list(v) if isinstance(v, str) else v for k, v in columns.items() if v is not None}
    )
    roles = {"label": None if y is None else "y", "weight": None if w is None else "w"}
    options = {"protected": ["g"], "favorable": 1, **roles, **options}
    return Audit.from_predictions(rows, prediction="p", **options)


def with_rates(**groups):
    """`a=(8, 10)` is a group with 8 favourable decisions in 10 rows; returns `g` and `p`."""
    g = [name for name, (_, rows) in groups.items() for _ in range(rows)]
    return g, [int(row < hits) for hits, rows in groups.values() for row in range(rows)]


def linear(weight, bias=None):
    weight = torch.tensor(weight, dtype=torch.float32)
    layer = nn.Linear(weight.shape[1], weight.shape[0])
    layer.load_state_dict({"weight": weight, "bias": torch.tensor(bias or [0.0] * len(weight))})
    return layer


def people(rows=120, seed=0, groups=2):
    random = np.random.default_rng(seed)
    g = np.arange(rows) % groups
    return pd.DataFrame(
        {
            "g": g,
            "x": random.normal(g, 1).astype(np.float32),
            "k": random.integers(-2, 2, rows),
            "z": random.normal(0, 1, rows).astype(np.float32),
        }
    )


def balanced(model, rows):
    """Shift the last bias so that decisions vary, as an untrained network's rarely do."""
    last = [part for part in model.modules() if isinstance(part, nn.Linear)][-1]
    seen = []
    with torch.no_grad(), last.register_forward_hook(lambda m, i, out: seen.append(out.clone())):
        model.eval()(torch.tensor(rows.to_numpy(), dtype=last.bias.dtype))
        last.bias -= seen[0].flatten(0, -2).mean(dim=0)
    return model


def audit_of(model, rows, **options):
    return Audit(model, rows, **{"protected": ["g"], "favorable": 1, **options})


def general_profile(audit, *attributes, metric="gds", layers=(), **options):
    """The profile with every shortcut switched off."""
    chosen = audit.dataset.select(attributes)
    options = Options(layers=tuple(layers), tuned=False, **options)
    return compute_profile(audit.evaluation, METRICS[metric], chosen, options, Recordings())


def assert_same_profile(first, second, tolerance=1e-12):
    for part in ("attributes", "neurons"):
        np.testing.assert_allclose(
            getattr(first, part), getattr(second, part), rtol=0, atol=tolerance
        )
    np.testing.assert_allclose(
        first.proxies.sort_index(), second.proxies.sort_index(), rtol=0, atol=tolerance
    )
    assert (first.category, first.stability) == (second.category, second.stability)
