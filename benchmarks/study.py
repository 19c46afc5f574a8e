"""Repeat Zhang and Sun's study: `python -m benchmarks.study FOLDER`.

Methods are fitted and ranked on one part of the rows, the trial confirms its winner on a second,
and every figure printed is measured on a third. Times are of the processor, on one thread.
"""

import argparse
import resource
from collections.abc import Iterator
from pathlib import Path
from time import process_time

import pandas as pd
import torch

from benchmarks.study_cases import READERS, Trained, trained
from benchmarks.study_summary import PAPER, SPLIT_CASE, UNTOUCHED, summary
from pytest_fairgate.mitigation.aiming.point import is_near_constant


def run_case(network: Trained, attributes: list[str]) -> Iterator[dict]:
    """A record for the untouched network, and one for each method that worked."""
    started = process_time()
    trial = network.audit.trial(*attributes, allow=["protected", "random"])  # as the paper does
    seconds = process_time() - started
    learnt = network.audit_of(network.audit.model, network.audit.train)
    common = {
        "winner": trial.best or UNTOUCHED,
        "rule_gap": learnt.profile(*attributes).category,
        "rule_cds": learnt.profile(*attributes, metric="cds").category,
        "trial_seconds": seconds,
        "training_seconds": network.seconds,
    }
    rate_before = None
    for method, candidate in {UNTOUCHED: network.audit, **trial.candidates}.items():
        scored = network.audit_of(candidate.model, network.scoring_rows)
        gap = scored.gds(*attributes)
        rate_before = rate_before or gap.favorable_rate
        yield common | {
            "method": method,
            "category": trial.table["category"].get(method),
            "gap": gap.figure,
            "cds": scored.cds(*attributes).figure,
            "accuracy": scored.accuracy().figure,
            "near_constant": is_near_constant(gap.favorable_rate, rate_before),
        }


def main(arguments=None):
    parser = argparse.ArgumentParser(prog="python -m benchmarks.study", description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the published data files")
    parser.add_argument("--cases", nargs="+", choices=list(PAPER), default=list(PAPER))
    parser.add_argument("--seeds", type=int, default=5, help="how many, from 0 (default 5)")
    parser.add_argument("--splits", type=int, default=10, help=f"of {SPLIT_CASE} (default 10)")
    parser.add_argument("--csv", type=Path, help="also write every measurement here")
    options = parser.parse_args(arguments)
    torch.set_num_threads(1)
    names = dict.fromkeys(case.split(":")[0] for case in options.cases)
    try:
        tables = {name: READERS[name](options.folder) for name in names}
    except FileNotFoundError as error:
        parser.error(f"{error.filename} is missing. docs/results.md says where to get it.")
    records = []
    for name, data in tables.items():
        runs = {case: options.seeds for case in options.cases if case.startswith(name)}
        if SPLIT_CASE in runs:
            runs[SPLIT_CASE] = max(options.seeds, options.splits)
        for seed in range(max(runs.values())):
            network = trained(data, seed)
            for case in (case for case, seeds in runs.items() if seed < seeds):
                found = list(run_case(network, case.split(":")[1].split("+")))
                records += [{"case": case, "seed": seed, **record} for record in found]
                won = next(one for one in found if one["method"] == one["winner"])
                print(
                    f"{case}, seed {seed}: {won['method']} takes the gap from "
                    f"{found[0]['gap']:.3f} to {won['gap']:.3f} ({won['trial_seconds']:.1f} s)",
                    flush=True,
                )
                if options.csv:
                    pd.DataFrame(records).to_csv(options.csv, index=False)
    print(summary(pd.DataFrame(records), options.seeds))
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f} GB")


if __name__ == "__main__":
    main()
