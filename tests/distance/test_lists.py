import pickle
import random

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from numpy.testing import assert_array_equal
from scipy.spatial.distance import squareform

from latens import distance
from latens.distance import Index, cdist, paired, pairs_within, pdist
from tests.distance.strings import LONG, MEASURES, collection, seeded

ROUNDING = 1 + 1e-12
each_measure = pytest.mark.parametrize("options", MEASURES, ids=range(len(MEASURES)))


def one_by_one(queries, choices, metric="levenshtein", relative=False, **options):
    def between(a, b):
        if relative:
            return 1 - distance.similarity(a, b, metric, **options)
        return getattr(distance, metric)(a, b, **options)

    distances = [between(a, b) for a in queries for b in choices]
    return np.reshape(distances, (len(queries), len(choices)))


@each_measure
@settings(max_examples=6)
@given(rng=seeded)
def test_matrices_equal_single_calls(simd_level, options, rng):
    queries, choices = collection(rng, rng.choice([3, 20]), LONG), collection(rng, 150, LONG)
    full = cdist(queries, choices, **options)
    np.testing.assert_allclose(full, one_by_one(queries, choices, **options), rtol=0, atol=1e-15)
    square = cdist(choices, choices, n_jobs=1, **options)
    assert_array_equal(pdist(choices, n_jobs=3, **options), squareform(square, checks=False))
    assert_array_equal(paired(choices[1:], choices[:-1], **options), square.diagonal(-1))
    limit = rng.choice(full.ravel()).item()
    beyond = limit + 1 if full.dtype.kind == "i" else np.inf
    cut = cdist(queries, choices, max_distance=limit, **options)
    assert_array_equal(cut, np.where(full <= limit * ROUNDING, full, beyond))


@each_measure
@settings(max_examples=6)
@given(rng=seeded)
def test_searches_equal_a_full_scan(simd_level, options, rng):
    choices = collection(rng, rng.choice([5, 100, 700]), LONG[:3])
    queries = collection(rng, 6, LONG[:3]) + rng.sample(choices, 3)
    index = Index(choices, **options)
    for query, row in zip(queries, cdist(queries, choices, **options), strict=True):
        ranked = [(choices[at], row[at], at) for at in np.argsort(row, kind="stable")]
        k, limit = rng.choice([1, 5, 300]), rng.choice(ranked[:20])[1]
        close = [match for match in ranked if match[1] <= limit * ROUNDING]
        assert index.nearest(query, k) == ranked[:k]
        assert index.nearest(query, k, limit) == close[:k]
        assert index.within(query, limit) == close
    assert index.nearest_many(queries, 2, n_jobs=3) == [index.nearest(q, 2) for q in queries]
    assert index.within_many(queries, limit) == [index.within(q, limit) for q in queries]

    square = cdist(choices[:150], choices[:150], **options)
    first, second = np.nonzero(np.triu(square <= limit * ROUNDING, 1))
    found = pairs_within(choices[:150], limit, n_jobs=3, **options)
    assert_array_equal(found, (first, second, square[first, second]))


def test_many_tasks_on_any_number_of_threads():
    rng = random.Random(0)
    words = ["".join(rng.choices("abcdef", k=rng.randrange(19))) for _ in range(1500)]
    square = cdist(words, words, n_jobs=1)
    assert_array_equal(square[::149], one_by_one(words[::149], words))
    for n_jobs in 2, 5:
        assert_array_equal(cdist(words, words, n_jobs=n_jobs), square)
        assert_array_equal(squareform(pdist(words, n_jobs=n_jobs)), square)
        repeated = paired(words * 30, words[::-1] * 30, n_jobs=n_jobs)
        assert_array_equal(repeated, np.tile(square[:, ::-1].diagonal(), 30))
        assert_array_equal(
            pairs_within(words, 2, n_jobs=n_jobs)[:2], np.triu(square <= 2, 1).nonzero()
        )


@pytest.mark.parametrize("count", [1, 20])
def test_a_distance_never_wraps_around(count):
    long, empty = ["a" * 300] * count, [""] * count
    for function in cdist, paired:
        with pytest.raises(ValueError, match="300 does not fit"):
            function(long, empty, dtype=np.uint8)
        assert (function(long, empty, dtype="uint8", max_distance=254) == 255).all()
        assert not function(long, long, dtype=np.int8).any()
    assert (cdist(["a" * 70_000] * count, ["b"] * count) == 70_000).all()
    for dtype in "u2", "i2", "u4", "i8", "u8", "f4", "f8":
        assert_array_equal(pdist(["", *long], dtype=dtype)[:1], np.array([300], dtype), strict=True)


@pytest.mark.parametrize("wrap", [tuple, iter, np.array, pd.Series, pl.Series])
def test_any_column_will_do(wrap):
    assert cdist(wrap(["ab", "c"]), wrap(["b"])).tolist() == [[1], [1]]
    assert Index(wrap(["ab", "c"])).nearest("cd") == [("c", 1, 1)]


def test_tokens_and_bytes():
    sentences = [["a", "cat"], ["a", "big", "dog"], [], "ab"]
    assert pdist(sentences).tolist() == [2, 2, 1, 3, 2, 2]
    index = Index(sentences)
    assert index.nearest(["the", "big", "dog"]) == [(sentences[1], 1, 1)]
    assert Index([b"ab", b"cd"]).nearest([99, "d"]) == [(b"cd", 1, 1)]
    assert Index([[97, 98], [99]]).nearest(b"c") == [([99], 0, 1)]
    assert Index(["abc", "xbz"], metric="hamming").within("abz", 1) == [
        ("abc", 1, 0),
        ("xbz", 1, 1),
    ]


def test_an_index_keeps_its_own_list_and_pickles():
    choices = ["Paris", "Rome"]
    index = Index(choices, metric="osa", ignore_case=True)
    choices.clear()
    assert pickle.loads(pickle.dumps(index)).nearest("rmoe") == [("Rome", 1, 1)]


def test_a_real_cut_off_allows_for_rounding():
    assert pairs_within(["abcde", "abcdx"], 1 - 0.8, relative=True).distance.tolist() == [0.2]
    assert len(Index(["xyz"], weights=(0.1, 0.1, 0.1)).within("abc", 0.3)) == 1


def test_empty_lists():
    assert (cdist([], ["a"]).shape, cdist(["a"], []).shape) == ((0, 1), (1, 0))
    assert pdist([]).size == pdist(["a"]).size == paired([], []).size == 0
    assert pairs_within([], 1).first.size == 0
    assert Index([]).nearest("a") == Index([]).within("a", 9) == Index(["a"]).nearest_many([]) == []


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cdist("abc", ["a"]), "queries is 'abc'"),
        (lambda: cdist(["a"], ["b", None]), r"choices\[1\] is None"),
        (lambda: pdist(pd.Series(["a", None])), r"sequences\[1\] is nan"),
        (lambda: pdist(np.array([["cat"], ["dog"]])), "table of one column"),
        (lambda: paired(["a"], []), "a has 1 sequences and b has 0"),
        (lambda: paired(["a"], ["ab"], metric="hamming"), "equal lengths"),
        (lambda: Index(["a"], metric="hamming").nearest("ab"), "equal lengths"),
        (lambda: Index(["a"]).nearest(3), "query is 3"),
        (lambda: Index(["a"]).nearest("a", 0), "k must be"),
        (lambda: Index(["a"]).nearest(b"a"), "mixes bytes"),
        (lambda: pdist(["a"], metric="jaro_winkler", dtype=int), "real numbers"),
        (lambda: pdist(["a"], dtype=bool), "dtype must be"),
        (lambda: pdist(["a"] * 10**6), "Use pairs_within"),
    ],
)
def test_bad_input_is_explained(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


def test_a_far_query_among_long_lines_finds_what_a_scan_would():
    rng = np.random.default_rng(0)
    letters = list("abcdefghijklmnopqrstuvwxyz")
    lines = ["".join(rng.choice(letters, length)) for length in rng.integers(20, 150, 420)]
    queries, choices = lines[:20], lines[20:]
    found = [[match.position for match in top] for top in Index(choices).nearest_many(queries, 3)]
    assert found == np.argsort(cdist(queries, choices), stable=True)[:, :3].tolist()
