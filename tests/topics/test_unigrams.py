import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from latens.topics import MixtureOfUnigrams, Unigram
from tests.examples import TEXTBOOK, count_matrices, matching, random_start, seeds, topic_numbers
from tests.reference import topics as naive


@given(count_matrices(), topic_numbers, seeds)
def test_the_mixture_equals_naive_em(simd_level, counts, n_topics, seed):
    doc_topic, topic_word = start = random_start(counts, n_topics, seed)
    model = MixtureOfUnigrams(n_topics, topic_word_prior=0.3, init=start, max_iter=2, tol=0).fit(
        counts
    )
    weights, topics, shares, objective = naive.mixture(
        counts, doc_topic.mean(axis=0), topic_word, 0.3, 2
    )
    assert_allclose(model.weights_ @ model.topic_word_, weights @ topics, atol=1e-4)
    assert_allclose(model.doc_topic_ @ model.topic_word_, shares @ topics, atol=1e-4)
    assert_allclose(np.sort(model.weights_), np.sort(weights), atol=1e-4)
    assert model.history_[-1] == pytest.approx(objective, rel=1e-5)
    assert_allclose(model.transform(counts), model.doc_topic_, atol=1e-4)


@given(count_matrices(), st.integers(1, 5), seeds, st.sampled_from([0, 0.5]))
def test_em_never_lowers_its_objective(counts, n_topics, seed, eta):
    model = MixtureOfUnigrams(n_topics, topic_word_prior=eta, n_init=1, random_state=seed)
    assert (np.diff(model.fit(counts).history_) >= -2e-6 * (counts.sum() + counts.size)).all()


def test_long_documents_do_not_underflow():
    topics = np.random.default_rng(0).dirichlet(np.ones(50), 2)
    counts = np.random.default_rng(0).multinomial(10**6, topics[[0, 1, 0, 1, 0]])
    model = MixtureOfUnigrams(2, random_state=0).fit(counts)
    assert model.predict(counts).tolist() == [0, 1, 0, 1, 0]
    assert matching(topics, model.topic_word_)[1].max() < 0.01


def test_the_unigram_is_smoothed_counts():
    model = Unigram(topic_word_prior=2).fit(TEXTBOOK)
    assert_allclose(model.topic_word_, [(TEXTBOOK.sum(axis=0) + 2) / (31 + 22)])
    assert_allclose(model.document_unigrams(TEXTBOOK).toarray(), naive.normalised(TEXTBOOK, axis=1))
    assert model.sample(4, 9, random_state=0).sum() == 36


def test_the_unigrams_perplexity_is_its_entropy():
    model = Unigram(topic_word_prior=0).fit(TEXTBOOK)
    assert model.history_[-1] == pytest.approx(-68.9966, abs=1e-4)
    assert model.score(TEXTBOOK * 1.3) == pytest.approx(-68.9966 / 31, abs=1e-5)
