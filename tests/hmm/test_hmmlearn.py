"""Agreement with hmmlearn, on every emission family."""

import inspect

import numpy as np
import pytest
from hmmlearn import hmm as hmmlearn
from numpy.testing import assert_allclose, assert_array_equal

from latens import hmm
from tests.hmm.models import FAMILIES, assert_same_parameters, random_model

LENGTHS = [130, 1, 47, 1200, 22]


def pair(family, **settings):
    ours, theirs = (random_model(family, library=one, **settings) for one in (hmm, hmmlearn))
    return ours, theirs, ours.sample(sum(LENGTHS), random_state=1).X


@pytest.mark.parametrize("family", FAMILIES)
def test_inference_gives_the_same_numbers(simd_level, family):
    ours, theirs, X = pair(family)
    for method in "score_samples", "decode":
        score, result = getattr(ours, method)(X, LENGTHS)
        their_score, their_result = getattr(theirs, method)(X, LENGTHS)
        assert_allclose(score, their_score, 1e-11)
        assert_allclose(result, their_result, 0, 1e-9)
    assert_array_equal(ours.decode(X, LENGTHS, "map").path, theirs.decode(X, LENGTHS, "map")[1])
    assert_allclose(ours.get_stationary_distribution(), theirs.get_stationary_distribution())


@pytest.mark.parametrize("family", FAMILIES)
def test_the_information_criteria_count_every_free_parameter(family):
    ours, theirs, X = pair(family)
    theirs.score(X)
    # hmmlearn counts the mixture weights of one state only.
    uncounted = 2 * family.startswith("mixture")
    assert_allclose(ours.aic(X, LENGTHS), theirs.aic(X, LENGTHS) + 2 * uncounted)
    assert_allclose(ours.bic(X, LENGTHS), theirs.bic(X, LENGTHS) + np.log(len(X)) * uncounted)


@pytest.mark.parametrize("n", [2, 4, 9])
def test_tied_paths_are_resolved_alike(n):
    for seed in range(20):
        ours, theirs, X = pair("categorical", n=n, seed=seed)
        assert_array_equal(ours.predict(X[:900]), theirs.predict(X[:900]))
    for model in ours, theirs:
        model.startprob_, model.transmat_ = np.full(n, 1 / n), np.full((n, n), 1 / n)
        model.emissionprob_ = np.full((n, 6), 1 / 6)
    assert_array_equal(ours.predict(X), theirs.predict(X))


PRIORS = {
    "categorical": {"emissionprob_prior": 1.7},
    "poisson": {"lambdas_prior": 3.0, "lambdas_weight": 2.0},
    "multinomial": {},
    "gaussian": {"means_prior": 0.5, "means_weight": 2.0, "covars_prior": 0.3, "covars_weight": 6},
    "mixture": {
        "weights_prior": 2.5,
        "means_prior": 0.5,
        "means_weight": 2.0,
        "covars_prior": 0.3,
        "covars_weight": 4.0,
    },
}


# hmmlearn's GaussianHMM goes wrong if it learns "c" without "m", so that is left out.
@pytest.mark.parametrize("letters", ["stmcwel", "sme", "tw"])
@pytest.mark.parametrize("family", FAMILIES)
def test_em_takes_the_same_steps(family, letters):
    priors = {"startprob_prior": 1.5, "transmat_prior": 2.0, **PRIORS[family.split()[0]]}
    ours, theirs, X = pair(family, n_iter=3, tol=-np.inf, **priors)
    ours.params = theirs.params = "".join(set(letters) & set(theirs.params))
    ours.fit(X, LENGTHS)
    theirs.fit(X, LENGTHS)
    if family == "gaussian spherical" and "c" in letters:
        # hmmlearn repeats each variance for every column, and then reports too many matrices.
        theirs.covars_ = theirs._covars_[:, 0]
    assert_same_parameters(ours, theirs, 1e-8)
    assert_allclose(ours.monitor_.history, theirs.monitor_.history, 1e-10)
    assert ours.monitor_.iter == theirs.monitor_.iter


@pytest.mark.parametrize("name", [name for name in hmm.__all__ if name.endswith("HMM")])
def test_constructors_take_the_same_arguments_in_the_same_order(name):
    ours, theirs = (inspect.signature(getattr(one, name)).parameters for one in (hmm, hmmlearn))
    assert [(p.name, p.kind) for p in ours.values()][: len(theirs)] == [
        (p.name, p.kind) for p in theirs.values()
    ]
