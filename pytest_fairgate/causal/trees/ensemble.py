"""Which way of adding up an ensemble's trees suits them."""

from collections.abc import Sequence

from pytest_fairgate.causal.margins.sums import Sum
from pytest_fairgate.causal.trees.deep import DeepTrees
from pytest_fairgate.causal.trees.shallow import ShallowTrees
from pytest_fairgate.causal.trees.tree import Tree

MOST_SHALLOW_NODES = 300  # in the average tree


def ensemble(trees: Sequence[Tree]) -> Sum:
    is_deep = sum(len(tree.left) for tree in trees) > MOST_SHALLOW_NODES * len(trees)
    is_plain = all(not tree.categories and tree.skips is None for tree in trees)
    return DeepTrees(trees) if is_deep and is_plain else ShallowTrees(trees)
