"""Inputs that several test files share."""

import contextlib
import itertools
from unittest import mock

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.optimize import linear_sum_assignment

from latens._checkpoint import Checkpoint

# Li Hang, Statistical Learning Methods, chapter 18: nine documents of eleven words.
TEXTBOOK = np.array(
    [
        [0, 0, 0, 0, 1, 1, 1, 0, 0, 1, 0],
        [0, 0, 1, 0, 0, 1, 0, 0, 0, 0, 0],
        [1, 0, 0, 0, 0, 1, 1, 0, 0, 1, 0],
        [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1],
        [0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1],
        [0, 1, 0, 0, 1, 1, 0, 0, 2, 0, 0],
        [0, 0, 0, 1, 0, 1, 0, 1, 0, 0, 0],
        [0, 0, 1, 0, 0, 1, 0, 0, 0, 1, 0],
        [0, 1, 0, 1, 0, 1, 0, 1, 1, 0, 0],
    ]
)

THEMES = [
    ["rain", "wind", "cloud", "storm", "snow", "frost"],
    ["goal", "match", "team", "coach", "league", "score"],
    ["bread", "flour", "oven", "butter", "yeast", "dough"],
]

seeds = st.integers(0, 2**32)
# On both sides of each vector width, and past the widths that are unrolled.
topic_numbers = st.sampled_from([1, 2, 3, 4, 5, 8, 9, 16, 17, 31, 33, 70])


def count_matrices(max_documents=12, max_words=12, counts=(0, 0, 0, 1, 1, 2, 7, 0.25, 2.5)):
    shapes = st.tuples(st.integers(1, max_documents), st.integers(2, max_words))
    cells = st.sampled_from(counts)
    return arrays(float, shapes, elements=cells, fill=st.nothing()).filter(np.any)


def random_start(counts, n_topics, seed):
    rng = np.random.default_rng(seed)
    n_documents, n_words = counts.shape
    return rng.dirichlet([2] * n_topics, n_documents), rng.dirichlet([2] * n_words, n_topics)


def planted(n_topics=5, n_documents=400, n_words=200, length=60, alpha=0.1, eta=0.05, seed=0):
    """Counts drawn from LDA, and the topics that they were drawn from."""
    rng = np.random.default_rng(seed)
    topics = rng.dirichlet([eta] * n_words, n_topics)
    shares = rng.dirichlet(np.broadcast_to(alpha, n_topics), n_documents)
    return sparse.csr_array(rng.multinomial(length, shares @ topics)), topics


def themed_texts(n_documents=60, seed=0):
    """Document i is about theme i % 3."""
    rng = np.random.default_rng(seed)
    return [f"The {' '.join(rng.choice(THEMES[i % 3], 12))}." for i in range(n_documents)]


def matching(expected_topics, found_topics):
    """For each expected topic, the found one that it is, and their total variation distance."""
    distances = np.abs(expected_topics[:, None] - found_topics).sum(axis=2) / 2
    rows, order = linear_sum_assignment(distances)
    return order, distances[rows, order]


def parted(rows, n_parts):
    """Runs of rows of about the same length."""
    ends = np.linspace(0, rows.shape[0] if hasattr(rows, "shape") else len(rows), n_parts + 1)
    return [rows[start:stop] for start, stop in itertools.pairwise(ends.astype(int))]


def assert_same_fit(one, other):
    """Every fitted attribute is the same, bit for bit."""
    one, other = (getattr(model, "model_", model) for model in (one, other))
    names = [name for name in one._state_names() if name in vars(one)]
    assert len(names) > 2
    for name in names:
        assert_array_equal(getattr(one, name), getattr(other, name), err_msg=name)


class CrashError(Exception):
    pass


@contextlib.contextmanager
def after_checkpoints(n, act=None):
    """Once `n` checkpoints are written, calls `act`, or else crashes."""
    save, calls = Checkpoint.save, itertools.count(1)

    def save_then_act(*arguments):
        save(*arguments)
        if next(calls) == n:
            if act is None:
                raise CrashError
            act()

    with mock.patch.object(Checkpoint, "save", save_then_act):
        yield
    assert next(calls) > n
