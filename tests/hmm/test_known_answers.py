"""Textbook examples, inputs that are easy to get wrong, and published fits."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from latens.hmm import GMMHMM, CategoricalHMM, GaussianHMM, PoissonHMM, likeliest
from tests.hmm.models import KINDS, even, model_of, parameters_of, random_model


def test_healthy_or_fever():
    model = model_of(
        CategoricalHMM,
        startprob_=[0.6, 0.4],
        transmat_=[[0.7, 0.3], [0.4, 0.6]],
        emissionprob_=[[0.5, 0.4, 0.1], [0.1, 0.3, 0.6]],
    )
    X = [[0], [1], [2]]
    assert_allclose(np.exp([model.score(X), model.decode(X).log_prob]), [0.03628, 0.01512])
    assert_array_equal(model.predict(X), [0, 0, 1])
    assert_allclose(model.predict_proba(X)[:, 0], [0.876516, 0.622933, 0.212128], atol=1e-6)


def dice(*sides):
    n = len(sides)
    faces = [(np.arange(8) < count) / count for count in sides]
    return model_of(
        CategoricalHMM,
        startprob_=np.full(n, 1 / n),
        transmat_=np.full((n, n), 1 / n),
        emissionprob_=faces,
    )


def test_three_dice():
    model, throws = dice(4, 6, 8), np.array([1, 6, 3]) - 1
    assert_allclose(np.exp(model.score(throws)), 0.00316947445)
    assert_array_equal(model.predict(throws), [0, 1, 0])
    assert_allclose(model.predict_proba(throws)[1], [0, 4 / 7, 3 / 7])


def test_which_set_of_dice_was_this():
    index, scores = likeliest([dice(4), dice(4, 6), dice(8)], [0, 5, 2])
    assert index == 1
    assert_allclose(scores, [-np.inf, np.log((5 / 24) ** 2 / 12), np.log(8.0**-3)])


def test_a_state_that_underflows_and_later_matters():
    emissions = [[0.9, 0.1], [0.1, 0.9]]
    model = model_of(
        CategoricalHMM, startprob_=[0.5, 0.5], transmat_=np.eye(2), emissionprob_=emissions
    )
    X = [0] * 400 + [1] * 800
    assert_allclose(model.score(X), -1006.015597, atol=1e-6)
    assert_allclose(model.predict_proba(X)[:, 1], 1)
    stream = model.stream()
    for symbol in X:
        stream.update(symbol)
    assert_allclose(stream.log_likelihood, -1006.015597, atol=1e-6)


@pytest.mark.parametrize(("middle", "expected"), [(50, -1109.314162), (np.nan, -3.202076)])
def test_an_outlier_and_a_missing_value(middle, expected):
    model = even(GaussianHMM, means_=[[0], [3]], covars_=[[1], [1]])
    assert_allclose(model.score([0, middle, 3]), expected, atol=1e-6)


def test_a_state_that_is_never_left_keeps_its_transitions():
    model = even(CategoricalHMM, emissionprob_=np.eye(2)).fit([0, 0, 0, 1])
    assert_allclose(model.transmat_, [[2 / 3, 1 / 3], [0.5, 0.5]])


def test_an_unused_state_is_reported_and_stays_finite():
    model = even(GaussianHMM, means_=[[0], [1000]], covars_=[[1], [1]])
    with pytest.warns(UserWarning, match=r"Unused states: \[1\]"):
        model.fit([-1, 0, 1, 0])
    assert model.unused_states_ == [1]
    assert all(np.isfinite(value).all() for value in parameters_of(model).values())
    assert_allclose(model.means_, [[0], [1000]], atol=1e-12)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("shift", "scale"), [(1e8, 1), (0, 1e-3), (0, 1e30)])
def test_the_units_of_the_data_change_nothing(kind, shift, scale):
    X = random_model(f"gaussian {kind}").sample(500, random_state=0).X
    plain, moved = (GaussianHMM(3, kind, random_state=0).fit(x) for x in (X, X * scale + shift))
    assert_array_equal(moved.predict(X * scale + shift), plain.predict(X))
    assert_allclose((moved.means_ - shift) / scale, plain.means_, atol=1e-5)
    assert_allclose(moved.covars_ / scale**2, plain.covars_, atol=1e-5)


@pytest.mark.parametrize("kind", ["full", "tied"])
@pytest.mark.parametrize("extra", ["duplicated", "constant"])
def test_a_column_that_adds_nothing_changes_no_state(kind, extra):
    X = random_model("gaussian full", d=2).sample(600, random_state=0).X
    wider = np.c_[X, X[:, 0] if extra == "duplicated" else np.full(len(X), 7.1)]
    plain, padded = (GaussianHMM(3, kind, random_state=0).fit(x).predict(x) for x in (X, wider))
    assert np.mean((plain[:, None] == plain) == (padded[:, None] == padded)) > 0.99


@pytest.mark.parametrize("cls", [GaussianHMM, GMMHMM])
def test_the_geyser_durations_get_a_floor_that_follows_their_scale(series, cls):
    minutes = pd.read_csv(series / "geyser.csv.gz")[["duration"]].to_numpy()
    fits = [cls(4, covars_prior=0, random_state=0).fit(minutes * unit) for unit in (1, 64)]
    assert fits[0].covars_.min() >= 0.99e-6 * minutes.var()
    assert_allclose(fits[1].covars_, fits[0].covars_ * 64**2, 1e-6)


@pytest.mark.parametrize("seed", range(10))
def test_the_objective_never_falls_on_stock_returns(series, seed):
    closes = pd.read_csv(series / "sp500_1950_2018.csv.gz")["Close"]
    returns = np.diff(np.log(closes))[-1000:]
    model = GaussianHMM(3, n_init=1, random_state=seed).fit(returns)
    assert model.converged_
    assert np.diff(model.history_).min() > -1e-9
    assert not GaussianHMM(3, n_iter=1, random_state=seed).fit(returns).converged_


@pytest.fixture(scope="module")
def earthquakes(series):
    return pd.read_csv(series / "earthquakes_1900_2006.csv.gz").iloc[:, -1]


@pytest.mark.parametrize(
    ("loss", "aic", "bic", "rates"),
    [
        (391.9189, 785.838, 788.511, [19.364]),
        (341.8787, 693.757, 707.122, [15.421, 26.018]),
        (328.5275, 679.055, 708.456, [13.134, 19.713, 29.710]),
    ],
)
def test_the_earthquake_fits_of_zucchini_and_macdonald(earthquakes, loss, aic, bic, rates):
    model = PoissonHMM(len(rates), random_state=0).fit(earthquakes)
    assert_allclose(-model.score(earthquakes), loss, atol=1e-4)
    assert_allclose([model.aic(earthquakes), model.bic(earthquakes)], [aic, bic], atol=1e-3)
    assert_allclose(np.sort(model.lambdas_[:, 0]), rates, atol=2e-3)


@pytest.mark.parametrize(("n", "loss", "seeds"), [(3, 328.5275, 20), (4, 326.4635, 5)])
def test_the_defaults_find_the_best_earthquake_fit(earthquakes, n, loss, seeds):
    fits = (PoissonHMM(n, random_state=seed).fit(earthquakes) for seed in range(seeds))
    assert all(-model.score(earthquakes) < loss + 1e-4 for model in fits)
