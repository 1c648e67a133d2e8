"""Where a fit begins: from the user's parameters, or from randomly chosen documents."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from latens._types import Floats
from latens.topics._counts import Counts
from latens.topics._sharded_counts import AnyCounts

# A topic starts as this much of one document's words, added to the corpus's.
DOCUMENT_WEIGHT = 0.3
MAX_LEANING = 1e6
CANDIDATES_A_TOPIC = 8
MAX_CANDIDATES = 256
TRIALS = 8
COUNT_LIMITS = 1e-8, 1e13

# A seed and the topics' leanings, or document and word weights with one column a topic.
Start: TypeAlias = tuple[int, Counts] | tuple[Floats, Floats]


def random_starts(
    counts: AnyCounts, n_topics: int, seed_words: list[list[int]], rng: np.random.Generator
) -> Iterator[Start]:
    """Each topic leans towards one document. Those with more distinct words are likelier.

    The first topics lean towards their seed words instead.
    """
    sample = counts.sample
    chances = sample.row_sizes / sample.n_entries
    n_candidates = min(
        CANDIDATES_A_TOPIC * n_topics, MAX_CANDIDATES, int(np.count_nonzero(chances))
    )
    while True:
        if n_candidates > n_topics:
            candidates = rng.choice(sample.n_documents, n_candidates, replace=False, p=chances)
            chosen = candidates[_spread_out(_similarities(counts, candidates), n_topics, rng)]
        else:
            chosen = rng.choice(sample.n_documents, n_topics, p=chances)
        yield (
            int(rng.integers(2**63)),
            _leanings(counts, _seeded(counts, sample.take(chosen), seed_words)),
        )


def _similarities(counts: AnyCounts, documents: NDArray[np.int64]) -> Floats:
    """Cosines between the documents, with rare words counting for more."""
    rows = counts.sample.take(documents)
    rarity = np.log1p(counts.word_totals.sum() / counts.word_totals[rows.columns])
    weights = np.sqrt(rows.values) * rarity
    vectors = sparse.csr_array((weights, rows.columns, rows.offsets.astype(np.int64)))
    products: Floats = (vectors @ vectors.T).toarray()
    lengths: Floats = np.sqrt(products.diagonal())
    return products / (lengths[:, np.newaxis] * lengths)


def _spread_out(similarities: Floats, n: int, rng: np.random.Generator) -> list[int]:
    """`n` documents that resemble the rest but not each other, as in greedy k-means++.

    Two topics that start in the same cluster tend to stay there, and leave two others merged.
    """
    chosen: list[int] = []
    nearest = np.zeros(len(similarities))
    for _ in range(n):
        distances = np.cumsum(np.square(1 - nearest))
        trials = np.searchsorted(distances, rng.random(TRIALS) * distances[-1])
        covers = np.maximum(similarities[trials], nearest)
        best = covers.sum(axis=1).argmax()
        chosen.append(trials[best])
        nearest = covers[best]
    return chosen


def _seeded(counts: AnyCounts, rows: Counts, seed_words: list[list[int]]) -> Counts:
    """`rows`, with the first ones replaced by the seed words as often as they occur."""
    if not seed_words:
        return rows
    seeds = sparse.lil_array((len(seed_words), counts.n_words))
    for topic, words in enumerate(seed_words):
        seeds[topic, words] = counts.word_totals[words]
    matrix = sparse.vstack([seeds, rows.matrix()[len(seed_words) :]], format="csr")
    return Counts.wrap(matrix, matrix.data)


def _leanings(counts: AnyCounts, rows: Counts) -> Counts:
    """How many times likelier each document's words are in it than in the corpus, scaled."""
    in_document = rows.values / np.repeat(rows.document_lengths, rows.row_sizes)
    lift = in_document * counts.word_totals.sum() / counts.word_totals[rows.columns]
    return replace(rows, values=np.minimum(DOCUMENT_WEIGHT * lift, MAX_LEANING).astype(np.float32))


def is_pair(init: Any) -> bool:
    return isinstance(init, tuple | list) and len(init) == 2 and np.ndim(init[0]) == 2


def given_start(init: Any, counts: AnyCounts, n_topics: int, normalised: bool) -> Start:
    """`init` is a topic-word matrix, or a pair of a document-topic and a topic-word matrix."""
    n_documents = counts.in_memory.n_documents
    doc_topic, topic_word = init if is_pair(init) else (np.ones((n_documents, n_topics)), init)
    topic_word = _weights(topic_word, "topic-word", (n_topics, counts.n_words))
    doc_topic = _weights(doc_topic, "document-topic", (n_documents, n_topics))
    topics = topic_word / topic_word.sum(axis=1, keepdims=True)
    if len({topic.tobytes() for topic in topics.astype(np.float32)}) < n_topics:
        raise ValueError(
            "init has identical topics, and EM cannot part them. "
            "Make them differ, or use init=None for a random start."
        )
    if normalised:
        return doc_topic / doc_topic.sum(axis=1, keepdims=True), topics.T
    if np.allclose(topic_word.sum(axis=1), 1):  # probabilities, where counts are wanted
        topic_word = topics * (counts.word_totals.sum() / n_topics)
    return np.clip(doc_topic, *COUNT_LIMITS), np.clip(topic_word.T, *COUNT_LIMITS)


def _weights(weights: Any, kind: str, shape: tuple[int, int]) -> Floats:
    try:
        rows = np.asarray(weights, dtype=np.float64)
    except (TypeError, ValueError):
        raise TypeError(f"init must be None or hold a {kind} matrix, not {weights!r}.") from None
    if rows.shape != shape:
        raise ValueError(f"init's {kind} matrix must have shape {shape}, not {rows.shape}.")
    totals: Floats = rows.sum(axis=1, keepdims=True)
    if not ((rows >= 0).all() and np.isfinite(totals).all() and totals.all()):
        raise ValueError(f"init's {kind} matrix must be finite and non-negative, with no zero row.")
    return rows
