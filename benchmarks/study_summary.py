"""The study's measurements as Markdown tables, beside the figures that the paper prints."""

import pandas as pd

from pytest_fairgate.causal.method_catalog import IN, POST, PRE, recommended
from pytest_fairgate.metrics.catalog import METRICS

UNTOUCHED = "nothing"
SPLIT_CASE = "adult:sex"  # checked on more splits than the others
NINE = [method for kind in (PRE, IN, POST) for method in recommended(kind, METRICS["gds"])]
# Tables 2 to 5 of the paper: the gap, the method that narrows it most and by how much, and the
# category that the rule picks for group fairness and for CDS.
PAPER = {
    "adult:sex": (0.249, "GR", 0.248, "in", "in"),
    "adult:race": (0.119, "META", 0.095, "in", "in"),
    "adult:sex+race": (0.306, "GR", 0.272, "in", "in"),
    "german:sex": (0.031, "RW", 0.023, "pre", "pre"),
    "german:age": (0.095, "RW", 0.101, "pre", "in"),
    "german:sex+age": (0.133, "RW", 0.078, "pre", "in"),
    "bank:age": (0.047, "RW", 0.041, "pre", "pre"),
    "compas:sex": (0.227, "RO", 0.188, "pre", "in"),
    "compas:race": (0.151, "RO", 0.140, "pre", "in"),
    "compas:sex+race": (0.301, "RO", 0.222, "in", "in"),
}


def summary(results: pd.DataFrame, seeds: int) -> str:
    figures = ["gap", "cds", "accuracy"]
    before = results[results["method"] == UNTOUCHED].set_index(["case", "seed"])[figures]
    everything = results.join(before.add_suffix("_before"), on=["case", "seed"])
    everything["lost"] = everything["accuracy_before"] - everything["accuracy"]
    main = everything[everything["seed"] < seeds]
    parts = [winners(main), categories(main), harm(main)]
    tallies = [tally("All cases", main, metric) for metric in ("gap", "cds")]
    splits = everything[everything["case"] == SPLIT_CASE]
    if len(splits):
        title = f"{SPLIT_CASE}, {splits['seed'].nunique()} splits"
        tallies += [tally(title, splits, metric) for metric in ("gap", "cds")]
    adult = everything[everything["case"].str.startswith("adult")]
    parts += [markdown(tallies), *([timing(adult)] if len(adult) else [])]
    return "\n" + "\n\n".join(parts) + "\n"


def winners(results: pd.DataFrame) -> str:
    rows = []
    for case, won in results[results["method"] == results["winner"]].groupby("case", sort=False):
        gap, method, gain, _, _ = PAPER[case]
        rows.append(
            {
                "Case": case,
                "Gap before": spread(won["gap_before"]),
                "Gap after": spread(won["gap"]),
                "Removed": f"{1 - won['gap'].mean() / won['gap_before'].mean():.0%}",
                "Points lost": spread(100 * won["lost"], digits=1),
                "Commonest winner": commonest(won["method"]),
                "Paper: gap, best fall": f"{gap:.3f}, {gain:.3f} by {method}",
            }
        )
    return markdown(rows)


def contest(results: pd.DataFrame, metric: str) -> pd.DataFrame:
    """The runs of the paper's methods, scored as it does. It leaves one method out for CDS."""
    methods = [name for name in NINE if metric == "gap" or name != "disparate-impact-remover"]
    runs = results[results["method"].isin(methods)]
    gain = runs[f"{metric}_before"] - runs[metric]
    return runs.assign(gain=gain, score=(gain - runs["lost"]).mask(runs["near_constant"], -1))


def picks(results: pd.DataFrame, metric: str, keys: list[str]) -> pd.DataFrame:
    """For each value of `keys`: the rule's commonest advice, and the best method's category."""
    runs = contest(results, metric)
    scores = runs.groupby([*keys, "category", "method"])["score"].mean().reset_index()
    best = scores.sort_values("score").groupby(keys)["category"].last()
    advice = runs.drop_duplicates(["case", "seed"]).groupby(keys)[f"rule_{metric}"]
    return pd.DataFrame({"rule": advice.agg(lambda some: some.mode()[0]), "best": best})


def categories(results: pd.DataFrame) -> str:
    found = {metric: picks(results, metric, ["case"]) for metric in ("gap", "cds")}
    rows = []
    for case in results["case"].unique():
        row = {"Case": case}
        for metric, title, paper in zip(found, ("Group", "CDS"), PAPER[case][3:], strict=True):
            rule, best = (name.split("-")[0] for name in found[metric].loc[case])
            row |= {f"{title}: paper's rule": paper, f"{title}: our rule": rule}
            row[f"{title}: best"] = best
        rows.append(row)
    return markdown(rows)


def tally(title: str, results: pd.DataFrame, metric: str) -> dict[str, str]:
    row = {"Runs": title, "Metric": "group" if metric == "gap" else "CDS"}
    for unit, keys in (("case", ["case"]), ("run", ["case", "seed"])):
        found = picks(results, metric, keys)
        row[f"Rule right, by {unit}"] = f"{(found['rule'] == found['best']).sum()} of {len(found)}"
        row[f"Commonest winner, by {unit}"] = commonest(found["best"])
    return row


def harm(results: pd.DataFrame) -> str:
    """In how many cases, averaged over seeds, each method made a metric worse."""
    tried = results[results["method"] != UNTOUCHED]
    means = tried.groupby(["method", "case"], sort=False).mean(numeric_only=True)
    groups = [*means.groupby("method", sort=False)]
    groups.append(("the paper's nine", means[means.index.isin(NINE, level="method")]))
    return markdown(
        [
            {
                "Method": method,
                "Cases": len(cases),
                "Group gap worse": (cases["gap"] > cases["gap_before"]).sum(),
                "CDS worse": (cases["cds"] > cases["cds_before"]).sum(),
                "Mean fall in gap": f"{(cases['gap_before'] - cases['gap']).mean():.3f}",
                "Mean points lost": f"{100 * cases['lost'].mean():.1f}",
            }
            for method, cases in groups
        ]
    )


def timing(adult: pd.DataFrame) -> str:
    runs = adult.drop_duplicates(["case", "seed"])
    trials, training = runs["trial_seconds"], runs["training_seconds"]
    ratios = trials / training
    return (
        f"A trial on Adult: median {trials.median():.1f} s, beside {training.median():.2f} s for "
        f"one training. Ratio: median {ratios.median():.1f}, highest {ratios.max():.1f} (target 15)"
    )


def spread(values: pd.Series, digits: int = 3) -> str:
    return f"{values.mean():.{digits}f} ± {values.std():.{digits}f}"


def commonest(names: pd.Series) -> str:
    first = names.mode()[0]
    return f"{first}, {(names == first).sum()} of {len(names)}"


def markdown(rows: list[dict]) -> str:
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(row.values() for row in rows)]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
