"""The table of Zhao, Wang and Derr's poster: `python -m benchmarks.poster FOLDER`.

FOLDER holds recidivism.csv and por-encoded.csv. Every method starts from the same trained
networks and offers as many candidates from each. The candidate with the best overall score on
the validation rows is measured, once, on the test rows.
"""

import argparse
from functools import partial
from itertools import product

import pandas as pd

from benchmarks.poster_setup import STUDIES, Split, cfa_training
from pytest_fairgate.models.torch.threads import one_thread
from pytest_fairgate.progress import Progress
from pytest_fairgate.settings import EXPLAINERS

STARTS = list(product((1e-4, 1e-3, 1e-2), (0.1, 0.5)))  # weight decay and dropout
FURTHER_STEPS = (0, 10, 20, 40, 80, 160, 240, 400, 600)
CONSTRAINTS_AND_STEPS = list(product(("spd", "equal_opportunity", "equalized_odds"), (10, 40, 160)))
POSTER = {
    "Recidivism": {"plain": 74.15, "reduction": 76.19, "reweighing": 75.88, "CFA": 82.33},
    "Por": {"plain": 55.83, "reduction": 57.60, "reweighing": 57.25, "CFA": 61.55},
}


def mitigated(split, network, method, decay, steps, metric="spd"):
    audit = split.audit(network, split.validation, fit=partial(split.fit, decay=decay, steps=steps))
    return audit.mitigate(method, metric=metric, seed=split.seed).model


def plain(split, network, decay):
    return [split.trained_further(network, decay, steps) for steps in FURTHER_STEPS]


def reduction(split, network, decay):
    return [
        mitigated(split, network, "exponentiated-gradient", decay, steps, metric)
        for metric, steps in CONSTRAINTS_AND_STEPS
    ]


def reweighing(split, network, decay):
    return [mitigated(split, network, "reweighing", decay, steps) for steps in FURTHER_STEPS]


def cfa(split, network, _):
    """The candidates of the method `cfa`, which would otherwise set its own rows aside."""
    return [one.model.original for one in cfa_training(split, network).candidates()]


METHODS = {"plain": plain, "reduction": reduction, "reweighing": reweighing, "CFA": cfa}


def compare(split, starts=STARTS, methods=METHODS):
    """A record for each method: the test figures of its best candidate, in percent."""
    networks = [(split.network(decay, dropout), decay) for decay, dropout in starts]
    for method in methods:
        offer = METHODS[method]
        models = [model for network, decay in networks for model in offer(split, network, decay)]
        scores = [split.score(model, split.validation) for model in models]
        # A score with a reason is that of a constant model, which no gate would pass.
        best = max((one for one in scores if not one.reason), key=float)
        test = split.score(best.audit.model, split.test)
        figures = {**test.parts, "score": test.figure, "validation": best.figure}
        yield {
            "method": method,
            "candidates": len(models),
            **{name: 100 * value for name, value in figures.items()},
        }


def table(name, records):
    """Markdown: the mean ± the standard deviation over seeds."""
    results = pd.DataFrame(records).set_index(["method", "seed"])
    methods = results.index.unique("method")
    lines = [f"| {name} | {' | '.join(methods)} |", "| --- " * (len(methods) + 1) + "|"]
    for figure, values in results.drop(columns="candidates").items():
        cells = [f"{values[m].mean():.2f} ± {values[m].std():.2f}" for m in methods]
        lines.append(f"| {figure} | {' | '.join(cells)} |")
    if name in POSTER:
        lines.append(f"| the poster | {' | '.join(f'{POSTER[name][m]:.2f}' for m in methods)} |")
    return "\n".join(lines)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--explainer", choices=EXPLAINERS, default="occlusion")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    options = parser.parse_args()
    progress = Progress("comparing methods", len(STUDIES) * options.seeds)
    for name, study in STUDIES.items():
        records = []
        for seed in range(options.seeds):
            split = Split(study, options.folder, seed, options.explainer)
            with one_thread():
                records += [
                    {**record, "seed": seed} for record in compare(split, methods=options.methods)
                ]
            progress.advance()
        print(table(name, records), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
