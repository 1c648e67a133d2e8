"""One PLSA iteration, against enstop and against scikit-learn's equivalent, KL-NMF."""

import importlib
import importlib.util
import sys
import warnings
from functools import partial

import numpy as np
from sklearn.decomposition import NMF
from threadpoolctl import threadpool_limits

from benchmarks.corpora import split
from benchmarks.measuring import alternate, at_level, heading, row, timed
from latens.topics import PLSA


def with_latens(counts, start, threads, iterations):
    model = PLSA(len(start[1]), init=start, max_iter=iterations, tol=0, n_jobs=threads).fit(counts)
    return model.doc_topic_, model.topic_word_


def with_enstop(counts, start, threads, iterations):
    import numba

    # The package's own __init__ also imports its GPU and clustering code.
    sys.modules.setdefault(
        "enstop", importlib.util.module_from_spec(importlib.util.find_spec("enstop"))
    )
    numba.set_num_threads(threads)
    weights = np.ones(counts.shape[0], np.float32)
    settings = {"n_iter": iterations, "n_iter_per_test": 10**6, "tolerance": 0.0}
    init = tuple(factor.copy() for factor in start)
    return importlib.import_module("enstop.plsa").plsa_fit(
        counts, len(start[1]), weights, init, **settings
    )


def with_nmf(counts, start, threads, iterations):
    settings = {"beta_loss": "kullback-leibler", "solver": "mu", "init": "custom", "tol": 0}
    model = NMF(len(start[1]), max_iter=iterations, **settings)
    with threadpool_limits(threads), warnings.catch_warnings(action="ignore"):
        return model.fit_transform(counts, W=start[0].copy(), H=start[1].copy()), model.components_


def an_iteration(fit, extra, _seed):
    """The difference between a longer and a shorter fit, which leaves out the set-up."""
    return (timed(fit, 1 + extra)[0] - timed(fit, 1)[0]) / extra, None


def log_likelihood(counts, doc_topic, topic_word):
    counts = counts.tocoo()
    return counts.data @ np.log(
        np.einsum("ik,ki->i", doc_topic[counts.row], topic_word[:, counts.col])
    )


def iterations(grid):
    heading(
        "PLSA, ms an iteration",
        "corpus",
        "K",
        "threads",
        "SIMD",
        "latens",
        "enstop",
        "ratio",
        "KL-NMF",
        "ratio",
    )
    for name, n_topics, threads in grid.cases():
        counts = split(name).train.astype(np.float32)
        rng = np.random.default_rng(0)
        shapes = (counts.shape[0], n_topics), (n_topics, counts.shape[1])
        start = tuple(
            rng.dirichlet(np.ones(columns), rows).astype(np.float32) for rows, columns in shapes
        )
        latens, enstop, nmf = (
            partial(tool, counts, start, threads) for tool in (with_latens, with_enstop, with_nmf)
        )
        # This also compiles enstop.
        found = [log_likelihood(counts, *fit(2)) for fit in (latens, enstop)]
        np.testing.assert_allclose(*found, rtol=1e-3)
        ours = {level: at_level(level, partial(an_iteration, latens, 50)) for level in grid.levels}
        peers = {"enstop": partial(an_iteration, enstop, 5), "nmf": partial(an_iteration, nmf, 3)}
        times, _ = alternate(grid.repeats, **ours, **peers)
        for level in ours:
            against = [
                (f"{1e3 * times[peer]:.0f}", f"**{times[peer] / times[level]:.0f}**")
                for peer in peers
            ]
            row(
                name,
                n_topics,
                threads,
                level,
                f"{1e3 * times[level]:.1f}",
                *against[0],
                *against[1],
            )
