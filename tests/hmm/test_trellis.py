"""The trellis against enumeration, and against the textbook recursions on longer data."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp

from latens import hmm
from tests.hmm.models import model_of, random_model
from tests.reference import hmm as reference

WEIGHTS = st.sampled_from([0, 1e-300, 1e-120, 1e-45, 1e-30]) | st.floats(0.01, 1)


def distributions(rows, columns):
    def normalised(weights):
        weights[np.arange(rows), weights.argmax(axis=1)] += 0.5
        return weights / weights.sum(axis=1, keepdims=True)

    return arrays(float, (rows, columns), elements=WEIGHTS, fill=st.nothing()).map(normalised)


@st.composite
def small_cases(draw):
    n, n_symbols = draw(st.integers(1, 4)), draw(st.integers(1, 3))
    model = model_of(
        hmm.CategoricalHMM,
        startprob_=draw(distributions(1, n))[0],
        transmat_=draw(distributions(n, n)),
        emissionprob_=draw(distributions(n, n_symbols)),
    )
    return model, draw(st.lists(st.integers(0, n_symbols - 1), min_size=1, max_size=5))


def as_given(model, X):
    return model.startprob_, model.transmat_, reference.log(model.emissionprob_.T[np.ravel(X)])


@given(small_cases())
def test_every_answer_agrees_with_enumeration(simd_level, case):
    model, X = case
    paths, scores = reference.all_paths(*as_given(model, X))
    total = logsumexp(scores)
    assert_allclose(model.score(X), total, 1e-12, 1e-12)
    if total == -np.inf:
        with pytest.raises(ValueError, match="probability zero"):
            model.decode(X)
        return
    in_state = paths[..., None] == np.arange(model.n_components)
    for score, posteriors in model.score_samples(X), hmm.forward_backward(*as_given(model, X)):
        assert_allclose(score, total, 1e-12, 1e-12)
        assert_allclose(posteriors, np.tensordot(np.exp(scores - total), in_state, 1), 1e-9, 1e-15)
        assert_allclose(posteriors.sum(axis=1), 1, 1e-12)

    ranked = np.sort(scores[np.isfinite(scores)])[::-1]
    found = model.n_best(X, 12)
    assert_allclose([score for score, _ in found], ranked[:12], 1e-12, 1e-12)
    assert len({tuple(path) for _, path in found}) == len(found)
    best = [model.decode(X), hmm.viterbi(*as_given(model, X))]
    for score, path in [*found, *best, model.decode(X, algorithm="map")]:
        assert_allclose(score, reference.path_score(*as_given(model, X), path), 1e-12, 1e-12)
        assert score <= total + 1e-12 * (1 - total)
    assert_allclose([score for score, _ in best], ranked[0], 1e-12, 1e-12)


@given(small_cases(), st.randoms())
def test_relabelling_the_states_changes_nothing(case, random):
    model, X = case
    order = random.sample(range(model.n_components), model.n_components)
    relabelled = model_of(
        hmm.CategoricalHMM,
        startprob_=model.startprob_[order],
        transmat_=model.transmat_[np.ix_(order, order)],
        emissionprob_=model.emissionprob_[order],
    )
    assert_allclose(relabelled.score(X), model.score(X), 1e-12, 1e-12)
    if model.score(X) > -np.inf:
        assert_allclose(relabelled.predict_proba(X), model.predict_proba(X)[:, order], 0, 1e-12)
        assert_allclose(relabelled.decode(X).log_prob, model.decode(X).log_prob, 1e-12, 1e-12)


def chain(shape, n, random):
    offsets = np.arange(n) - np.arange(n)[:, None]
    weights = (
        random.uniform(0.1, 1, (n, n))
        * {
            "dense": 1,
            "sticky": np.where(offsets == 0, 1, 1e-7),
            "faint": np.where(random.random((n, n)) < 0.5, 1e-150, 1) + np.eye(n),
            "left to right": (offsets == 0) + 0.05 * (offsets == 1),
            "cycle": offsets % n == 1 % n,
            "ring": offsets % n <= 2,
        }[shape]
    )
    return weights / weights.sum(axis=1, keepdims=True)


SHAPES = "dense", "sticky", "faint", "left to right", "cycle", "ring"


def hard_case(shape, n, n_steps, sharpness, seed=0):
    """A Gaussian model, data that it did not generate, and the arguments for the reference."""
    random = np.random.default_rng(seed)
    means, X = random.normal(0, sharpness, (n, 1)), random.normal(0, sharpness, (n_steps, 1))
    start = np.eye(n)[0] if shape == "left to right" else random.dirichlet(np.ones(n))
    transitions = chain(shape, n, random)
    model = model_of(
        hmm.GaussianHMM,
        startprob_=start,
        transmat_=transitions,
        means_=means,
        covars_=np.ones(n)[:, None],
    )
    return model, X, (start, transitions, -((X - means.T) ** 2 + np.log(2 * np.pi)) / 2)


def assert_agrees_with_the_recursions(model, X, arguments):
    total, posteriors, counts = reference.forward_backward(*arguments)
    assert_allclose(model.score(X), total, 1e-12)
    assert_allclose(model.predict_proba(X), posteriors, 0, 1e-9)
    score, path = model.decode(X)
    best = reference.best_score(*arguments)
    assert_allclose([score, reference.path_score(*arguments, path)], best, 1e-11)
    beliefs, predictive = model.filter(X)
    assert_allclose(predictive.sum(), total, 1e-12)
    assert_allclose(beliefs[-1], posteriors[-1], 0, 1e-9)
    _, starts, moves, _ = model._trellis(X, None, None).core().expect()
    assert_allclose(starts, posteriors[0], 0, 1e-9)
    assert_allclose(moves, counts.ravel(), 1e-9, 1e-9)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("n", "n_steps", "sharpness"),
    [
        (1, 70, 1),
        (2, 1031, 0.1),
        (3, 1100, 9),
        (4, 333, 1),
        (5, 1026, 0.5),
        (11, 1025, 3),
        (30, 57, 9),
        (43, 90, 1),
    ],
)
def test_one_sequence_agrees_with_the_recursions(shape, n, n_steps, sharpness):
    assert_agrees_with_the_recursions(*hard_case(shape, n, n_steps, sharpness))


@pytest.mark.parametrize(("shape", "n"), [("dense", 3), ("dense", 21), ("faint", 7), ("ring", 33)])
def test_every_instruction_set_agrees_with_the_recursions(simd_level, shape, n):
    assert_agrees_with_the_recursions(*hard_case(shape, n, 1024 if n < 10 else 60, 4))


@pytest.mark.parametrize(
    ("shape", "sharpness"), [("dense", 1), ("sticky", 0.02), ("left to right", 1)]
)
def test_a_sequence_of_several_tasks_agrees_with_the_recursions(shape, sharpness):
    assert_agrees_with_the_recursions(*hard_case(shape, 16, 19_000, sharpness))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("n", [2, 5, 19])
def test_a_sequence_gives_the_same_bits_in_any_company(shape, n):
    lengths = [1, 2, 700, 9, 40, 1500, 33, 1, 40, 650, 690, 17, 5, 8200, 600, 3]
    model, X, _ = hard_case(shape, n, sum(lengths), 3)
    sequences = np.split(X, np.cumsum(lengths)[:-1])
    assert_array_equal(model.score_sequences(X, lengths), [model.score(x) for x in sequences])
    for method in model.predict, model.predict_proba, lambda *x: model.filter(*x).log_predictive:
        assert_array_equal(method(X, lengths), np.concatenate([method(x) for x in sequences]))


@pytest.mark.parametrize("shape", ["dense", "sticky", "left to right"])
def test_every_number_of_threads_gives_the_same_bits(shape):
    lengths = [150_000, *[25] * 3000, 70_000]
    model, X, _ = hard_case(shape, 4, sum(lengths), 0.01)

    def answers(n_jobs):
        model.n_jobs = n_jobs
        counts = model._trellis(X, lengths, None).core().expect()
        return [*model.score_samples(X, lengths), *model.decode(X, lengths), *counts]

    for one, several in zip(answers(1), answers(3), strict=True):
        assert_array_equal(one, several)


def test_the_n_best_paths_of_a_long_sequence_have_the_scores_they_state():
    model, X, arguments = hard_case("ring", 12, 3000, 2)
    scores, paths = zip(*model.n_best(X, 20), strict=True)
    assert_allclose(scores, [reference.path_score(*arguments, path) for path in paths], 1e-12)
    assert list(scores) == sorted(scores, reverse=True)
    assert len(np.unique(paths, axis=0)) == 20


def test_sampled_paths_follow_the_posterior():
    model, X = random_model("categorical"), [0, 3, 1, 5]
    model.transmat_[0] = 0.5, 0, 0.5
    paths, scores = reference.all_paths(*as_given(model, X))
    draws = model.sample_paths(X, 100_000, random_state=0)
    shares = np.bincount(draws @ 3 ** np.arange(4)[::-1], minlength=len(paths)) / len(draws)
    assert_allclose(shares, np.exp(scores - logsumexp(scores)), 0, 0.005)
    assert not shares[scores == -np.inf].any()


def test_known_states_keep_only_the_paths_through_them():
    model, X, states = random_model("categorical"), [0, 3, 1, 5], np.array([-1, 2, -1, 0])
    paths, scores = reference.all_paths(*as_given(model, X))
    scores[((paths != states) & (states >= 0)).any(axis=1)] = -np.inf
    assert_allclose(model.score(X, states=states), logsumexp(scores))
    assert_array_equal(model.predict(X, states=states), paths[scores.argmax()])
