"""The causal profile computed the obvious way, with no code of the product's.

It reruns the whole model on all rows for each intervention. The benchmarks time against it, and
the tests check against it.
"""

import numpy as np
import pandas as pd
import torch


def plain_profile(model, rows, protected, activations, *, metric="spd", encode=None, steps=16):
    """The baseline, the attributes' AIEs by name, and the neurons' AIEs in order.

    `rows` holds the features, `protected` is one of them, and class 1 is favourable.
    `activations` are the modules whose outputs are the neurons, with units along axis 1.
    """
    like = next(model.parameters())
    groups, values = pd.factorize(rows[protected])
    sizes = np.bincount(groups)

    def inputs_for(table):
        worlds = [table]
        if metric == "cds":
            worlds += [
                table.assign(**{protected: values[(groups + turn) % len(values)]})
                for turn in range(1, len(values))
            ]
        arrays = [world.to_numpy() if encode is None else encode(world) for world in worlds]
        return [like.new_tensor(np.ascontiguousarray(array)) for array in arrays]

    def decide(inputs):
        scores = model(inputs.clone()).reshape(len(inputs), -1)
        return (scores[:, 0] > 0 if scores.shape[1] == 1 else scores.argmax(dim=1)).cpu().numpy()

    def score(worlds):
        actual, *others = map(decide, worlds)
        if metric == "cds":
            return np.any([other != actual for other in others], axis=0).mean()
        return np.ptp(np.bincount(groups, actual == 1) / sizes)

    with torch.no_grad():
        worlds = inputs_for(rows)
        attributes = {
            name: np.mean(
                [score(inputs_for(rows.assign(**{name: v}))) for v in _values(column, steps)]
            )
            for name, column in rows.drop(columns=protected).items()
        }
        neurons = []
        for activation in activations:
            seen = []
            with activation.register_forward_hook(
                lambda m, i, out, to=seen: to.append(out.clone())
            ):
                decide(worlds[0])
            for unit, observed in enumerate(seen[0].transpose(0, 1)):
                scores = []
                for value in np.linspace(observed.min().item(), observed.max().item(), steps):
                    with activation.register_forward_hook(_forcing(unit, value)):
                        scores.append(score(worlds))
                neurons.append(np.mean(scores))
        return score(worlds), pd.Series(attributes, dtype=float), np.array(neurons)


def plain_columns(model, rows, protected, steps=16):
    """The same for a model with `predict`, which has no neurons."""
    groups = pd.factorize(rows[protected])[0]
    sizes = np.bincount(groups)

    def score(table):
        return np.ptp(np.bincount(groups, model.predict(table) == 1) / sizes)

    attributes = {
        name: np.mean([score(rows.assign(**{name: v})) for v in _values(column, steps)])
        for name, column in rows.drop(columns=protected).items()
    }
    return score(rows), pd.Series(attributes, dtype=float), np.array([])


def _forcing(unit, value):
    def hook(module, inputs, output):
        output[:, unit] = value

    return hook


def _values(column, steps):
    values = column.dropna().unique()
    if column.dtype.kind not in "if" or len(values) <= steps:
        return values
    grid = np.linspace(float(values.min()), float(values.max()), steps)
    return grid.round().astype(int) if column.dtype.kind == "i" else grid


def largest_difference(profile, plain):
    """Between a product's profile and `plain_profile`'s result."""
    baseline, attributes, neurons = plain
    assert list(profile.attributes.index) == list(attributes.index)
    assert len(profile.neurons) == len(neurons)
    ours = [profile.baseline, *profile.attributes, *profile.neurons]
    return float(np.abs(np.subtract(ours, [baseline, *attributes, *neurons])).max())
