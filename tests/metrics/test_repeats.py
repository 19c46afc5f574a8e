import numpy as np
import pytest

from pytest_fairgate.metrics.repeats import changes, noisy_cds


def cds(chance, own, others, repeats=5):
    """For rows with these chances of a favourable answer."""

    def answers(rates):
        return (chance.random((len(rates), repeats)) < rates[:, None]).astype(int)

    return noisy_cds(changes(answers(own), [(np.arange(len(own)), answers(x)) for x in others]))


def test_by_hand():
    own = np.array([[1, 1, 0, 0], [0, 1, 2, 2], [1, 1, 1, 1]])
    batches = [([0, 1], [[1, 1, 1, 0], [2, 2, 2, 2]]), ([0], [[0, 0, 0, 0]])]
    found = changes(own, [tuple(map(np.array, batch)) for batch in batches])
    assert list(found.seen) == [0.5, 0.5, 0]
    assert found.within == pytest.approx([(4 / 6 + 3 / 6 + 0) / 3, (5 / 6 + 0) / 2, 0])
    assert found.overall == pytest.approx([5 * 7 / 66, 13 / 28, 0])


def test_a_model_that_repeats_itself_has_its_plain_cds_and_no_floor():
    own = np.arange(100) % 2 * 1.0
    other = np.where(np.arange(100) < 30, 1 - own, own)
    found = cds(np.random.default_rng(0), own, [own, other])
    assert (found.value, found.floor) == (0.3, 0)
    assert found.interval[0] < 0.3 < found.interval[1]


@pytest.mark.parametrize(("counterfactuals", "repeats"), [(1, 3), (3, 5)])
def test_an_unbiased_noisy_model_passes_at_least_95_times_in_100(counterfactuals, repeats):
    chance = np.random.default_rng(0)
    rates = chance.uniform(0.1, 0.9, 200)
    runs = [cds(chance, rates, [rates] * counterfactuals, repeats) for _ in range(100)]
    assert min(run.floor for run in runs) > 0.15
    assert sum(run.value <= 0.05 for run in runs) >= 95
    assert sum(run.interval[0] == 0 for run in runs) >= 95


def test_a_real_change_shows_through_the_noise():
    chance = np.random.default_rng(0)
    own = chance.choice([0.1, 0.9], 500)
    found = cds(chance, own, [np.where(np.arange(500) < 150, 1 - own, own)], repeats=10)
    assert found.value == pytest.approx(0.3 * 0.8, abs=0.05)


def test_weights():
    found = changes(np.array([[0, 0], [1, 1]]), [(np.arange(2), np.ones((2, 2), dtype=int))])
    assert noisy_cds(found, np.array([3.0, 1.0])).value == 0.75


@pytest.mark.parametrize(("own", "other"), [(0.45, 0.55), (0.35, 0.65), (0.9, 0.98)])
def test_the_interval_holds_a_change_that_is_small_beside_the_noise(own, other):
    chance = np.random.default_rng(0)
    runs = [cds(chance, np.full(600, own), [np.full(600, other)], 3) for _ in range(20)]
    assert all(run.interval[0] <= other - own <= run.interval[1] for run in runs)
