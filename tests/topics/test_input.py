import copy
import pickle

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from latens.topics import LDA, PLSA
from tests.examples import TEXTBOOK


def fit(counts):
    return LDA(2, n_init=1, random_state=0).fit(counts)


def untidy(counts):
    """Unsorted 64-bit indices, each count in two parts, and explicit zeros."""
    n_documents, n_words = counts.shape
    data = np.hstack([counts[:, ::-1] / 4, counts * 0.75]).ravel()
    indices = np.tile(np.r_[n_words - 1 : -1 : -1, :n_words], n_documents)
    return sparse.csr_array((data, indices, np.arange(n_documents + 1) * 2 * n_words), counts.shape)


FORMS = [
    untidy,
    np.ndarray.tolist,
    np.asfortranarray,
    pl.DataFrame,
    *(getattr(sparse, f"{name}_array") for name in ("csr", "csc", "coo", "lil", "dok", "bsr")),
    sparse.csr_matrix,
    lambda counts: np.repeat(counts, 2, axis=1)[:, ::2],
    *(lambda counts, t=t: counts.astype(t) for t in ("u1", "i4", "f2", "f4", ">f8", "g", object)),
]


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_counts_gives_the_same_fit_and_is_left_alone(form):
    counts = form(TEXTBOOK)
    before = pickle.dumps(copy.deepcopy(counts))
    assert_array_equal(fit(counts).topic_word_, fit(TEXTBOOK).topic_word_)
    assert pickle.dumps(copy.deepcopy(counts)) == before


@pytest.mark.parametrize("form", ["coo", "csr", "csc"])
def test_duplicates_do_not_overflow_their_type(form):
    data = np.array([200, 200, 100], np.uint8)
    counts = {
        "coo": lambda: sparse.coo_array((data, ([0, 0, 0], [0, 0, 1]))),
        "csr": lambda: sparse.csr_array((data, [0, 0, 1], [0, 3])),
        "csc": lambda: sparse.csc_array((data, [0, 0, 0], [0, 2, 3])),
    }[form]()
    assert fit(counts).word_prob_.tolist() == [0.8, 0.2]


def with_value(value):
    counts = TEXTBOOK.astype(float)
    counts[3, 7] = value
    return counts


def with_index(form, name, value):
    counts = sparse.csr_array(TEXTBOOK).asformat(form)
    getattr(counts, name)[2] = value
    return counts


@pytest.mark.parametrize(
    ("counts", "message"),
    [
        (with_value(-1), "Negative values in data: X has -1.0 at row 3, column 7"),
        (with_value(np.nan), "X has nan at row 3, column 7"),
        (sparse.csc_array(with_value(np.inf)), "X has inf at row 3, column 7"),
        (with_value(1e300), "Scale them down"),
        (TEXTBOOK * 1e12, "Scale them down"),
        (TEXTBOOK * 1e-30, "Scale them up"),
        (np.zeros((3, 4)), "all zeros"),
        (sparse.csr_array((0, 4)), "shape"),
        (sparse.coo_array([1, 2]), "shape"),
        (with_index("csr", "indices", 11), "indices out of range"),
        (with_index("csr", "indices", -1), "indices out of range"),
        (with_index("csr", "indptr", 900), "indices out of range"),
        (with_index("csc", "indices", 10**6), "indices out of range"),
        (with_index("coo", "row", 10**6), "indices out of range"),
        (["some text", "more text"], "TopicModel"),
    ],
)
def test_bad_counts_are_named(counts, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fit(counts)


def test_the_wrong_number_of_columns_is_named():
    with pytest.raises(ValueError, match="X has 10 features, but LDA is expecting 11"):
        fit(TEXTBOOK).transform(TEXTBOOK[:, 1:])


def test_nothing_to_score_is_an_error():
    with pytest.raises(ValueError, match="too few tokens"):
        fit(TEXTBOOK).perplexity(np.zeros((2, 11)))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("n_components", value) for value in (0, 2.5, "3", True, 10**6)),
        ("method", "gibbs"),
        *(("doc_topic_prior", value) for value in (0, -1, np.nan, [1, 2, 3], "flat", None)),
        ("topic_word_prior", np.ones(3)),
        ("topic_word_prior", -1),
        *(("seed_words", value) for value in ([1], [[11]], [[]], [[0], [1], [2]], [["rain"]])),
        ("max_iter", 0),
        ("tol", -1),
        ("tol", np.nan),
        ("n_init", 0),
        ("n_jobs", 0),
        ("n_jobs", 1.5),
        ("random_state", -1),
        *(("init", value) for value in ("random", np.eye(2), -np.eye(2, 11), np.zeros((2, 11)))),
    ],
)
def test_bad_settings_are_named(name, value):
    with pytest.raises((ValueError, TypeError), match=name):
        LDA(2).set_params(**{name: value}).fit(TEXTBOOK)


@pytest.mark.parametrize("model", [LDA, PLSA])
@pytest.mark.parametrize("topics", [np.ones((2, 11)), np.outer([1, 3], TEXTBOOK.sum(axis=0))])
def test_a_start_with_identical_topics_is_refused(model, topics):
    with pytest.raises(ValueError, match="identical topics"):
        model(2, init=topics).fit(TEXTBOOK)


def test_too_many_parameters_are_refused_before_allocating():
    with pytest.raises(ValueError, match="limit"):
        LDA(5000).fit(sparse.eye_array(2, 10**9, format="csr"))


def test_an_unknown_simd_level_is_named(monkeypatch):
    monkeypatch.setenv("LATENS_SIMD", "avx3")
    with pytest.raises(ValueError, match="LATENS_SIMD"):
        fit(TEXTBOOK)
