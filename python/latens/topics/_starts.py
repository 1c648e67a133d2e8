"""Where a fit begins: from the user's parameters, or from randomly chosen documents."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np

from latens._types import Floats
from latens.topics._counts import Counts

# A topic starts as this much of one document's words, added to the corpus's.
DOCUMENT_WEIGHT = 0.3
MAX_LEANING = 1e6

# A seed and the topics' leanings, or document and word weights with one column a topic.
Start: TypeAlias = tuple[int, Counts] | tuple[Floats, Floats]


def random_starts(counts: Counts, n_topics: int, rng: np.random.Generator) -> Iterator[Start]:
    """Each topic leans towards one document, drawn in proportion to its distinct words."""
    chances = counts.row_sizes / len(counts.values)
    replace = n_topics > np.count_nonzero(chances)
    total = counts.word_totals.sum()
    while True:
        chosen = rng.choice(counts.n_documents, n_topics, replace=replace, p=chances)
        sizes = counts.row_sizes[chosen]
        entries = np.concatenate([np.arange(*counts.offsets[d : d + 2], dtype=int) for d in chosen])
        words = counts.columns[entries]
        in_document = counts.values[entries] / np.repeat(counts.document_lengths[chosen], sizes)
        lift = in_document * total / counts.word_totals[words]
        leanings = np.minimum(DOCUMENT_WEIGHT * lift, MAX_LEANING).astype(np.float32)
        offsets = np.cumulative_sum(sizes, include_initial=True).astype(np.uintp)
        yield int(rng.integers(2**63)), Counts(offsets, words, leanings, counts.n_words)


def given_start(init: Any, counts: Counts, n_topics: int) -> Start:
    """`init` is a topic-word matrix, or a pair of a document-topic and a topic-word matrix."""
    is_pair = isinstance(init, tuple | list) and len(init) == 2 and np.ndim(init[0]) == 2
    doc_topic, topic_word = init if is_pair else (np.ones((counts.n_documents, n_topics)), init)
    topic_word = _distributions(topic_word, "topic-word", (n_topics, counts.n_words))
    doc_topic = _distributions(doc_topic, "document-topic", (counts.n_documents, n_topics))
    if n_topics > 1 and np.allclose(topic_word, topic_word[0], rtol=1e-6, atol=0):
        raise ValueError(
            "init has identical topics, and EM cannot part them. "
            "Make them differ, or use init=None for a random start."
        )
    return doc_topic, topic_word.T


def _distributions(weights: Any, kind: str, shape: tuple[int, int]) -> Floats:
    try:
        rows = np.asarray(weights, dtype=np.float64)
    except (TypeError, ValueError):
        raise TypeError(f"init must be None or hold a {kind} matrix, not {weights!r}.") from None
    if rows.shape != shape:
        raise ValueError(f"init's {kind} matrix must have shape {shape}, not {rows.shape}.")
    totals: Floats = rows.sum(axis=1, keepdims=True)
    if not ((rows >= 0).all() and np.isfinite(totals).all() and totals.all()):
        raise ValueError(f"init's {kind} matrix must be finite and non-negative, with no zero row.")
    return rows / totals
