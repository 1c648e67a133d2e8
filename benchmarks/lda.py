"""LDA with default stopping, against tomotopy's Gibbs sampler and topica's CVB0."""

import itertools
import warnings
from functools import partial

import numpy as np

from benchmarks.corpora import ALPHA, ETA, split
from benchmarks.measuring import alternate, at_level, heading, row, timed
from latens.topics import LDA

GIBBS_SWEEPS = 500
TOPICA_SWEEPS = 20


def with_latens(data, n_topics, threads, seed, **settings):
    priors = {"doc_topic_prior": ALPHA, "topic_word_prior": ETA}
    model = LDA(n_topics, n_jobs=threads, random_state=seed, **priors, **settings)
    return timed(lambda: model.fit(data.train).topic_word_)


def with_tomotopy(data, n_topics, threads, seed):
    import tomotopy

    model = tomotopy.LDAModel(k=n_topics, alpha=ALPHA, eta=ETA, seed=seed + 1)
    model.optim_interval = 0  # keeps the priors as given
    for tokens in data.tokens():
        model.add_doc(tokens)
    with warnings.catch_warnings(action="ignore"):  # that threads make its result vary
        model.train(0, workers=threads)
        seconds, _ = timed(lambda: model.train(GIBBS_SWEEPS, workers=threads))
    topics = [model.get_topic_word_dist(topic) for topic in range(n_topics)]
    return seconds, in_column_order(topics, model.used_vocabs)


def with_topica(data, n_topics, threads, seed):
    import topica

    corpus = topica.Corpus.from_documents(data.tokens())
    priors = {"alpha_sum": ALPHA * n_topics, "beta": ETA, "optimize_interval": 0}
    model = topica.LDA(n_topics, sampler="cvb0", seed=seed, num_threads=threads, **priors)
    settings = {"iters": TOPICA_SWEEPS, "progress": False, "keep_theta_draws": False}
    seconds, _ = timed(lambda: model.fit(corpus, **settings))
    return seconds, in_column_order(model.topic_word, model.vocabulary)


def in_column_order(topics, vocabulary):
    return np.array(topics)[:, np.argsort([int(word) for word in vocabulary])]


def time_to_reach(perplexity, data, fit, repeats):
    """The time of the shortest fit tried whose mean perplexity is no higher."""
    for max_iter in 10, 15, 20, 25, 30, 40, 60, 100:
        times, fits = alternate(repeats, ours=partial(fit, max_iter=max_iter, tol=0))
        if np.mean([data.perplexity(topics) for topics in fits["ours"]]) <= perplexity:
            return times["ours"]
    return np.inf


def against_samplers(grid):
    heading(
        "LDA",
        *("corpus", "K", "threads", "SIMD", "latens s", "tomotopy s", "ratio"),
        *("perplexity", "tomotopy's", "NPMI", "tomotopy's"),
        *("topica's perplexity", "topica s", "latens s to it", "ratio"),
    )
    for name, n_topics, threads in grid.cases():
        data = split(name)
        case = data, n_topics, threads
        ours = {level: at_level(level, partial(with_latens, *case)) for level in grid.levels}
        peers = {"tomotopy": partial(with_tomotopy, *case), "topica": partial(with_topica, *case)}
        times, fits = alternate(grid.repeats, **ours, **peers)
        perplexity = {tool: np.mean(list(map(data.perplexity, fits[tool]))) for tool in fits}
        npmi = {tool: np.mean(list(map(data.npmi, fits[tool]))) for tool in fits}
        for level, fit in ours.items():
            level_with_topica = time_to_reach(perplexity["topica"], data, fit, grid.repeats)
            row(
                *(
                    name,
                    n_topics,
                    threads,
                    level,
                    f"{times[level]:.2f}",
                    f"{times['tomotopy']:.1f}",
                ),
                f"**{times['tomotopy'] / times[level]:.0f}**",
                *(f"{perplexity[tool]:.0f}" for tool in (level, "tomotopy")),
                *(f"{npmi[tool]:.3f}" for tool in (level, "tomotopy")),
                *(
                    f"{perplexity['topica']:.0f}",
                    f"{times['topica']:.1f}",
                    f"{level_with_topica:.2f}",
                ),
                f"**{times['topica'] / level_with_topica:.0f}**",
            )


def methods(grid):
    """Default settings, learned priors among them, and latens's own perplexity."""
    heading("LDA methods", "corpus", "K", "method", "iterations", "seconds", "perplexity", "NPMI")
    for name, n_topics in itertools.product(grid.corpora[:2], grid.topics):
        data = split(name)
        for method in "cvb0", "cvb0-stateless", "variational", "online":
            model = LDA(n_topics, method=method, n_jobs=grid.threads[-1], random_state=0)
            seconds, _ = timed(model.fit, data.train)
            quality = f"{model.perplexity(data.test):.0f}", f"{data.npmi(model.topic_word_):.3f}"
            row(name, n_topics, method, model.n_iter_, f"{seconds:.2f}", *quality)
