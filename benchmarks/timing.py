"""Measuring, and one row of the table of results."""

import statistics
import time
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    work: str
    measured: float
    at_least: float | None = None
    at_most: float | None = None
    unit: str = "×"
    detail: str = ""
    difference: float | None = None  # the largest, from the plain loop's answers

    @property
    def met(self):
        fast = self.measured >= self.at_least if self.at_least else self.measured <= self.at_most
        return fast and (self.difference or 0) <= 2e-4

    def __str__(self):
        target = f"≥ {self.at_least:g}" if self.at_least else f"≤ {self.at_most:g}"
        difference = "" if self.difference is None else f"{self.difference:.0e}"
        measured = f"{self.measured:.3g}{self.unit}{'' if self.met else ' (missed)'}"
        return f"| {self.work} | {target}{self.unit} | {measured} | {difference} | {self.detail} |"


def seconds(job):
    """How long `job` took, and its result."""
    start = time.perf_counter()
    result = job()
    return time.perf_counter() - start, result


def median_seconds(job, repeats=3):
    return statistics.median(seconds(job)[0] for _ in range(repeats))


def median_and_result(job, repeats=3):
    times, results = zip(*(seconds(job) for _ in range(repeats)), strict=True)
    return statistics.median(times), results[0]


def medians_in_turn(jobs, repeats):
    """Taking turns, the jobs share any drift in the machine's speed."""
    rounds = [[seconds(job)[0] for job in jobs] for _ in range(repeats)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]
