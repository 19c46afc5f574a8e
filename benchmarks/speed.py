"""Every speed and memory target, for a quiet machine: `python -m benchmarks.speed [PART ...]`."""

import json
import sys

from benchmarks import bounded, gates, profiles, reports, tabular
from benchmarks.engines import engines
from benchmarks.scores import scores
from benchmarks.timing import Row
from benchmarks.trials import trials


def explanations():
    # In a process of its own, since it reports its peak memory.
    code = "from benchmarks.explanations import measure; import json; print(json.dumps(measure()))"
    found = json.loads(gates.run(".", "-c", code))
    yield Row("REF and VEF, over their forward passes", found["ratio"], at_most=2)
    yield Row("The same through a transform", found["raw_ratio"], at_most=2)
    yield Row("Peak memory, REF and VEF", found["peak_gb"], at_most=1, unit=" GB")


def writing():
    yield Row("Writing all reports for 50 gates", reports.seconds_added(), at_most=2, unit=" s")


PARTS = [
    explanations,
    *(profiles.paper, profiles.dense, profiles.cds, profiles.transform, profiles.convolution),
    *(profiles.stability, profiles.growth, gates.two_at_once, gates.metric_frame, scores),
    *(tabular.boosted, tabular.other_boosters, tabular.forest, tabular.linear),
    *(tabular.tenfold, tabular.seven_checks, bounded.bound, engines),
    *(trials, gates.twenty_gates, gates.unused, gates.memory, writing),
]


def main(names):
    parts = {part.__name__: part for part in PARTS}
    if not set(names) <= parts.keys():
        return f"The parts are: {', '.join(parts)}"
    print("| Work | Target | Measured | Largest difference | Times |\n" + "| --- " * 5 + "|")
    missed = 0
    for name in names or parts:
        for row in parts[name]():
            print(row, flush=True)
            missed += not row.met
    return f"Targets missed: {missed}" if missed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
