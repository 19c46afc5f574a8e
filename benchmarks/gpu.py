"""The profile on a CUDA device, beside the CPU and a plain loop: `python -m benchmarks.gpu`."""

import copy
from functools import partial

from torch import nn

from benchmarks import cases
from benchmarks.plain_loop import largest_difference, plain_profile
from benchmarks.profiles import profile
from benchmarks.timing import median_and_result
from examples.adult import income


def main():
    rows = cases.adult()[0]
    print("| Network | On the GPU | On the CPU | Plain loop on the GPU | Largest difference |")
    for hidden in (income.HIDDEN, (256, 128, 64)):
        on_cpu = cases.trained(partial(income.dense_network, hidden=hidden))
        on_gpu = copy.deepcopy(on_cpu).cuda()
        gpu, found = median_and_result(partial(profile, on_gpu, rows))
        cpu, _ = median_and_result(partial(profile, on_cpu, rows))
        activations = [part for part in on_gpu if isinstance(part, nn.ReLU)]
        loop, plain = median_and_result(partial(plain_profile, on_gpu, rows, "sex", activations))
        difference = largest_difference(found, plain)
        print(
            f"| {hidden} | {gpu:.2f} s | {cpu:.2f} s | {loop:.2f} s | {difference:.0e} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
