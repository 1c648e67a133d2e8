"""The forms that data and parameters may take, and what is said when they are wrong."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import NotFittedError

import latens
from latens.hmm import CategoricalHMM, GaussianHMM, MultinomialHMM, forward_backward, likeliest
from tests.hmm.models import FAMILIES, KINDS, assert_same_parameters, even, random_model

COUNTS = np.random.default_rng(0).poisson(4, (90, 3))
FORMS = {
    **{
        dtype: lambda X, dtype=dtype: X.astype(dtype)
        for dtype in ("u1", "i2", "u8", "f2", "f4", ">f8", "O")
    },
    "list": np.ndarray.tolist,
    "columns first": np.asfortranarray,
    "reversed": lambda X: X[::-1].copy()[::-1],
    "unaligned": lambda X: np.frombuffer(b"." + X.tobytes(), X.dtype, offset=1).reshape(X.shape),
    "sparse": sparse.csr_matrix,
    "pandas": pd.DataFrame,
    "nullable": lambda X: pd.DataFrame(X, dtype="Int64"),
    "polars": lambda X: pl.DataFrame(X, orient="row"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_matrix_gives_the_same_bits(form):
    model = random_model("poisson")
    assert model.score(FORMS[form](COUNTS)) == model.score(COUNTS)


def test_every_way_to_mark_a_missing_value_is_the_same():
    model = random_model("gaussian diag", d=1)
    forms = (
        [1, None, 2],
        np.ma.masked_equal([1, 9, 2], 9),
        pd.Series([1, pd.NA, 2]),
        pl.Series([1, None, 2]),
    )
    assert {model.score(X) for X in forms} == {model.score([1, np.nan, 2])}


def test_a_list_is_several_sequences_only_if_each_is_a_matrix():
    model = random_model("categorical")
    assert len(model.score_sequences([[0], [1], [2]])) == 1
    assert_array_equal(
        model.score_sequences([[[0], [1]], np.array([[2]])], states=[[-1, 1], [0]]),
        model.score_sequences([0, 1, 2], [2, 1], states=[-1, 1, 0]),
    )
    assert model.score(np.zeros((4, 5, 1))) == model.score(np.zeros(20), [5] * 4)


def test_symbols_may_be_strings():
    model = CategoricalHMM(2, random_state=0).fit("GATTACA" * 5)
    assert list(model.symbols_) == list("ACGT")
    forms = "TAG", list("TAG"), np.array(list("TAG")), pd.Series(list("TAG"), dtype="category")
    assert {model.score(X) for X in forms} == {model.score([3, 0, 2])}
    assert model.score(["T", None, np.nan]) == model.score([3, np.nan, np.nan])
    assert set(model.sample(50).X[:, 0]) == set("ACGT")
    words = CategoricalHMM(1).fit(["rain", "sun", "rain"])
    assert_allclose(words.stream().update("sun").log_predictive, [np.log(1 / 3)])


def test_a_large_alphabet_gives_the_same_for_short_and_long_data():
    model = even(CategoricalHMM, emissionprob_=np.random.default_rng(0).dirichlet([1] * 300, 2))
    X = model.sample(400, random_state=0).X
    assert model.score(X[:10]) == model.score_sequences(X, [10, 390])[0]


def test_edits_in_place_take_effect():
    model, X = random_model("gaussian diag"), np.ones((4, 3))
    scores = [model.score(X)]
    for name, value in ("transmat_", [0.2, 0.3, 0.5]), ("means_", 1), ("covars_", 2 * np.eye(3)):
        getattr(model, name)[0] = value
        scores.append(model.score(X))
    assert len(set(scores)) == 4


@pytest.mark.parametrize("kind", KINDS)
def test_assigning_the_covariances_to_themselves_changes_nothing(kind):
    model, X = random_model(f"gaussian {kind}"), np.ones((4, 3))
    before = model.score(X)
    model.covars_ = model.covars_
    assert model.covars_.shape == (3, 3, 3)
    assert model.score(X) == before


@pytest.mark.parametrize("family", FAMILIES)
def test_a_stream_is_the_filter_in_parts(family):
    model = random_model(family)
    X, stream = model.sample(60, random_state=0).X, model.stream()
    parts = [stream.update(part) for part in (X[0], X[1:40], X[40], X[41:])]
    for found, expected in zip(zip(*parts, strict=True), model.filter(X), strict=True):
        assert_allclose(np.concatenate(found), expected, 1e-10, 1e-15)
    assert_allclose(stream.log_likelihood, model.score(X))
    assert_array_equal(pickle.loads(pickle.dumps(stream)).forecast(1)[0], stream.forecast(1)[0])
    assert_allclose(stream.forecast(3).state_probabilities, model.forecast(X, 3)[0])


@pytest.mark.parametrize("family", FAMILIES)
def test_a_forecast_starts_from_the_filter_and_ends_at_the_long_run_mean(family):
    model = random_model(family)
    X = model.sample(40_000, random_state=0).X
    states, expected = model.forecast(X[:20], 200)
    assert_allclose(states[0], model.filter(X[:20]).posteriors[-1] @ model.transmat_)
    assert_allclose(states[-1], model.get_stationary_distribution())
    observed = np.eye(6)[X[:, 0]] if family == "categorical" else X
    assert_allclose(expected[-1], observed.mean(axis=0), 0.03, 0.06)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_model_survives_a_file_and_a_pickle(tmp_path, family):
    model = random_model(family, n_iter=2)
    X = model.sample(200, random_state=0).X
    for _ in "assigned", "fitted":
        model.save(tmp_path / "model")
        for copy in latens.load(tmp_path / "model"), pickle.loads(pickle.dumps(model)):
            assert_same_parameters(copy, model)
            assert (copy.get_params(), copy.monitor_) == (model.get_params(), model.monitor_)
        model.fit(X)


@pytest.mark.parametrize("symbols", [["b", "a"], np.array(["b", "a"]), "ba"])
def test_symbols_survive_a_file(tmp_path, symbols):
    model = even(CategoricalHMM, emissionprob_=[[0.9, 0.1], [0.6, 0.4]])
    model.symbols_ = symbols
    model.save(tmp_path / "model")
    assert latens.load(tmp_path / "model").score("abb") == model.score([1, 0, 0])


@pytest.mark.parametrize("dtype", ["u1", "f4"])
def test_scoring_does_not_copy_the_data(dtype):
    model, X = random_model("categorical"), np.zeros(1_000_000, dtype)
    tracemalloc.start()
    model.score(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100_000


def test_impossible_data_scores_minus_infinity_and_decoding_names_the_step():
    model = even(CategoricalHMM, emissionprob_=[[1, 0], [1, 0]])
    X = np.zeros(30_000, int)
    X[20_007] = 1
    assert model.score(X) == -np.inf
    assert_array_equal(model.score_sequences(X, [20_000, 10_000]), [0, -np.inf])
    for method in model.decode, model.predict_proba, model.filter, model.fit:
        with pytest.raises(ValueError, match="step 7 of sequence 1"):
            method(X, [20_000, 10_000])
    for method in model.n_best, model.sample_paths, model.forecast:
        with pytest.raises(ValueError, match="step 20007"):
            method(X, 2)
    with pytest.raises(ValueError, match="every model"):
        likeliest([model], X)


@pytest.mark.parametrize(
    ("family", "X", "message"),
    [
        ("categorical", [0, 6], "has 6 at step 1"),
        ("categorical", [0, -1], "has -1 at step 1"),
        ("categorical", [0.5], "has 0.5 at step 0"),
        ("categorical", [[0, 1], [1, 0]], "MultinomialHMM"),
        ("categorical", ["a"], "symbols_"),
        ("categorical", [], "empty"),
        ("categorical", [[0, 1], [1]], "two-dimensional"),
        ("poisson", [[1, 2, -3]], "-3 at step 0, column 2"),
        ("poisson", [[1, 2.5, 3]], "2.5 at step 0, column 1"),
        ("poisson", [[1, np.inf, 3]], "inf at step 0"),
        ("multinomial", [[1, 2, 3, 4]], "adds up to 10"),
        ("gaussian full", [[0, np.inf, 0]], "inf at step 0, column 1"),
        ("mixture diag", [[0, 1e300, 0]], "1e\\+300 at step 0"),
        ("gaussian diag", [[0, 1]], "X has 2 columns"),
        ("gaussian diag", [["0", "1", "2"]], "'0' at row 0"),
        ("gaussian diag", np.ones((2, 3), complex), "Give numbers"),
    ],
)
def test_bad_data_is_named(family, X, message):
    model = random_model(family)
    for method in model.score, model.predict, model.fit:
        with pytest.raises((TypeError, ValueError), match=message):
            method(X)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"lengths": [1, 1]}, "add up to 2"),
        ({"lengths": [3, 0]}, r"lengths\[1\] is 0"),
        ({"lengths": [4, -1]}, r"lengths\[0\] is 4"),
        ({"lengths": [1.5, 1.5]}, "whole numbers"),
        ({"states": [0, 1]}, "states has 2 values"),
        ({"states": [0, 3, 0]}, "states has 3 at step 1"),
        ({"states": [0, -2, 0]}, "states has -2 at step 1"),
    ],
)
def test_bad_lengths_and_states_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        random_model("categorical").score([0, 1, 2], **arguments)


@pytest.mark.parametrize(
    ("family", "name", "value", "message"),
    [
        ("poisson", "startprob_", [0.5, 0.5], r"startprob_ has shape \(2,\)"),
        ("poisson", "startprob_", [0.5, 0.5, 0.5], "startprob sums to 1.5"),
        ("poisson", "transmat_", [[1, 0, 0], [2, -1, 0], [1, 0, 0]], "Row 1 of transmat holds -1"),
        ("poisson", "transmat_", np.full((3, 3), np.nan), "holds NaN"),
        ("poisson", "lambdas_", -np.ones((3, 3)), "not negative"),
        ("gaussian diag", "covars_", np.zeros((3, 3)), "positive"),
        ("gaussian diag", "covars_", np.ones((3, 3, 3)), "covariance_type='full'"),
        ("gaussian full", "covars_", np.ones((3, 3, 3)), "positive definite"),
        ("gaussian tied", "covars_", np.triu(np.ones((3, 3))), "symmetric"),
        ("gaussian full", "covariance_type", "round", "must be one of"),
        ("mixture full", "weights_", np.ones((3, 2)), "Row 0 of weights sums to 2"),
    ],
)
def test_bad_parameters_are_named(family, name, value, message):
    model = random_model(family)
    setattr(model, name, value)
    for call in lambda: model.score(COUNTS), model.sample, lambda: model.fit(COUNTS):
        with pytest.raises(ValueError, match=message):
            call()


def test_other_mistakes_are_named():
    with pytest.raises(NotFittedError, match="means_"):
        GaussianHMM().score([1.0])
    with pytest.raises(ValueError, match="'z' at row 1"):
        CategoricalHMM().fit("ab").score("az")
    with pytest.raises(ValueError, match="has 1000000000000 at step 1"):
        CategoricalHMM().fit([0, 10**12])
    with pytest.raises(ValueError, match="CategoricalHMM"):
        MultinomialHMM().fit([0, 1, 2])
    with pytest.raises(ValueError, match="nan at step 1, column 0"):
        forward_backward([0.5, 0.5], np.eye(2), [[0, 0], [np.nan, 0]])
    with pytest.raises(ValueError, match="over the limit"):
        random_model("poisson").n_best(COUNTS, 10**9)
    frame = pd.DataFrame(COUNTS, columns=list("abc"))
    with pytest.raises(ValueError, match="in that order"):
        GaussianHMM().fit(frame).score(frame[list("cba")])
