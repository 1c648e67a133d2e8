import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.preprocessing import normalize

from latens import _core
from latens.topics import LDA, _cvb0
from latens.topics._counts import as_counts
from tests.examples import (
    TEXTBOOK,
    count_matrices,
    matching,
    planted,
    random_start,
    seeds,
    topic_numbers,
)
from tests.reference import topics as naive

methods = pytest.mark.parametrize("method", ["cvb0", "cvb0-stateless"])


# Up to 32 documents and 16 words, each tile is one entry, and the sweep is strictly sequential.
@methods
@given(count_matrices(), topic_numbers, seeds, st.booleans())
def test_sweeps_equal_naive_cvb0(simd_level, method, counts, n_topics, seed, eta_varies):
    rng = np.random.default_rng(seed)
    alpha = rng.uniform(0.1, 2.5, n_topics)
    eta = rng.uniform(0.1, 1, (n_topics, counts.shape[1]) if eta_varies else ())
    start = random_start(counts, n_topics, seed)
    settings = {"doc_topic_prior": alpha, "topic_word_prior": eta, "max_iter": 2, "tol": 0}
    model = LDA(n_topics, method=method, init=start, **settings).fit(counts)

    eta = np.broadcast_to(eta, model.topic_word_.shape).T
    documents, words, objective = naive.cvb0(counts, *start, alpha, eta, 3, method != "cvb0")
    order = np.abs(alpha[:, None] - model.doc_topic_prior_).argmin(axis=1)
    assert_allclose(model.components_[order].T, words + eta, atol=2e-3)
    assert_allclose(model.doc_topic_[:, order], naive.normalised(documents + alpha, 1), atol=1e-3)
    assert model.history_[-1] == pytest.approx(objective, abs=1e-3 * counts.sum())


@methods
@pytest.mark.parametrize("n_topics", [3, 40])
def test_tiled_sweeps_reach_a_fixed_point_of_naive_cvb0(simd_level, method, n_topics):
    counts = planted(3, n_documents=300, n_words=60, length=20)[0].toarray()
    settings = {"doc_topic_prior": 1, "topic_word_prior": 1, "max_iter": 400, "tol": 0}
    model = LDA(n_topics, method=method, n_init=1, random_state=0, **settings).fit(counts)
    documents = model.doc_topic_ * (counts.sum(axis=1, keepdims=True) + n_topics)
    words, sizes = model.components_.T, model.components_.sum(axis=1)

    shares = 0
    for _ in range(30 if method == "cvb0" else 2):
        weights = np.maximum(documents[:, None] - shares, 1) * np.maximum(words - shares, 1)
        shares = naive.normalised(weights / sizes, axis=2)
    assert_allclose(np.einsum("dw,dwz->dz", counts, shares) + 1, documents, atol=0.02)
    assert_allclose(np.einsum("dw,dwz->wz", counts, shares) + 1, words, rtol=0.01)


@given(count_matrices(), topic_numbers, seeds)
def test_prior_draws_equal_the_formula(simd_level, counts, n_topics, seed):
    doc_topic, topic_word = random_start(counts, n_topics, seed)
    alpha = np.random.default_rng(seed).uniform(0.01, 3, n_topics)
    solver = _core.Cvb0(as_counts(counts), n_topics, None, 1, False)
    solver.start((doc_topic, topic_word.T))
    solver.expect(None)
    totals = np.array(solver.summarise_words(0.3)[0]) + 0.3 * counts.shape[1]
    _, alpha_draws = solver.expect((alpha, 0.3, totals, (True, True)))
    sizes, eta_draws = solver.summarise_words(0.3)

    eta = np.full(topic_word.T.shape, 0.3)
    documents, words, _ = naive.cvb0(counts, doc_topic, topic_word, alpha, eta, 1, stateless=True)
    assert_allclose(sizes, words.sum(axis=0), atol=1e-4)
    assert_allclose(alpha_draws, naive.prior_draws(documents, alpha), atol=1e-4)
    assert_allclose(eta_draws, naive.prior_draws(words, 0.3), atol=1e-4)


@methods
def test_learned_priors_are_near_the_true_ones(method):
    alpha = np.array([0.4, 0.2, 0.1, 0.05])
    counts, topics = planted(4, n_documents=2000, n_words=400, length=100, alpha=alpha, eta=0.05)
    model = LDA(4, method=method, random_state=0).fit(counts)
    order, _ = matching(topics, model.topic_word_)
    assert_allclose(model.doc_topic_prior_[order], alpha, rtol=0.3)
    assert 0.025 < model.topic_word_prior_ < 0.1


@pytest.mark.parametrize("norm", ["l1", "l2"])
def test_default_priors_suit_weights_too(norm):
    counts, topics = planted(n_words=1000)
    model = LDA(5, random_state=0).fit(normalize(counts.astype(float), norm))
    assert matching(topics, model.topic_word_)[1].max() < 0.2


def test_given_priors_are_kept():
    model = LDA(3, doc_topic_prior=2.5, topic_word_prior=0.2, random_state=0).fit(TEXTBOOK)
    assert (model.doc_topic_prior_.tolist(), model.topic_word_prior_) == ([2.5] * 3, 0.2)
    assert_allclose(model.components_.sum(axis=0), TEXTBOOK.sum(axis=0) + 3 * 0.2, atol=1e-3)


@methods
def test_a_very_frequent_word_keeps_its_count(method):
    counts = np.random.default_rng(0).poisson([30, 1, 1, 0.1], (200_000, 4))
    model = LDA(4, method=method, topic_word_prior=0.01, max_iter=30, random_state=0).fit(counts)
    assert_allclose(model.components_.sum(axis=0), counts.sum(axis=0), rtol=1e-4)


@pytest.mark.parametrize("alpha", [1e-8, 1e8, "auto"])
@pytest.mark.parametrize("eta", [1e-8, 1e8, "auto"])
@pytest.mark.parametrize("scale", [1e-5, 1, 3e11])
@methods
def test_extreme_priors_and_counts_stay_finite(method, alpha, eta, scale):
    settings = {"doc_topic_prior": alpha, "topic_word_prior": eta, "max_iter": 30, "n_init": 1}
    model = LDA(12, method=method, random_state=0, **settings).fit(TEXTBOOK * scale)
    assert np.isfinite(model.history_).all()
    assert_allclose(model.topic_word_.sum(axis=1), 1)
    assert_allclose(model.transform(TEXTBOOK * scale).sum(axis=1), 1)


def test_auto_stores_nothing_past_the_budget(monkeypatch):
    needed = 2 * np.count_nonzero(TEXTBOOK) * 16
    for budget, method in (needed, "cvb0"), (needed - 1, "cvb0-stateless"):
        monkeypatch.setattr(_cvb0, "RESPONSIBILITY_BUDGET", budget)
        assert LDA(3, n_init=1).fit(TEXTBOOK).method_ == method


def test_learned_priors_do_not_blur_the_topics_of_a_thin_corpus():
    counts, _ = planted(40, n_documents=700, n_words=1000, length=80, alpha=0.3)
    fixed = LDA(40, doc_topic_prior=0.1, topic_word_prior=0.01, random_state=0).fit(counts[:510])
    learned = LDA(40, random_state=0).fit(counts[:510])
    assert learned.perplexity(counts[510:]) < fixed.perplexity(counts[510:])
