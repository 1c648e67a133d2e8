"""Fits over shards, in this process, against the same fits in memory."""

import errno
import os
import pickle
from functools import reduce

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone

import latens
from latens._shards import Tally
from latens._shards._scratch import Scratch
from latens.distributed import fit
from latens.hmm import GMMHMM, CategoricalHMM, GaussianHMM, MultinomialHMM, PoissonHMM
from latens.topics import LDA, LSA, PLSA, MixtureOfUnigrams, Unigram
from tests.examples import (
    assert_same_fit,
    count_matrices,
    matching,
    parted,
    planted,
    random_start,
    seeds,
    topic_numbers,
)

COUNTS, TOPICS = planted()
STEPS = {"max_iter": 3, "tol": 0}
ITERATIVE = [
    PLSA(**STEPS),
    MixtureOfUnigrams(**STEPS),
    LDA(method="cvb0-stateless", **STEPS),
    LDA(method="cvb0-stateless", topic_word_prior=0.2, doc_topic_prior=0.3, **STEPS),
    LDA(method="variational", mean_change_tol=1e-6, doc_topic_prior=2.0, **STEPS),
]


@given(st.permutations(range(23)), st.lists(st.integers(0, 3), min_size=23, max_size=23))
def test_the_tree_is_the_same_however_its_leaves_arrive(order, owners):
    class Bracketed(str):
        def __add__(self, other):
            return Bracketed(f"({self} {other})")

    plain, tallies = Tally(), [Tally() for _ in range(4)]
    for number, (leaf, owner) in enumerate(zip(order, owners, strict=True)):
        plain.add(number, Bracketed(number))
        tallies[owner].add(leaf, Bracketed(leaf))
    assert reduce(Tally.merged, tallies).total == plain.total
    assert plain.total.startswith("(" * 7 + "0 1) (2 3))")


@pytest.mark.parametrize("model", ITERATIVE, ids=repr)
@given(count_matrices(), topic_numbers, seeds, st.integers(1, 4))
def test_shards_add_up_to_the_fit_in_memory(model, counts, n_topics, seed, n_shards):
    start = random_start(counts, n_topics, seed)[1]
    whole = clone(model).set_params(n_components=n_topics, init=start).fit(counts)
    sharded = fit(clone(whole), parted(counts, n_shards))
    assert_allclose(sharded.history_, whole.history_, rtol=1e-3, atol=1e-3)
    assert matching(whole.topic_word_, sharded.topic_word_)[1].max() < 5e-3
    assert_allclose(sharded.doc_topic_.sum(axis=1), np.ones(len(counts)))


@pytest.mark.parametrize(
    "model", [LDA(5), LDA(5, method="variational"), LDA(5, method="online"), PLSA(5)], ids=repr
)
def test_planted_topics_are_found_on_any_number_of_threads(model):
    one, three = (
        fit(clone(model).set_params(random_state=0, n_init=3, n_jobs=n), parted(COUNTS, 7))
        for n in (1, 3)
    )
    assert_same_fit(one, three)
    assert matching(TOPICS, one.topic_word_)[1].max() < 0.1
    assert (np.diff(one.topic_prob_) <= 0).all()


@pytest.mark.parametrize("kind", [LDA, PLSA, MixtureOfUnigrams])
def test_seed_words_hold_in_shards(kind):
    words = TOPICS[3].argsort()[-3:].tolist()
    model = fit(kind(5, seed_words=[words], random_state=0), parted(COUNTS, 3))
    assert matching(TOPICS, model.topic_word_)[0][3] == model.seed_topics_[0]


@pytest.mark.parametrize(
    ("shape", "rank"), [((300, 40), 5), ((900, 700), 6), ((3, 3100), 2), ((4, 9), 6)]
)
def test_lsa_finds_the_singular_vectors(shape, rank):
    rng = np.random.default_rng(0)
    matrix = sparse.random_array(shape, density=0.2, rng=rng, data_sampler=rng.standard_normal)
    matrix = sparse.csr_array(matrix * (1 + 9 * (np.arange(shape[1]) < 8)))
    whole, sharded = LSA(rank).fit(matrix), fit(LSA(rank, random_state=0), parted(matrix, 3))
    assert_allclose(sharded.singular_values_, whole.singular_values_, rtol=1e-4)
    assert_allclose(sharded.explained_share_, whole.explained_share_, rtol=1e-3)
    assert_allclose(sharded.components_, whole.components_, atol=5e-3)
    assert_allclose(sharded.doc_topic_, sharded.transform(matrix), atol=1e-4)


@pytest.mark.parametrize("model", [LDA(3), PLSA(3), LSA(3), Unigram()], ids=repr)
def test_the_documents_topics_are_computed_and_never_saved(model, tmp_path):
    model = fit(clone(model).fit(COUNTS[:20]), parted(COUNTS, 3))
    assert "doc_topic_" not in dir(model)
    assert model._repr_html_()
    assert not model._sharded.by_document
    assert_allclose(model.doc_topic_, model.transform(COUNTS), atol=1e-6)
    model.save(tmp_path / "model")
    for copy in latens.load(tmp_path / "model"), pickle.loads(pickle.dumps(model)):
        assert_same_fit(model, copy)
        with pytest.raises(AttributeError, match="Call transform"):
            _ = copy.doc_topic_
    assert len(model.fit(COUNTS[:20]).doc_topic_) == 20


def sequences_for(model):
    rng = np.random.default_rng(0)
    states = np.cumsum(rng.random((12, 50, 1)) < 0.1, axis=1) % 2
    if isinstance(model, CategoricalHMM):
        return list(np.array(list("abcd"))[2 * states + (rng.random(states.shape) < 0.3)])
    if isinstance(model, MultinomialHMM):
        return list(rng.multinomial(6, np.array([[0.8, 0.2], [0.1, 0.9]])[states[..., 0]]))
    if isinstance(model, PoissonHMM):
        return list(rng.poisson(1 + 9 * states))
    return list(rng.normal(5 * states, 1, (12, 50, 2)))


@pytest.mark.parametrize("kind", [CategoricalHMM, GaussianHMM, GMMHMM, MultinomialHMM, PoissonHMM])
def test_hidden_markov_models_equal_those_in_memory(kind):
    whole = kind(2, random_state=0, n_init=2, n_iter=8, tol=0)
    data = sequences_for(whole)
    sharded = fit(clone(whole), parted(data, 5))
    assert_allclose(sharded.history_, whole.fit(data).history_, rtol=1e-9)
    assert_allclose(sharded.score(data), whole.score(data), rtol=1e-9)


def test_what_only_one_step_shows_is_not_lost_to_the_sample(monkeypatch):
    monkeypatch.setattr("latens.hmm._sharded.SAMPLE_VALUES", 1)
    steps, trials = np.arange(9000) % 2, np.ones((9000, 2), int)
    steps[5001], trials[5001] = 6, 5
    assert fit(CategoricalHMM(2, n_iter=2), parted(steps, 2)).n_features == 7
    letters = parted(np.array(list("abcdefg"))[steps], 2)
    assert fit(CategoricalHMM(2, n_iter=2), letters).symbols_.tolist() == ["a", "b", "g"]
    assert "n_trials_" not in vars(fit(MultinomialHMM(1, n_iter=2), parted(trials, 2)))


@pytest.mark.parametrize(
    ("model", "shards", "message"),
    [
        (LDA(2), [], "shards is empty"),
        (LDA(2), [np.ones((0, 3))], "hold no data"),
        (LDA(2), [np.zeros((2, 3))], "all zeros"),
        (LDA(2), [np.ones((2, 3)), np.ones((2, 4))], r"shards\[1\] has 4 columns"),
        (LDA(2), [np.ones((2, 3)), -np.ones((2, 3))], r"shards\[1\]: Negative"),
        (LDA(2), np.ones((2, 3)), "must be a Dask array"),
        (GaussianHMM(2), [np.ones((9, 2)), np.ones((9, 3))], r"shards\[1\] has other columns"),
        (GaussianHMM(2), [np.ones((9, 2)), np.full((9, 2), np.inf)], r"shards\[1\]: X has inf"),
        (latens.TopicModel(2), [["rain wind"], [["rain", "wind"]]], "Give one kind"),
        (latens.TopicModel(2), [["rain", "wind"], ["goal"]], "single words"),
        (LDA(2), [pd.DataFrame(np.eye(2), columns=list(c)) for c in ("ab", "ba")], "orders its"),
        ("lda", [np.ones((2, 3))], "model must be"),
    ],
)
def test_bad_shards_are_refused(model, shards, message):
    with pytest.raises((TypeError, ValueError), match=message):
        fit(model, shards)


@pytest.mark.parametrize("length", [0, 10, -30])
def test_a_damaged_file_is_named(tmp_path, length):
    for name in "ab":
        sparse.save_npz(tmp_path / f"{name}.npz", COUNTS)
    (tmp_path / "b.npz").write_bytes((tmp_path / "b.npz").read_bytes()[:length])
    with pytest.raises(ValueError, match=r"b\.npz: it is damaged"):
        fit(LDA(2), tmp_path / "*.npz")


@pytest.mark.parametrize(
    "damage", [lambda file: os.pwrite(file, b"!", 900), lambda file: os.ftruncate(file, 9)]
)
def test_a_scratch_file_has_no_name_and_its_damage_is_found(tmp_path, damage):
    scratch = Scratch(str(tmp_path))
    scratch.put("key", [np.arange(1000), "text", np.zeros(0)])
    assert_array_equal(scratch.get("key")[0], np.arange(1000))
    assert not list(tmp_path.iterdir())
    damage(scratch._file.fileno())
    with pytest.raises(OSError, match="is damaged"):
        scratch.get("key")


@pytest.mark.skipif(not os.access("/dev/full", os.W_OK), reason="needs /dev/full")
def test_a_full_disk_is_explained(monkeypatch):
    monkeypatch.setattr("tempfile.TemporaryFile", lambda **_: open("/dev/full", "r+b", 0))  # noqa: PTH123, SIM115
    with pytest.raises(OSError, match="set TMPDIR") as caught:
        fit(LDA(2), [COUNTS])
    assert caught.value.errno == errno.ENOSPC
