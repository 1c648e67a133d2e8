import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse

from latens.topics import PLSA
from tests.examples import TEXTBOOK, count_matrices, random_start, seeds, topic_numbers
from tests.reference import topics as naive


@given(count_matrices(), topic_numbers, seeds, st.integers(1, 6))
def test_both_forms_equal_naive_em(simd_level, counts, n_topics, seed, iterations):
    doc_topic, topic_word = random_start(counts, n_topics, seed)
    joint = counts.sum(axis=1) / counts.sum() * doc_topic.T
    topic_prob = joint.sum(axis=1)
    topic_doc = joint / topic_prob[:, None]
    model = PLSA(n_topics, init=(doc_topic, topic_word), max_iter=iterations, tol=0).fit(counts)

    assert_allclose(
        model.doc_prob_[:, None] * model.doc_topic_ @ model.topic_word_,
        naive.plsa_generative(counts, doc_topic, topic_word, iterations),
        atol=1e-6,
    )
    assert_allclose(
        model.topic_prob_ * model.topic_doc_.T @ model.topic_word_,
        naive.plsa_cooccurrence(counts, topic_prob, topic_doc, topic_word, iterations),
        atol=1e-6,
    )
    exact = naive.log_likelihood(counts, model.doc_topic_, model.topic_word_)
    assert model.log_likelihood_ == pytest.approx(exact, abs=1e-6 * counts.sum())


def test_a_corpus_of_several_shards_equals_naive_em():
    counts = np.random.default_rng(0).poisson(1, (4000, 300))
    start = random_start(counts, 3, seed=0)
    model = PLSA(3, init=start, max_iter=2, tol=0).fit(sparse.csr_array(counts))
    joint = model.doc_prob_[:, None] * model.doc_topic_ @ model.topic_word_
    assert_allclose(joint, naive.plsa_generative(counts, *start, 2), rtol=1e-4)


@given(count_matrices(), st.integers(1, 5), seeds)
def test_em_never_lowers_the_likelihood(counts, n_topics, seed):
    history = PLSA(n_topics, n_init=1, random_state=seed).fit(counts).history_
    assert (np.diff(history) >= -1e-6 * counts.sum()).all()


@pytest.mark.parametrize(("n_topics", "best"), [(2, -55.0289), (3, -49.2689)])
def test_defaults_find_the_textbook_optimum(n_topics, best):
    fits = (PLSA(n_topics, random_state=seed).fit(TEXTBOOK) for seed in range(20))
    assert sum(abs(fit.log_likelihood_ - best) < 1e-4 for fit in fits) >= 19


def test_documents_weigh_by_their_length():
    model = PLSA(2, random_state=0).fit(TEXTBOOK)
    assert_allclose(model.doc_prob_, np.array([4, 2, 4, 3, 2, 5, 3, 3, 5]) / 31)
    assert_allclose(model.topic_doc_.sum(axis=1), 1)


def test_one_topic_is_the_word_frequencies():
    model = PLSA(1).fit(TEXTBOOK)
    assert_allclose(model.topic_word_[0], TEXTBOOK.sum(axis=0) / 31, rtol=1e-6)
    assert model.log_likelihood_ == pytest.approx(-68.9966, abs=1e-4)


def test_the_scale_of_the_counts_does_not_matter():
    start = random_start(TEXTBOOK, 2, seed=0)
    fits = [PLSA(2, init=start, max_iter=20, tol=0).fit(TEXTBOOK * s) for s in (1, 1e-5, 1e11)]
    for fit in fits[1:]:
        assert_allclose(fit.topic_word_, fits[0].topic_word_, atol=1e-5)
