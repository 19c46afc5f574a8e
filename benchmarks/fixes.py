"""Whether a trial's winner holds, and what it costs: `python -m benchmarks.fixes FOLDER`.

Every figure is measured on rows that neither fitted, chose nor confirmed the winner.
"""

import argparse
from itertools import product
from pathlib import Path

import pandas as pd
import torch

from benchmarks import fix_cases as cases

SHARES_OF_GAP = (0.5, 0.2)
# The others use the attribute, draw lots, are not native, or are slow and do not aim at a limit.
QUICK = [
    *("reweighing", "drop-features", "constrained-training", "neuron-repair"),
    *("adversarial-debiasing", "prejudice-remover"),
]


def run(one, limit, methods, curves):
    trial = one.audit.trial(metric="spd", limit=limit, methods=methods)
    before = one.judged(one.audit.predict(one.fresh), one.fresh)
    record = {"limit": limit, "gap_before": before[0], "winner": trial.best}
    if trial.best is None:
        return record
    row, model = trial.table.loc[trial.best], trial.candidates[trial.best].model
    gap, accuracy = one.judged(model.predict(one.fresh), one.fresh)
    adds_use = row["needs_protected"] or row["cds"] > trial.before["cds"] + 0.01
    return record | {
        "gap": gap,
        "holds": gap <= limit,
        "ships": bool(row["native"] and not row["random"] and not adds_use),
        "lost": 100 * (before[1] - accuracy),
        **{
            f"over_{name}": 100 * (cases.accuracy_at(curve, gap) - accuracy)
            for name, curve in curves.items()
        },
    }


def summary(runs):
    def figures(some):
        won = some.dropna(subset="winner")
        means = (
            won[["holds", "ships", "lost", "over_yardstick", "over_oxonfair"]].astype(float).mean()
        )
        return pd.Series({"runs": len(some), "named": len(won) / len(some), **means})

    shares = runs[runs["share"].notna()]
    parts = {
        name: figures(some)
        for key in ("table", "model", "share")
        for name, some in shares.groupby(key)
    }
    parts |= (
        {"all": figures(shares), "Adult at 0.10": figures(runs[runs["share"].isna()])}
        if len(shares) < len(runs)
        else {"all": figures(shares)}
    )
    return pd.DataFrame(parts).T.round(2).to_string()


def main(arguments=None):
    parser = argparse.ArgumentParser(prog="python -m benchmarks.fixes", description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the published data files")
    parser.add_argument("--tables", nargs="+", choices=cases.ATTRIBUTES, default=cases.ATTRIBUTES)
    parser.add_argument("--models", nargs="+", choices=cases.MODELS, default=cases.MODELS)
    parser.add_argument("--seeds", nargs="+", type=int, default=range(5))
    parser.add_argument(
        "--quick", action="store_true", help="try only the six methods that usually win"
    )
    parser.add_argument("--csv", type=Path, help="also write every run here")
    options = parser.parse_args(arguments)
    torch.set_num_threads(1)
    records, methods = [], QUICK if options.quick else None
    for name in options.tables:
        rows = cases.table(name, options.folder)
        for kind, seed in product(options.models, options.seeds):
            one = cases.case(rows, cases.ATTRIBUTES[name], kind, seed)
            curves = {"yardstick": cases.yardstick(one), "oxonfair": cases.oxonfair(one)}
            limits = {share: share * one.audit.spd().value for share in SHARES_OF_GAP}
            for share, limit in (limits | ({None: 0.1} if name == "adult" else {})).items():
                about = {"table": name, "model": kind, "seed": seed, "share": share}
                records.append(about | run(one, limit, methods, curves))
                print(
                    {k: round(v, 3) if isinstance(v, float) else v for k, v in records[-1].items()},
                    flush=True,
                )
            if options.csv:
                pd.DataFrame(records).to_csv(options.csv, index=False)
    print(summary(pd.DataFrame(records)))


if __name__ == "__main__":
    main()
