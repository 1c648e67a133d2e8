import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.decomposition._lda import _update_doc_distribution

import latens
from latens.topics import LDA
from tests.examples import TEXTBOOK, count_matrices, matching, planted, seeds, topic_numbers
from tests.reference import topics as naive

methods = pytest.mark.parametrize("method", ["variational", "online"])
alphas = st.sampled_from([0.05, 1, "auto", "symmetric"])
etas = st.sampled_from([0, 0.01, 0.7, "auto"])


def gamma_of(model, counts):
    return model.doc_topic_ * (counts.sum(axis=1, keepdims=True) + model.doc_topic_prior_.sum())


@methods
@given(count_matrices(), topic_numbers, seeds, st.sampled_from([0, 0.3, "by word"]))
def test_the_bound_equals_the_formula(simd_level, method, counts, n_topics, seed, eta):
    rng = np.random.default_rng(seed)
    eta = rng.uniform(0.1, 2, counts.shape[1]) if eta == "by word" else eta
    priors = {"doc_topic_prior": rng.uniform(0.1, 2, n_topics), "topic_word_prior": eta}
    model = LDA(
        n_topics, method=method, max_iter=3, n_init=1, batch_size=5, random_state=seed, **priors
    )
    model.fit(counts)
    gamma, alpha = gamma_of(model, counts), model.doc_topic_prior_
    expected = naive.variational_bound(counts, gamma, model.components_, alpha, eta)
    assert model.bound_ == pytest.approx(
        expected, abs=3e-6 * (gamma.size + model.components_.size + counts.sum())
    )


@given(count_matrices(), st.integers(1, 5), seeds, alphas, etas)
def test_the_bound_never_falls(counts, n_topics, seed, alpha, eta):
    priors = {"doc_topic_prior": alpha, "topic_word_prior": eta}
    model = LDA(n_topics, method="variational", n_init=1, max_iter=30, random_state=seed, **priors)
    history = model.fit(counts).history_
    # Rounding in 32 bits grows with the counts, and the priors are counts too.
    mass = counts.sum() + model.components_.sum() + gamma_of(model, counts).sum()
    assert (np.diff(history) >= -2e-6 * (mass + counts.size)).all()
    assert model.bound_ == history[-1]


@methods
@given(count_matrices(2, 3, counts=(0, 1, 1, 2)).filter(lambda c: c.sum() <= 7), seeds, etas)
def test_the_bound_lies_below_the_exact_likelihood(method, counts, seed, eta):
    model = LDA(
        2, method=method, topic_word_prior=eta, n_init=1, max_iter=10, random_state=seed
    ).fit(counts)
    exact = naive.exact_log_likelihood(
        counts, model.doc_topic_prior_, model.topic_word_prior_, model.topic_word_
    )
    assert model.bound_ <= exact + 1e-4


@pytest.mark.parametrize("n_topics", [3, 37])
def test_one_batch_step_is_scikit_learns(simd_level, n_topics):
    counts = sparse.csr_matrix(planted(n_documents=60)[0], dtype=float)
    lambda_ = np.random.default_rng(0).gamma(2, 1, (n_topics, counts.shape[1]))
    gamma = np.ones((60, n_topics))  # what scikit-learn starts from when it does not draw
    weights = np.exp(naive.expected_logs(lambda_))
    _, statistics = _update_doc_distribution(counts, weights, 0.3, 100, 1e-3, True, None)
    expected = 0.2 + statistics * weights

    priors = {"doc_topic_prior": 0.3, "topic_word_prior": 0.2}
    model = LDA(n_topics, method="variational", init=(gamma, lambda_), max_iter=1, **priors).fit(
        counts
    )
    order, _ = matching(expected, model.components_)
    assert_allclose(model.components_[order], expected, rtol=2e-3, atol=2e-3)


def test_transform_and_the_posterior_are_scikit_learns(simd_level):
    counts = planted(n_documents=60)[0]
    model = LDA(5, method="variational", doc_topic_prior=0.3, random_state=0).fit(counts)
    counts = sparse.csr_array(counts * (model.word_prob_ > 0))
    peer = LatentDirichletAllocation(5, doc_topic_prior=0.3, max_iter=1).fit(counts)
    peer.exp_dirichlet_component_ = np.exp(naive.expected_logs(model.components_))
    assert_allclose(model.transform(counts), peer.transform(counts), atol=1e-4)

    gamma, phi, documents, words = model.posterior(counts)
    assert_allclose(gamma, peer.transform(counts, normalize=False), atol=5e-3)
    assert_allclose(phi.sum(axis=1), 1)
    rebuilt = np.full_like(gamma, 0.3)
    np.add.at(rebuilt, documents, phi * counts[documents, words][:, None])
    assert_allclose(rebuilt, gamma, atol=0.01)


@methods
def test_priors_are_recovered(method):
    alpha = np.array([0.8, 0.4, 0.2, 0.1])
    counts, topics = planted(4, n_documents=2000, n_words=300, length=300, alpha=alpha, eta=0.2)
    model = LDA(4, method=method, random_state=0).fit(counts)
    order, _ = matching(topics, model.topic_word_)
    assert_allclose(model.doc_topic_prior_[order], alpha, rtol=0.25)
    assert model.topic_word_prior_ == pytest.approx(0.2, rel=0.3)


@pytest.mark.parametrize("method", ["cvb0", "variational"])
def test_a_symmetric_prior_is_one_value(method):
    counts, _ = planted(4, n_documents=1000, length=200, alpha=0.3)
    alpha = (
        LDA(4, method=method, doc_topic_prior="symmetric", random_state=0)
        .fit(counts)
        .doc_topic_prior_
    )
    assert np.ptp(alpha) == 0
    assert alpha[0] == pytest.approx(0.3, rel=0.25)


def test_unsmoothed_lda_is_variational():
    model = LDA(2, topic_word_prior=0, random_state=0).fit(np.pad(TEXTBOOK, ((0, 0), (0, 1))))
    assert model.method_ == "variational"
    assert model.topic_word_[:, -1].max() < 1e-12
    with pytest.raises(ValueError, match="needs method"):
        LDA(2, method="cvb0", topic_word_prior=0).fit(TEXTBOOK)
    assert not hasattr(LDA(2).fit(TEXTBOOK), "bound_")


def test_a_stream_learns_the_topics_and_never_renumbers_them(tmp_path):
    counts, topics = planted(3, n_documents=6000)
    model = LDA(3, random_state=0)
    for first in range(0, 6000, 100):
        model.partial_fit(counts[first : first + 100])
    before, distances = matching(topics, model.topic_word_)
    assert distances.max() < 0.08
    assert_allclose(model.word_prob_, counts.sum(axis=0) / counts.sum())

    model.save(tmp_path / "model")
    model = latens.load(tmp_path / "model")
    of_the_last = np.random.default_rng(0).multinomial(60, model.topic_word_[-1], 3000)
    model.partial_fit(of_the_last).partial_fit(np.zeros((1, 200)))
    assert model.topic_prob_.argmax() == 2
    assert_array_equal(matching(topics, model.topic_word_)[0], before)
