import copy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score

from latens.hmm import CategoricalHMM, GaussianHMM, PoissonHMM, forward_backward
from tests.hmm.models import (
    FAMILIES,
    KINDS,
    assert_same_parameters,
    model_of,
    parameters_of,
    random_model,
)


def unfitted(model, **settings):
    return clone(model).set_params(init_params=model.params, **{"random_state": 0, **settings})


def with_gaps(X, share, seed=0):
    return np.where(np.random.default_rng(seed).random(X.shape) < share, np.nan, X)


@pytest.mark.filterwarnings("ignore:Unused states")
@given(
    st.sampled_from(FAMILIES),
    st.integers(1, 4),
    st.integers(1, 60),
    st.sampled_from([0, 0.3]),
    st.integers(0, 999),
)
def test_em_never_lowers_its_objective(family, n, n_steps, missing, seed):
    source = random_model(family, n, seed)
    X = with_gaps(source.sample(n_steps, seed).X, missing, seed)
    prior = 1 + seed % 2
    model = unfitted(source, n_init=1, n_iter=25, tol=0, transmat_prior=prior, random_state=seed)
    history = model.fit(X).history_
    assert len(history) == 25
    assert np.diff(history).min() >= -1e-8 * (1 + abs(history).max())
    assert_allclose(model.transmat_.sum(axis=1), 1)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_defaults_recover_the_model(family):
    source = random_model(family, seed=3)
    if family.startswith("mixture"):
        # Components that overlap have many optima, and the restarts do not always find the best.
        source.means_ *= 3
    X = source.sample(1000, random_state=0).X
    model = unfitted(source).fit(X)
    assert model.converged_
    assert model.score(X) > source.score(X)


@pytest.mark.parametrize("family", ["categorical", "gaussian full", "mixture diag"])
def test_a_seed_gives_the_same_bits_on_any_number_of_threads(family):
    source = random_model(family)
    X = source.sample(140_000, random_state=0).X
    assert_same_parameters(*(unfitted(source, n_iter=3, n_init=2, n_jobs=n).fit(X) for n in (1, 3)))


def test_states_that_differ_only_in_spread_are_found():
    source = model_of(
        GaussianHMM,
        startprob_=[1, 0],
        transmat_=[[0.99, 0.01], [0.01, 0.99]],
        means_=[[0], [0]],
        covars_=[[1], [9]],
    )
    X, states = source.sample(3000, random_state=0)
    assert adjusted_rand_score(states, unfitted(source).fit(X).predict(X)) > 0.8


def test_a_tight_state_far_from_the_others_keeps_its_variance():
    random = np.random.default_rng(0)
    X = np.r_[random.normal(0, 0.1, 500), random.normal(1e4, 1, 500)]
    assert_allclose(np.sort(GaussianHMM(2, random_state=0).fit(X).covars_.ravel()), [0.01, 1], 0.15)


def test_restarts_leave_alone_what_is_not_to_be_drawn():
    source = random_model("gaussian diag")
    X = source.sample(300, random_state=0).X
    model = copy.deepcopy(source).set_params(init_params="st", params="st", n_init=5).fit(X)
    assert_array_equal(model.means_, source.means_)
    assert_array_equal(model.covars_, source.covars_)
    assert_same_parameters(*(copy.deepcopy(source).set_params(n_init=n).fit(X) for n in (1, 5)))


def test_covariances_can_be_learned_around_fixed_means():
    X = np.random.default_rng(0).normal(3, 1, (200, 1))
    settings = {"params": "c", "covars_prior": 0}
    model = model_of(
        GaussianHMM, startprob_=[1], transmat_=[[1]], means_=[[1]], covars_=[[1]], **settings
    )
    assert_allclose(model.fit(X).covars_.item(), np.mean((X - 1) ** 2))


@pytest.mark.parametrize("prior", [1, 2])
def test_a_left_to_right_chain_keeps_its_zeros(prior):
    n, random = 12, np.random.default_rng(0)
    paths = [np.repeat(np.arange(n), random.integers(2, 9, n)) for _ in range(30)]
    levels = random.permutation(n) * 3.0
    X = [random.normal(levels[path])[:, None] for path in paths]
    model = GaussianHMM(n, transmat_prior=prior, init_params="mc", random_state=0)
    model.startprob_, model.transmat_ = np.eye(n)[0], (np.eye(n) + np.eye(n, k=1)) / 2
    model.transmat_[-1, -1] = 1
    is_zero = model.transmat_ == 0
    assert_array_equal(model.fit(X).transmat_ == 0, is_zero)
    assert_allclose(model.means_[:, 0], levels, atol=0.4)


@pytest.mark.parametrize("seed", range(3))
def test_stages_of_very_unequal_length_are_found(seed):
    path = np.repeat(range(4), [500, 500, 500, 3500])
    X = np.random.default_rng(seed).normal(np.array([0, 10, 5, 15])[path])
    model = GaussianHMM(4, init_params="mc", random_state=seed)
    model.startprob_, model.transmat_ = np.eye(4)[0], (np.eye(4) + np.eye(4, k=1)) / 2
    model.transmat_[-1, -1] = 1
    assert np.mean(model.fit(X).predict(X) == path) > 0.99


@pytest.mark.parametrize("seed", range(3))
def test_starts_are_numbered_to_suit_a_ring(seed):
    ring = 0.9 * np.eye(8) + 0.1 * np.roll(np.eye(8), 1, axis=1)
    means = 3.0 * np.random.default_rng(seed).permutation(8)[:, None]
    source = model_of(
        GaussianHMM,
        startprob_=np.full(8, 1 / 8),
        transmat_=ring,
        means_=means,
        covars_=np.ones((8, 1)),
    )
    X = source.sample(3000, seed).X
    model = copy.deepcopy(source).set_params(init_params="smc", random_state=seed)
    assert model.fit(X).score(X) > source.score(X)


@pytest.mark.parametrize("seed", range(3))
def test_one_known_step_a_state_fixes_the_numbering_of_long_data(seed):
    path = np.arange(30_000) // 500 % 4
    X = np.random.default_rng(seed).normal(np.array([10, 0, 15, 5])[path])
    known = np.where(np.isin(np.arange(len(X)), [300, 800, 1300, 1800]), path, -1)
    assert np.mean(GaussianHMM(4, random_state=seed).fit(X, states=known).predict(X) == path) > 0.99


@pytest.mark.parametrize("n_init", [1, "auto"])
def test_states_with_the_same_given_mean_part_by_their_spread(n_init):
    X = np.random.default_rng(0).normal(0, np.repeat([1, 5], 200))
    model = GaussianHMM(2, init_params="stc", params="stc", n_init=n_init, random_state=0)
    model.means_ = np.zeros((2, 1))
    assert_allclose(np.sort(model.fit(X).covars_.ravel()), [1, 25], 0.2)


@pytest.mark.parametrize("sentinel", [2**31 - 1, 1e20])
def test_a_wild_value_leaves_the_other_states_alone(sentinel):
    X = np.random.default_rng(0).normal(5.0 * (np.arange(1000) // 100 % 2))
    X[500] = sentinel
    model = GaussianHMM(3, random_state=0).fit(X)
    assert_allclose(model.covars_[np.argsort(model.means_[:, 0])[:2]].ravel(), 1, 0.2)


def test_a_floor_above_the_variance_of_the_data_is_reported():
    with pytest.warns(UserWarning, match="min_covar=0.001 is above"):
        GaussianHMM(min_covar=1e-3).fit([0.01, -0.01, 0.02])


def test_known_states_are_counted():
    model = CategoricalHMM(2).fit(list("abbaab"), [4, 2], states=[0, 1, 1, 0, 0, 0])
    assert_allclose(model.startprob_, [1, 0])
    assert_allclose(model.transmat_, [[0.5, 0.5], [0.5, 0.5]])
    assert_allclose(model.emissionprob_, [[0.75, 0.25], [0, 1]])


@pytest.mark.parametrize("family", ["categorical", "poisson", "gaussian full"])
def test_a_few_known_states_fix_the_numbering(family):
    source = random_model(family, seed=3)
    X, states = source.sample(4000, random_state=0)
    model = unfitted(source).fit(X, states=np.where(np.arange(len(X)) % 25, -1, states))
    assert np.mean(model.predict(X) == source.predict(X)) > 0.85


@pytest.mark.parametrize("kind", KINDS)
def test_missing_columns_are_summed_out(simd_level, kind):
    model = random_model(f"gaussian {kind}")
    X = with_gaps(model.sample(40, random_state=0).X, 0.4)

    def log_density(x, mean, covariance):
        seen = ~np.isnan(x)
        marginal = mean[seen], covariance[seen][:, seen]
        return stats.multivariate_normal.logpdf(x[seen], *marginal) if seen.any() else 0

    logs = [
        [log_density(x, *state) for state in zip(model.means_, model.covars_, strict=True)]
        for x in X
    ]
    assert_allclose(
        model.score(X), forward_backward(model.startprob_, model.transmat_, logs).log_prob
    )


def test_missing_counts_are_summed_out():
    model = model_of(PoissonHMM, startprob_=[1], transmat_=[[1]], lambdas_=[[2, 500]])
    X = [[1, np.nan], [np.nan, 480], [3, 530]]
    assert_allclose(model.score(X), stats.poisson.logpmf([1, 3, 480, 530], [2, 2, 500, 500]).sum())
    assert_allclose(model.fit(X).lambdas_, [[2, 505]])


@pytest.mark.parametrize("family", ["categorical", "multinomial", "gaussian diag", "gaussian full"])
def test_a_fit_with_missing_values_stays_near_the_truth(family):
    source = random_model(family, 2)
    X = with_gaps(source.sample(20_000, random_state=0).X, 0.15)
    assert_same_parameters(
        copy.deepcopy(source).set_params(params="tmce", n_iter=40).fit(X), source, 0.08
    )


def test_a_failed_fit_leaves_the_model_as_it_was():
    model = CategoricalHMM(2, random_state=0).fit(list("abcabc"))
    before = parameters_of(model)
    with pytest.raises(ValueError, match="lengths"):
        model.fit(list("xyz"), [1, 1])
    assert list(model.symbols_) == ["a", "b", "c"]
    np.testing.assert_equal(parameters_of(model), before)


def test_a_second_fit_forgets_the_first_alphabet():
    model = CategoricalHMM(1).fit(list("ab")).fit([0, 1, 4])
    assert model.n_features == 5
    assert not hasattr(model, "symbols_")
    assert clone(model).n_features is None


def test_the_monitor_describes_the_last_fit():
    model = PoissonHMM(2, n_iter=500, tol=0.01, random_state=0)
    assert (model.monitor_.converged, model.monitor_.history) == (False, [])
    model.fit([0, 1, 0, 9, 8, 11, 1, 0])
    assert model.monitor_.converged
    assert model.monitor_.iter == model.n_iter_ == len(model.history_)
    assert_array_equal(model.monitor_.history[1:], model.history_[:-1])
