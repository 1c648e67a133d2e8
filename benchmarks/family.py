"""LSA against PROPACK, coherence against tomotopy's, and the mixture against k-means."""

import itertools
import re
from functools import partial

import numpy as np
from scipy.sparse.linalg import svds
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfTransformer
from sklearn.metrics import normalized_mutual_info_score
from threadpoolctl import threadpool_limits

from benchmarks.corpora import path, split
from benchmarks.measuring import alternate, heading, row, timed
from latens import TopicModel
from latens.text import Vectorizer, read_corpus
from latens.topics import LSA, MixtureOfUnigrams, coherence

RANK = 100


def with_lsa(matrix, threads, seed):
    return timed(lambda: LSA(RANK, n_jobs=threads, random_state=seed).fit(matrix).singular_values_)


def with_propack(matrix, threads, seed):
    with threadpool_limits(threads):
        return timed(lambda: np.sort(svds(matrix, RANK, solver="propack", rng=seed)[1])[::-1])


def lsa(grid):
    heading(
        f"LSA of TF-IDF, k={RANK}",
        "corpus",
        "threads",
        "latens s",
        "PROPACK s",
        "ratio",
        "worst relative error",
    )
    for name, threads in itertools.product(grid.corpora, grid.threads):
        case = TfidfTransformer().fit_transform(split(name).train), threads
        times, values = alternate(
            grid.repeats + 2, ours=partial(with_lsa, *case), peer=partial(with_propack, *case)
        )
        error = np.abs(np.divide(values["ours"], values["peer"]) - 1).max()
        row(
            name,
            threads,
            *(f"{seconds:.3f}" for seconds in times.values()),
            f"**{times['peer'] / times['ours']:.1f}**",
            f"{error:.0e}",
        )


def with_coherence(topics, texts, measure, threads, _seed):
    return timed(lambda: coherence(topics, texts, measure, n_jobs=threads))


def with_tomotopy(topics, corpus, measure, _seed):
    from tomotopy.coherence import Coherence

    def score():
        scorer = Coherence(
            corpus, coherence=measure, targets={word for top in topics for word in top}
        )
        return np.mean([scorer.get_score(words=top) for top in topics])

    return timed(score)


def coherences(grid):
    from tomotopy.utils import Corpus

    heading(
        "Coherence of 20 topics in 20 Newsgroups",
        "measure",
        "threads",
        "latens ms",
        "tomotopy ms",
        "ratio",
        "value",
        "tomotopy's",
    )
    words = (re.findall("[a-z]{3,}", text.lower()) for text in read_corpus(path("20NG")).texts)
    texts = list(
        filter(None, ([word for word in text if word not in ENGLISH_STOP_WORDS] for text in words))
    )
    topics = TopicModel(20, random_state=0).fit(texts).top_words(10)
    corpus = Corpus()
    for text in texts:
        corpus.add_doc(text)
    for measure, threads in itertools.product(("c_npmi", "c_v", "u_mass"), grid.threads):
        ours = partial(with_coherence, topics, texts, measure, threads)
        times, values = alternate(
            grid.repeats, ours=ours, peer=partial(with_tomotopy, topics, corpus, measure)
        )
        row(
            *(measure, threads, *(f"{1e3 * seconds:.0f}" for seconds in times.values())),
            f"**{times['peer'] / times['ours']:.1f}**",
            *(f"{found[0]:.4f}" for found in values.values()),
        )


def short_texts(grid):
    heading("Clustering Stack Overflow titles, K=20", "model", "seconds", "NMI")
    titles = read_corpus(path("stackoverflow_titles.jsonl.gz"))
    counts, weights = (
        Vectorizer(weighting=kind).fit_transform(titles) for kind in ("count", "tfidf")
    )
    jobs = {
        "MixtureOfUnigrams": lambda seed: timed(
            lambda: MixtureOfUnigrams(20, random_state=seed).fit(counts).predict(counts)
        ),
        "k-means on TF-IDF, ten starts": lambda seed: timed(
            KMeans(20, n_init=10, random_state=seed).fit_predict, weights
        ),
    }
    times, clusters = alternate(grid.repeats + 2, **jobs)
    for name in jobs:
        scores = [normalized_mutual_info_score(titles.labels, found) for found in clusters[name]]
        row(name, f"{times[name]:.2f}", f"{np.mean(scores):.3f}")
