"""Audits whose explanation qualities are known, and the definitions as a plain loop."""

import numpy as np
import pandas as pd

from pytest_fairgate import Audit


def with_qualities(g, quality, w=None, y=None, **options):
    """An audit in which each row's quality, from 0 to 0.5, is as given.

    The probability is 0.5 + x. More than half of the weight lies on padding rows with x = 0 and
    no group, so the median is 0, and masking x costs the likelier class |x|.
    """
    x = [q if at % 2 else -q for at, q in enumerate(quality)]
    rows = pd.DataFrame({"g": list(g), "x": x, "w": 1 if w is None else w, "y": y or 1})
    padding = pd.DataFrame({"g": None, "x": 0.0, "w": [*rows["w"], rows["w"].max()], "y": 0})
    settings = {"missing": "drop", "weight": None if w is None else "w", **options}
    return probability_audit(lambda r: 0.5 + r["x"], pd.concat([rows, padding]), **settings)


def probability_audit(model, rows, **options):
    features = [name for name in rows if name not in ("g", "w", "y")]
    defaults = {"protected": "g", "favorable": 1, "output": "probabilities", "features": features}
    return Audit(model, rows, **{**defaults, **options})


def mixed_rows(count=90, seed=0, groups="abc"):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "g": random.choice(list(groups), count),
            "x": random.normal(size=count),
            "k": random.integers(0, 4, count),
            "job": random.choice(["cook", "nurse", "pilot"], count),
            "y": random.integers(0, 2, count),
        }
    )


def mixed_model(rows):
    logit = rows["x"] * (rows["k"] - 1.2) + 0.9 * (rows["job"] == "pilot") - 0.3
    return 1 / (1 + np.exp(-logit.astype(float)))


def plain_qualities(probabilities, rows, top_k=1):
    """Occlusion, one row and one feature at a time."""
    numeric = rows.select_dtypes("number").columns
    reference = {c: rows[c].median() if c in numeric else rows[c].mode()[0] for c in rows}
    found = []
    for row in rows.to_dict("records"):
        alone = probabilities(pd.DataFrame([row, *({**row, c: reference[c]} for c in rows)]))
        decided = alone[0].argmax()
        named = rows.columns[np.argsort(alone[1:, decided], kind="stable")[:top_k]]
        after = probabilities(pd.DataFrame([{**row, **{c: reference[c] for c in named}}]))
        found.append(alone[0, decided] - after[0, decided])
    return np.array(found)


def places(quality, ratio):
    """How much of a place among the best each row has."""
    better, tied = (quality > quality[:, None]).sum(1), (quality == quality[:, None]).sum(1)
    return np.clip((ratio * len(quality) - better) / tied, 0, 1)


def plain_gaps(groups, quality, ratio=0.2):
    groups, quality = np.asarray(groups), np.asarray(quality)
    members = [groups == name for name in np.unique(groups)]
    shares = [places(quality, ratio)[own].mean() for own in members]
    means = [np.average(quality[own], weights=places(quality[own], ratio)) for own in members]
    return np.ptp(shares), np.ptp(means)
