import numpy as np
import pytest
from hypothesis import given, settings

from latens.transport import emd, sinkhorn
from tests.reference import transport as naive
from tests.transport.test_exact import costs, seeded, whole_masses


@pytest.mark.parametrize(("reg", "forbids"), [(5, False), (0.05, False), (0.2, True)])
def test_it_equals_the_iteration_in_logarithms(simd_level, reg, forbids):
    rng = np.random.default_rng(0)
    a, b, cost = rng.dirichlet(np.full(9, 5)), rng.dirichlet(np.full(13, 5)), rng.random((9, 13))
    cost[2:4, 3:7] += np.inf if forbids else 0
    expected = naive.sinkhorn(a, b, cost, reg, 300)
    assert sinkhorn(a, b, cost, reg) == pytest.approx(expected, rel=1e-7)
    padded = np.pad(cost - 1e4, (0, 1))
    found = sinkhorn(np.r_[a, 0] * 3, np.r_[b, 0], padded, reg, mass="normalize")
    assert found + 1e4 == pytest.approx(expected, rel=1e-7)


@settings(max_examples=60)
@given(seeded)
def test_any_regularisation_is_within_its_entropy_of_the_optimum(rng):
    rows, columns = rng.integers(1, 40, 2)
    a, b, cost = (
        whole_masses(rng, rows, 120),
        whole_masses(rng, columns, 120),
        costs(rng, rows, columns),
    )
    reg, exact, slack = 10 ** rng.uniform(-14, 3), emd(a, b, cost), 1e-6 * np.abs(cost).max()
    assert -slack <= sinkhorn(a, b, cost, reg) - exact <= reg * np.log(min(rows, columns)) + slack


@pytest.mark.parametrize("reg", [1e-1, 1e-2, 1e-3, 1e-4, 1e-7])
@pytest.mark.parametrize("shapes", [[(30, 10), (70, 5)], [(50, 5), (50, 5)], [(20, 2), (60, 20)]])
def test_masses_with_thin_tails(shapes, reg):
    bins = np.arange(100)
    a, b = (np.exp(-(((bins - mean) / width) ** 2) / 2) for mean, width in shapes)
    a, b, cost = a / a.sum(), b / b.sum(), (bins[:, None] - bins) ** 2 / 99**2
    found = sinkhorn(a, b, cost, reg)
    assert found == pytest.approx(sinkhorn(b, a, cost, reg), abs=1e-7)
    assert -1e-7 <= found - emd(a, b, cost) <= reg * np.log(100)


def test_known_answers():
    cost = [[10, 11], [11, 10]]
    assert [sinkhorn(None, None, cost, reg) for reg in (0.01, 1e-300, 0)] == [10] * 3
    assert sinkhorn(None, None, cost, 1) == pytest.approx(10 + 1 / (1 + np.e))
    assert sinkhorn([1, 1e-17], [0.5, 0.5], [[1, 3], [np.inf, np.inf]], 0.1) == pytest.approx(2)
    assert sinkhorn([0.501, 0.499], None, [[0, 0.9], [0.9, 0]], 1e-3) == pytest.approx(0.0009)
    assert sinkhorn(None, None, [[1e18, 1], [2, 1e18]], 0.1) == pytest.approx(1.5)


def test_threads_change_no_bit():
    cost = np.random.default_rng(0).random((1100, 1000))
    assert sinkhorn(None, None, cost, 0.01, n_jobs=1) == sinkhorn(None, None, cost, 0.01, n_jobs=3)


def test_an_unfinished_plan_is_no_answer():
    with pytest.raises(ValueError, match="still misplaced"):
        sinkhorn([0.9, 0.1], [0.2, 0.8], [[0, 1], [1, 0]], 0.05, max_iter=2)


@pytest.mark.parametrize("reg", [1, 0.02])
def test_a_wide_problem_equals_its_transpose(reg):
    rng = np.random.default_rng(0)
    a, b, cost = rng.dirichlet([1] * 3), rng.dirichlet([1] * 400), rng.random((3, 400))
    assert sinkhorn(a, b, cost, reg) == pytest.approx(sinkhorn(b, a, cost.T, reg), rel=1e-7)
