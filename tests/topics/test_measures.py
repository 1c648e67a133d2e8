import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import digamma

from latens.topics import coherence, diversity, fit_dirichlet
from tests.examples import seeds

measures = pytest.mark.parametrize("measure", ["c_npmi", "c_v", "u_mass"])
TOPICS = [list("abcd"), list("ebf"), list("ga")]


@measures
@given(st.lists(st.text("abcdefgxyz", max_size=30).map(list), max_size=6), st.integers(1, 12))
def test_coherence_equals_gensims(measure, texts, window):
    gensim = pytest.importorskip("gensim")
    texts = [*texts, list("abcdefg"), ["x"]]
    window = None if measure == "u_mass" or window == 12 else window
    words = gensim.corpora.Dictionary(texts)
    peer = gensim.models.CoherenceModel(
        topics=TOPICS,
        texts=texts,
        dictionary=words,
        coherence=measure,
        window_size=window,
        processes=1,
    )
    assert_allclose(
        coherence(TOPICS, texts, measure, window=window, per_topic=True),
        peer.get_coherence_per_topic(),
        atol=1e-6,
    )


def test_coherence_is_the_same_on_any_number_of_threads():
    texts = np.random.default_rng(0).choice(list("abcdefghijklmnop"), (3000, 90)).tolist()
    assert len({coherence(TOPICS, texts, n_jobs=n_jobs) for n_jobs in (1, 2, 5)}) == 1


@measures
def test_an_absent_word_lowers_coherence_but_leaves_it_finite(measure):
    texts = [list("abc"), list("abc"), list("xy")]
    assert (
        -30
        < coherence([["a", "b", "absent"]], texts, measure)
        < coherence([list("abc")], texts, measure)
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((["a", "b"], [["a"]]), "list of words for each topic"),
        (([["a"]], [["a"]]), "at least 2 words"),
        (([], [["a"]]), "empty"),
        ((TOPICS, ["a b c"]), "list of tokens"),
        ((TOPICS, [["A"]]), "None of top_words"),
        ((TOPICS, [["a"]], "uci"), "measure"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        coherence(*arguments)


def test_diversity():
    assert diversity(TOPICS) == 7 / 9


@given(st.lists(st.sampled_from([0.1, 0.5, 3, 200, 5000]), min_size=2, max_size=6), seeds)
def test_the_fitted_dirichlet_has_the_samples_mean_logs(alpha, seed):
    samples = np.maximum(np.random.default_rng(seed).dirichlet(alpha, 4000), 1e-300)
    found = fit_dirichlet(samples)
    assert_allclose(digamma(found) - digamma(found.sum()), np.log(samples).mean(axis=0), atol=1e-5)
    assert_allclose(found, alpha, rtol=0.25)


def test_beta_and_symmetric_fits():
    rng = np.random.default_rng(0)
    assert_allclose(fit_dirichlet(rng.beta(2, 7, 20_000)), [2, 7], rtol=0.05)
    assert_allclose(fit_dirichlet(rng.dirichlet([0.4] * 5, 5000), symmetric=True), 0.4, rtol=0.05)


@pytest.mark.parametrize(
    ("samples", "message"),
    [
        ([[0.5, 0.5], [1, 0]], "Row 1"),
        ([[1, 2], [3, 4]], "add up"),
        ([[0.3, 0.7]] * 3, "do not vary"),
        ([[0.3, 0.7]], "two rows"),
    ],
)
def test_bad_samples_are_named(samples, message):
    with pytest.raises(ValueError, match=message):
        fit_dirichlet(samples)
