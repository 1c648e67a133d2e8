"""What holds for every probabilistic topic model."""

import functools
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from latens.text import Vectorizer
from latens.topics import LDA, LSA, PLSA, MixtureOfUnigrams, Unigram
from tests.examples import (
    TEXTBOOK,
    count_matrices,
    matching,
    planted,
    seeds,
    themed_texts,
    topic_numbers,
)
from tests.reference import topics as naive

MODELS = {
    "plsa": PLSA,
    "cvb0": LDA,
    "stateless": functools.partial(LDA, method="cvb0-stateless"),
    "variational": functools.partial(LDA, method="variational"),
    "online": functools.partial(LDA, method="online", tol=1e-3),
    "mixture": MixtureOfUnigrams,
}


@pytest.fixture(params=MODELS)
def make(request):
    return functools.partial(MODELS[request.param], random_state=0)


@parametrize_with_checks(
    [*(model(3, n_init=2) for model in MODELS.values()), Unigram(), LSA(), LSA(2, method="als")]
)
def test_scikit_learn_accepts(estimator, check):
    check(estimator)


@given(count_matrices(), topic_numbers, seeds)
def test_distributions_are_non_negative_and_sum_to_one(make, counts, n_topics, seed):
    model = make(n_topics, n_init=1, max_iter=20, random_state=seed).fit(counts)
    for rows in model.topic_word_, model.doc_topic_, model.topic_prob_, model.transform(counts):
        assert (rows >= 0).all()
        assert_allclose(rows.sum(axis=-1), 1, rtol=1e-12)
    assert (np.diff(model.topic_prob_) <= 0).all()
    assert_allclose(model.topic_prob_, counts.sum(axis=1) @ model.doc_topic_ / counts.sum())


@pytest.mark.parametrize("make", [PLSA, LDA])
@given(count_matrices(), topic_numbers)
def test_fold_in_equals_naive_em(simd_level, make, counts, n_topics):
    model = make(n_topics, n_init=1, max_iter=3, random_state=0).fit(
        counts + 0.5 * (counts.sum(axis=0) == 0)
    )
    alpha, mean, *_ = model._fold_in()
    mean = mean / mean.sum()
    for document, shares in zip(counts, model.transform(counts), strict=True):
        expected = naive.fold_in(document, model.topic_word_, alpha, mean)
        # Rounding can end the two a few passes apart.
        assert_allclose(shares, expected if document.any() else mean, atol=1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_planted_topics_are_recovered(make, seed):
    counts, topics = planted(alpha=0.001 if make.func is MixtureOfUnigrams else 0.1, seed=seed)
    _, distances = matching(topics, make(5, random_state=seed).fit(counts).topic_word_)
    assert distances.max() < 0.08


def test_every_thread_count_gives_the_same_bits(make):
    counts, _ = planted(n_documents=3000, n_words=2500, length=80)
    fits = [make(70, max_iter=6, n_jobs=n_jobs).fit(counts) for n_jobs in (1, 2, 7)]
    assert len({pickle.dumps([fit.topic_word_, fit.doc_topic_, fit.history_]) for fit in fits}) == 1
    assert len({fit.transform(counts[:500]).tobytes() for fit in fits}) == 1
    assert len({fit.score(counts[:500]) for fit in fits}) == 1


def test_a_row_does_not_depend_on_its_batch(make):
    counts, _ = planted()
    model = make(5)
    together = model.fit_transform(counts)
    assert_array_equal(model.transform(counts), together)
    assert_array_equal(model.transform(counts[[7, 7, 3]]), together[[7, 7, 3]])
    assert_array_equal(model.transform(counts[[7]]), together[[7]])


def test_empty_documents_and_unseen_words_get_the_prior_mean(make):
    counts = np.pad(TEXTBOOK, ((0, 1), (0, 1)))
    model = make(3).fit(counts)
    prior = getattr(model, "doc_topic_prior_", getattr(model, "weights_", model.topic_prob_))
    only_unseen = 5 * np.eye(12)[-1]
    for shares in model.doc_topic_[-1], *model.transform([np.zeros(12), only_unseen]):
        assert_allclose(shares, prior / prior.sum())
    assert model.perplexity(counts + only_unseen) == model.perplexity(counts)


@pytest.mark.parametrize("n_topics", [1, 20, 1000])
def test_any_number_of_topics_fits(make, n_topics):
    model = make(n_topics, n_init=1, max_iter=50).fit(TEXTBOOK)
    assert model.topic_word_.shape == (n_topics, 11)
    # No prediction is below a hundredth of the rarest word's frequency.
    assert 1 < model.perplexity(TEXTBOOK) <= 100 * 31 / 2


def test_perplexity_is_document_completion(make):
    model = make(3).fit(TEXTBOOK)
    fractional = TEXTBOOK * 1.3
    predicted = 0.99 * model.transform(fractional / 2) @ model.topic_word_
    predicted += 0.01 * TEXTBOOK.sum(axis=0) / TEXTBOOK.sum()
    expected = np.average(np.log(predicted), weights=fractional)
    assert model.score(fractional) == pytest.approx(expected, rel=1e-6)
    assert model.perplexity(fractional) == pytest.approx(np.exp(-expected), rel=1e-6)


def test_each_document_is_split_at_random_but_always_alike(make):
    counts, _ = planted()
    model = make(5).fit(counts)
    whole = model.held_out(counts)
    assert_array_equal(
        np.hstack([model.held_out(counts[:150]), model.held_out(counts[150:])]), whole
    )
    # Sixty tosses of a fair coin.
    assert whole.n_tokens.mean() == pytest.approx(30, abs=0.6)
    assert whole.n_tokens.var() == pytest.approx(15, abs=3)


def test_samples_follow_the_model(make):
    counts, _ = planted(3, n_words=30, eta=0.3)
    model = make(3).fit(counts)
    drawn = model.sample(3000, 50, random_state=0)
    assert (drawn != model.sample(3000, 50, random_state=0)).nnz == 0
    assert_array_equal(drawn.sum(axis=1), 50)
    assert_allclose(np.ravel(drawn.sum(axis=0)) / drawn.sum(), model.word_prob_, atol=0.015)
    assert matching(model.topic_word_, make(3).fit(drawn).topic_word_)[1].max() < 0.1
    assert model.sample(3, [0, 1, 7]).sum(axis=1).tolist() == [[0], [1], [7]]


def test_seed_words_decide_between_equally_good_topics(make):
    # Each document has one of two subjects, and independently one of two styles.
    words = np.eye(4).repeat(5, axis=1)
    kinds = [words[i % 2] + words[2 + i // 2 % 2] for i in range(200)]
    counts = np.random.default_rng(0).poisson(2 * np.array(kinds))
    for first, second in (0, 5), (15, 10):
        model = make(2, seed_words=[[first, first + 1], [second, second + 1]]).fit(counts)
        one, other = model.topic_word_[model.seed_topics_]
        assert one[first + 3] > 5 * other[first + 3]
        assert other[second + 3] > 5 * one[second + 3]


def test_a_grid_search_over_a_pipeline_finds_the_number_of_themes(make):
    pipeline = make_pipeline(Vectorizer(), make())
    setting = f"{pipeline.steps[1][0]}__n_components"
    search = GridSearchCV(pipeline, {setting: [1, 2, 3]}, cv=2).fit(themed_texts())
    assert search.best_params_ == {setting: 3}


def test_data_frames_keep_their_column_names(make):
    frame = pd.DataFrame(TEXTBOOK, columns=list("abcdefghijk"))
    model = make(2).fit(frame)
    assert_array_equal(model.topic_word_, make(2).fit(TEXTBOOK).topic_word_)
    with pytest.raises(ValueError, match="same order"):
        model.transform(frame.iloc[:, ::-1])


def test_tolerance_zero_runs_every_iteration(make):
    model = make(2, tol=0, max_iter=77).fit(TEXTBOOK)
    assert (model.n_iter_, model.converged_) == (77, False)
    assert not make(2, max_iter=1).fit(TEXTBOOK).converged_
    assert make(2).fit(TEXTBOOK).converged_


def test_a_failed_fit_leaves_the_last_one(make):
    model = make(2)
    with pytest.raises(NotFittedError):
        model.transform(TEXTBOOK)
    before = model.fit_transform(TEXTBOOK)
    with pytest.raises(ValueError, match="all zeros"):
        model.fit(np.zeros((3, 4)))
    assert_array_equal(model.transform(TEXTBOOK), before)
