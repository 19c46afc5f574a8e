"""The causal profile beside the plain loop, and what stability and more rows add to it."""

from functools import partial
from unittest import mock

from torch import nn

from benchmarks import cases
from benchmarks.plain_loop import largest_difference, plain_profile
from benchmarks.timing import Row, median_and_result, median_seconds
from pytest_fairgate import Audit
from pytest_fairgate.causal import block_counts


def profile(model, rows, protected="sex", metric="spd", transform=None):
    """From a new audit, so that nothing is cached."""
    audit = Audit(model, rows, protected=protected, favorable=1, transform=transform)
    return audit.profile(metric=metric)


def versus_plain_loop(work, target, model, rows, protected="sex", metric="spd", transform=None):
    ours = partial(profile, model, rows, protected, metric, transform)
    kinds = nn.ReLU | nn.LeakyReLU | nn.Tanh
    activations = [part for part in model.modules() if isinstance(part, kinds)]
    encode = getattr(transform, "transform", transform)
    theirs, plain = median_and_result(
        lambda: plain_profile(model, rows, protected, activations, metric=metric, encode=encode)
    )
    taken = median_seconds(ours)
    detail = f"{taken:.2f} s, plain loop {theirs:.1f} s"
    return Row(
        work,
        theirs / taken,
        at_least=target,
        detail=detail,
        difference=largest_difference(ours(), plain),
    )


def paper():
    yield versus_plain_loop(
        "Profile, the paper's network on Adult", 20, cases.paper_network(), cases.adult()[0]
    )


def dense():
    for name, build in cases.DENSE.items():
        target = 5 if name == "tanh" else 12
        yield versus_plain_loop(f"Profile, {name}", target, cases.trained(build), cases.adult()[0])


def cds():
    yield versus_plain_loop(
        "CDS profile", 10, cases.paper_network(), cases.adult()[0], metric="cds"
    )


def transform():
    rows, encoder, model = cases.one_hot()
    yield versus_plain_loop(
        "Profile through one-hot and scaling", 10, model, rows, transform=encoder
    )


def convolution():
    rows, to_images, model = cases.convolutional()
    yield versus_plain_loop("Profile, convolutional", 2, model, rows, "group", transform=to_images)


def stability():
    run = partial(profile, cases.paper_network(), cases.adult()[0])
    taken = median_seconds(run, 7)
    with mock.patch.multiple(block_counts, RESAMPLES=1, MAX_BLOCKS=1):
        bare = median_seconds(run, 7)
    yield Row(
        "Profile with stability, over without",
        taken / bare,
        at_most=1.25,
        detail=f"{taken:.2f} s, {bare:.2f} s",
    )


def growth():
    small, large = (
        median_seconds(partial(profile, cases.paper_network(), cases.many_adults(count)))
        for count in (30_000, 300_000)
    )
    yield Row(
        "Profile, ten times the rows",
        large / small,
        at_most=12,
        detail=f"{large:.2f} s, {small:.2f} s",
    )
