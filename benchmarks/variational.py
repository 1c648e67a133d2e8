"""Variational LDA against scikit-learn's, at its default inner tolerance."""

import itertools
import statistics
from functools import partial

import numpy as np
from scipy.special import digamma
from sklearn.decomposition import LatentDirichletAllocation
from threadpoolctl import threadpool_limits

from benchmarks.corpora import ALPHA, ETA, split
from benchmarks.measuring import alternate, heading, row, timed
from latens.topics import LDA

ITERATIONS = 10
SHARED = {"doc_topic_prior": ALPHA, "topic_word_prior": ETA, "mean_change_tol": 1e-3}
PEER_METHODS = {"variational": "batch", "online": "online"}


def with_latens(counts, n_topics, threads, method, seed):
    model = LDA(
        n_topics,
        method=method,
        max_iter=ITERATIONS,
        tol=0,
        n_jobs=threads,
        random_state=seed,
        **SHARED,
    )
    return timed(model.fit, counts)


def peer(n_topics, threads, method, seed):
    settings = {"learning_method": PEER_METHODS[method], "max_iter": ITERATIONS, "n_jobs": threads}
    return LatentDirichletAllocation(n_topics, random_state=seed, **settings, **SHARED)


def with_scikit_learn(counts, n_topics, threads, method, seed):
    # Its worker processes slow the online method down, so there it gets its best, which is one.
    model = peer(n_topics, threads if method == "variational" else 1, method, seed)
    with threadpool_limits(1):
        return timed(model.set_params(total_samples=counts.shape[0]).fit, counts)


def fits(grid):
    heading(
        f"Variational LDA, {ITERATIONS} iterations",
        *("corpus", "K", "threads", "method", "latens s", "scikit-learn s", "ratio"),
        *("perplexity", "scikit-learn's"),
    )
    for (name, n_topics, threads), method in itertools.product(grid.cases(), PEER_METHODS):
        data = split(name)
        case = data.train.astype(float), n_topics, threads, method
        times, models = alternate(
            grid.repeats, ours=partial(with_latens, *case), peer=partial(with_scikit_learn, *case)
        )
        scores = (
            np.mean([data.perplexity(model.components_) for model in fits])
            for fits in models.values()
        )
        row(
            *(name, n_topics, threads, method, f"{times['ours']:.2f}", f"{times['peer']:.1f}"),
            f"**{times['peer'] / times['ours']:.0f}**",
            *(f"{score:.0f}" for score in scores),
        )


def transforming(model, counts, _seed):
    return timed(model.transform, counts)


def inference(grid):
    """Both tools get the same topics, so that they do the same work."""
    heading(
        "transform",
        *("corpus", "K", "threads", "method", "latens ms", "scikit-learn ms", "ratio"),
        *("µs for ten words", "scikit-learn's"),
    )
    for (name, n_topics, threads), method in itertools.product(
        grid.cases(), ("cvb0", "variational")
    ):
        counts = split(name).train.astype(float)
        _, ours = with_latens(counts, n_topics, threads, method, 0)
        theirs = peer(n_topics, threads, "variational", 0).set_params(max_iter=1).fit(counts[:50])
        totals = ours.components_.sum(axis=1, keepdims=True)
        theirs.exp_dirichlet_component_ = np.exp(
            digamma(ours.components_) - digamma(totals), order="C"
        )
        with threadpool_limits(1):
            times, shares = alternate(
                grid.repeats,
                ours=partial(transforming, ours, counts),
                peer=partial(transforming, theirs, counts),
            )
        if method == "variational":
            assert np.abs(shares["ours"][0] - shares["peer"][0]).mean() < 1e-4
        short = [
            counts[[document]] for document in np.argsort(abs(counts.getnnz(axis=1) - 10))[:100]
        ]
        alone = [
            statistics.median(timed(model.transform, one)[0] for one in short)
            for model in (ours, theirs.set_params(n_jobs=1))
        ]
        row(
            *(
                name,
                n_topics,
                threads,
                method,
                *(f"{1e3 * seconds:.0f}" for seconds in times.values()),
            ),
            f"**{times['peer'] / times['ours']:.0f}**",
            *(f"{1e6 * seconds:.0f}" for seconds in alone),
        )
