"""Plot what CFA trades as λ varies: `python -m benchmarks.poster_plot FOLDER FILE`."""

import argparse

import pandas as pd
from matplotlib.figure import Figure

from benchmarks.poster_setup import STUDIES, Split, cfa_training
from pytest_fairgate.models.torch.threads import one_thread
from pytest_fairgate.progress import Progress

STRENGTHS = (0, 0.03, 0.1, 0.3, 1, 3, 10, 30)
TERMS = {
    "Utility (higher is better)\nmean of AUC, F1 and accuracy": ["auc", "f1", "accuracy"],
    "Unfair decisions\nmean of SPD and equal opportunity": ["spd", "equal_opportunity"],
    "Unfair explanations\nmean of REF and VEF": ["ref", "vef"],
}


def sweep(split, strengths=STRENGTHS):
    """The test figures of the last checkpoint at each λ. Nothing is chosen."""
    training = cfa_training(split, split.network(decay=1e-3, dropout=0.1))
    for strength in strengths:
        *_, last = training.checkpoints(strength)
        yield {"strength": strength, **split.score(last.model.original, split.test).parts}


def plot(results):
    figure = Figure(figsize=(10, 7), layout="constrained")
    grid = figure.subplots(len(results), len(TERMS), sharex=True, squeeze=False)
    for row, (name, records) in zip(grid, results.items(), strict=True):
        parts = pd.DataFrame(records).set_index("strength")
        for at, (axes, columns) in enumerate(zip(row, TERMS.values(), strict=True)):
            term = (100 * parts[columns].mean(axis=1)).groupby("strength")
            mean, spread, places = term.mean(), term.std(), range(term.ngroups)
            axes.fill_between(places, mean - spread, mean + spread, color=f"C{at}", alpha=0.2, lw=0)
            axes.plot(places, mean, "o-", color=f"C{at}")
            axes.set_xticks(places, [f"{strength:g}" for strength in mean.index])
            axes.set_ylim(bottom=0 if at else None)
            axes.spines[["top", "right"]].set_visible(False)
        row[0].set_ylabel(f"{name}, %")
    for top, bottom, title in zip(grid[0], grid[-1], TERMS, strict=True):
        top.set_title(title, fontsize=10)
        bottom.set_xlabel("λ")
    return figure


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("file")
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    progress = Progress("varying λ", len(STUDIES) * options.seeds)
    results = {name: [] for name in STUDIES}
    with one_thread():
        for name, study in STUDIES.items():
            for seed in range(options.seeds):
                results[name] += sweep(Split(study, options.folder, seed))
                progress.advance()
    plot(results).savefig(options.file, dpi=100)


if __name__ == "__main__":
    main()
