"""Time REF and VEF on Adult beside the bare forward passes: `python -m benchmarks.explanations`.

Occlusion needs one pass over the rows as they are, and one for each feature.
"""

import resource
import time

import pandas as pd
import torch

from examples.adult import income
from pytest_fairgate import Audit
from pytest_fairgate.models.torch.threads import one_thread

TARGET_RATIO = 2
TARGET_PEAK_GB = 1


def least_seconds(jobs, repeats):
    """Each job's best time. They take turns, so that a busy spell slows them alike."""
    times = {name: [] for name in jobs}
    for _ in range(repeats):
        for name, job in jobs.items():
            start = time.perf_counter()
            job()
            times[name].append(time.perf_counter() - start)
    return {name: min(found) for name, found in times.items()}


def measure(repeats=7):
    """Seconds, their ratios and this process's peak memory. Each audit is timed from scratch.

    `ratio` is for a table of encoded numbers, against the network alone on a ready tensor.
    `raw_ratio` is for raw rows, against passes through the encoder and the network.
    """
    raw = income.people().drop(columns="income")
    network, encoder = income.trained_network(), income.encoder()
    names = [name.split("__")[1] for name in encoder.get_feature_names_out()]
    encoded = pd.DataFrame(encoder.transform(raw), columns=names)
    tensor = torch.tensor(encoded.to_numpy(), dtype=torch.float32).contiguous()
    passes = len(names) + 1

    def audit(rows, transform=None):
        fresh = Audit(network, rows, protected="sex", favorable=1, transform=transform)
        return fresh.ref("sex"), fresh.vef("sex")

    def bare(inputs):
        with torch.no_grad():
            for _ in range(passes):
                for batch in inputs().split(8192):  # faster than all rows at once
                    network(batch)

    jobs = {
        "audit": lambda: audit(encoded),
        "bare": lambda: bare(lambda: tensor),
        "raw_audit": lambda: audit(raw, encoder),
        "raw_bare": lambda: bare(lambda: torch.tensor(encoder.transform(raw), dtype=torch.float32)),
    }
    with one_thread():
        seconds = least_seconds(jobs, repeats)
    return {
        "rows": len(raw),
        "passes": passes,
        "seconds": seconds,
        "ratio": seconds["audit"] / seconds["bare"],
        "raw_ratio": seconds["raw_audit"] / seconds["raw_bare"],
        "peak_gb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20,
    }


def main():
    found = measure()
    print(f"REF and VEF on {found['rows']:,} rows, against {found['passes']} forward passes")
    for title, key in (("encoded rows", ""), ("raw rows and their encoder", "raw_")):
        ours, bare = (found["seconds"][key + job] for job in ("audit", "bare"))
        print(
            f"{title}: {ours:.3f} s against {bare:.3f} s: {found[key + 'ratio']:.2f}× "
            f"(target at most {TARGET_RATIO}×)"
        )
    print(f"peak {found['peak_gb']:.2f} GB (target under {TARGET_PEAK_GB} GB)")


if __name__ == "__main__":
    main()
