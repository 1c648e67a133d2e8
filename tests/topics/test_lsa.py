import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from latens.topics import LSA, _svd
from latens.topics._lanczos import lanczos_svd
from tests.examples import TEXTBOOK, count_matrices, planted, seeds

signed_matrices = count_matrices(counts=(0, 0, 0, 1, -1, 2, -7, 0.25))


def assert_is_svd(model, matrix, accuracy):
    matrix = matrix.toarray() if sparse.issparse(matrix) else matrix
    exact = np.linalg.svd(matrix, compute_uv=False)[: model.n_components]
    values, components = model.singular_values_[: len(exact)], model.components_[: len(exact)]
    assert_allclose(values, exact, rtol=accuracy, atol=1e-7 * exact[0])
    assert_allclose(components @ components.T, np.eye(len(exact)), atol=max(10 * accuracy, 1e-7))
    assert_allclose(
        np.linalg.norm(matrix @ components.T, axis=0), exact, rtol=accuracy, atol=1e-7 * exact[0]
    )
    assert (components.max(axis=1) >= -components.min(axis=1) * (1 - 1e-5)).all()


def with_spectrum(values, shape=(700, 500)):
    rng = np.random.default_rng(0)
    left, right = (np.linalg.qr(rng.normal(size=(side, len(values))))[0] for side in shape)
    return left * values @ right.T


def test_the_textbook_values():
    assert_allclose(
        LSA(4).fit(TEXTBOOK).singular_values_, [3.90942, 2.60912, 1.99683, 1.68702], atol=5e-6
    )


@given(signed_matrices, st.integers(1, 14))
def test_it_is_numpys_svd(matrix, rank):
    model = LSA(rank).fit(matrix)
    assert_is_svd(model, matrix, 1e-9)
    assert_allclose(model.transform(matrix), model.doc_topic_, atol=1e-6)
    error = np.square(matrix - model.inverse_transform(model.doc_topic_)).sum()
    assert model.history_[-1] == pytest.approx(error, abs=1e-6)


@pytest.mark.parametrize("transpose", [False, True])
@pytest.mark.parametrize("rank", [1, 20, 37])
def test_lanczos_is_accurate_on_counts(simd_level, transpose, rank):
    counts = planted(30, n_documents=900, n_words=700)[0].astype(float)
    counts = sparse.csr_array(counts.T if transpose else counts)
    assert lanczos_svd(counts, rank, np.random.default_rng(0), 1) is not None
    assert_is_svd(LSA(rank, random_state=0).fit(counts), counts, 1e-5)


HARD = {
    "rank five": lambda: with_spectrum([5, 4, 3, 2, 1]),
    "steep": lambda: with_spectrum(0.5 ** np.arange(60)),
    "one giant": lambda: with_spectrum(np.r_[90, np.linspace(1, 0.1, 400)]),
    "twelve alike": lambda: with_spectrum(np.r_[[2] * 12, np.linspace(1.9, 0.1, 400)]),
    "flat": lambda: with_spectrum(np.linspace(1, 0.99, 500)),
    "flat top": lambda: with_spectrum(np.r_[np.linspace(1, 0.998, 60), np.linspace(0.5, 0, 300)]),
    "identity": lambda: np.eye(500),
    "tiny": lambda: 1e-60 * with_spectrum(np.linspace(1, 0.1, 400)),
    "huge": lambda: 1e60 * with_spectrum(np.linspace(1, 0.1, 400)),
}


@pytest.mark.parametrize("name", HARD)
def test_hard_spectra(name):
    assert_is_svd(LSA(16, random_state=0).fit(HARD[name]()), HARD[name](), 1e-4)


@pytest.mark.parametrize("name", ["rank five", "steep", "twelve alike", "identity"])
def test_hard_spectra_too_large_for_the_direct_method(monkeypatch, name):
    monkeypatch.setattr(_svd, "DIRECT_SIDE", 100)
    assert_is_svd(LSA(16, random_state=0).fit(HARD[name]()), HARD[name](), 1e-4)


def test_signs_and_bits_are_fixed():
    counts = planted(10, n_documents=4000, n_words=3000, length=100)[0]
    one, two, other = (
        LSA(10, n_jobs=n, random_state=s).fit(counts) for n, s in ((1, 0), (3, 0), (1, 1))
    )
    assert_array_equal(one.components_, two.components_)
    assert_allclose(one.components_, other.components_, atol=1e-3)


@given(signed_matrices, st.integers(1, 4), seeds, st.sampled_from([0, 0.5]))
def test_als_never_raises_its_loss(simd_level, matrix, rank, seed, ridge):
    weights = np.random.default_rng(seed).choice([0, 0.5, 1, 3], matrix.shape)
    weights[matrix.nonzero()] += 1
    model = LSA(rank, method="als", ridge=ridge, max_iter=25).fit(matrix, weights=weights)
    scale = (weights * matrix**2).sum()
    assert (np.diff(model.history_) <= 1e-7 * scale).all()
    if not ridge:
        error = (weights * (matrix - model.inverse_transform(model.doc_topic_)) ** 2).sum()
        assert model.history_[-1] == pytest.approx(error, abs=1e-7 * scale)


@pytest.mark.parametrize("weights", [None, np.ones_like(TEXTBOOK)])
@pytest.mark.parametrize("ridge", [0, 0.5])
def test_als_reaches_the_svd_on_full_data(weights, ridge):
    # The penalty lowers every singular value by its own size.
    svd, als = LSA(3).fit(TEXTBOOK), LSA(3, method="als", ridge=ridge, tol=1e-14)
    points = als.fit_transform(TEXTBOOK, weights=weights)
    assert_allclose(als.singular_values_, svd.singular_values_ - ridge, atol=1e-5)
    assert_allclose(als.components_, svd.components_, atol=1e-5)
    assert_allclose(points, als.doc_topic_, atol=1e-5)


def test_als_fills_in_unobserved_ratings():
    truth = with_spectrum([90, 60, 40], (120, 80))
    is_rated = np.random.default_rng(0).random(truth.shape) < 0.3
    ratings = sparse.csr_array(truth * is_rated)
    model = LSA(3, method="als", tol=1e-12, random_state=0)
    points = model.fit_transform(ratings, weights=ratings != 0)
    assert_allclose(model.inverse_transform(points), truth, atol=1e-4)


def test_the_default_ridge_keeps_sparse_noisy_ratings_sane():
    rng = np.random.default_rng(0)
    truth = with_spectrum([80, 70, 60], (200, 100)) + 3
    is_rated = rng.random(truth.shape) < 0.1
    ratings = np.where(is_rated, truth + rng.normal(0, 0.3, truth.shape), np.nan)
    model = LSA(5, method="als", random_state=0).fit(ratings, weights=is_rated)
    assert (model.inverse_transform(model.doc_topic_) - truth).std() < 0.75 * truth.std()
    with pytest.raises(ValueError, match="NaN where weights is not zero"):
        model.fit(ratings, weights=np.ones(truth.shape))


def test_rounding_noise_is_near_to_nothing():
    model = LSA(1).fit([[3, 2, 0, 0], [2, 3, 0, 0], [0, 0, 1, 2]])
    assert {score for _, score in model.nearest_words(3)} == {0}


def test_nearest_words():
    assert LSA(4).fit(TEXTBOOK).nearest_words(3, 1) == [(7, pytest.approx(1))]


@pytest.mark.parametrize(
    ("settings", "weights", "message"),
    [
        ({}, np.ones((9, 11)), 'method="als"'),
        ({"method": "als"}, np.ones((2, 2)), "shape of X"),
        ({"method": "als"}, -np.ones((9, 11)), "weights must be"),
        ({"method": "als"}, np.zeros((9, 11)), "all zeros"),
        ({"method": "als", "ridge": -1}, None, "ridge"),
        ({"method": "qr"}, None, "method"),
    ],
)
def test_bad_input_is_named(settings, weights, message):
    with pytest.raises(ValueError, match=message):
        LSA(2, **settings).fit(TEXTBOOK, weights=weights)
