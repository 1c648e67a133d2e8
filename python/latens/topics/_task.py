"""What one fit is asked to do, and the reading of its result."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from latens._checks import whole_number
from latens._types import Floats
from latens.topics._base import Attributes
from latens.topics._counts import Counts
from latens.topics._starts import Start, given_start, random_starts

# A seed word's pseudo-count in its topic, as a share of its count in the corpus.
SEED_WEIGHT = 0.5


class Solver(Protocol):
    def export_documents(self, order: Sequence[int], out: Floats) -> None: ...
    def export_words(self, order: Sequence[int], out: Floats) -> None: ...


@dataclass(frozen=True)
class Task:
    counts: Counts
    n_topics: int
    init: Any
    # The columns that each of the first topics is tied to.
    seed_words: list[list[int]]
    rng: np.random.Generator
    threads: int

    def starts(self, *, normalised: bool = True) -> Iterator[Start]:
        if self.init is None:
            return random_starts(self.counts, self.n_topics, self.seed_words, self.rng)
        return iter([given_start(self.init, self.counts, self.n_topics, normalised)])

    def pseudo_counts(self, eta: Floats | None = None) -> Floats | None:
        """The seed words' counts, and what `eta` has above its least value. One row a word."""
        varies = eta is not None and eta.ndim > 0
        if not varies and not self.seed_words:
            return None
        pseudo_counts = np.zeros((self.counts.n_words, self.n_topics))
        for topic, words in enumerate(self.seed_words):
            pseudo_counts[words, topic] = SEED_WEIGHT * self.counts.word_totals[words]
        return pseudo_counts if eta is None else (pseudo_counts.T + (eta - eta.min())).T

    def read(self, solver: Solver, order: Sequence[int]) -> tuple[Floats, Floats]:
        """The solver's document and word probabilities, with one column a topic."""
        doc_topic = np.empty((self.counts.n_documents, self.n_topics))
        word_topic = np.empty((self.counts.n_words, self.n_topics))
        solver.export_documents(order, doc_topic)
        solver.export_words(order, word_topic)
        return doc_topic, word_topic

    def export(self, solver: Solver, *, reorder: bool = True) -> tuple[list[int], Attributes]:
        """The solver's topics by falling share of the corpus, and its parameters in that order."""
        doc_topic = np.empty((self.counts.n_documents, self.n_topics))
        solver.export_documents(range(self.n_topics), doc_topic)
        # Not a matrix product, whose rounding would depend on the BLAS's threads.
        sizes = np.einsum("d,dk->k", self.counts.document_lengths, doc_topic)
        order = np.argsort(-sizes, kind="stable").tolist() if reorder else [*range(self.n_topics)]
        del doc_topic
        doc_topic, word_topic = self.read(solver, order)
        return order, {
            "doc_topic_": doc_topic,
            "topic_word_": word_topic.T,
            "topic_prob_": sizes[order] / sizes.sum(),
            "word_prob_": self.counts.word_totals / self.counts.word_totals.sum(),
            "seed_topics_": [order.index(topic) for topic in range(len(self.seed_words))],
        }


def checked_seed_words(seed_words: Any, counts: Counts, n_topics: int) -> list[list[int]]:
    if seed_words is None:
        return []
    if not isinstance(seed_words, list | tuple) or any(np.ndim(group) != 1 for group in seed_words):
        raise TypeError("seed_words must be a list with one list of columns for each seeded topic.")
    if len(seed_words) > n_topics:
        raise ValueError(
            f"seed_words has {len(seed_words)} groups, but there are {n_topics} topics."
        )
    last = counts.n_words - 1
    groups = [
        sorted({whole_number("A column in seed_words", w, 0, last) for w in group})
        for group in seed_words
    ]
    for number, group in enumerate(groups):
        if not counts.word_totals[group].any():
            raise ValueError(f"seed_words[{number}] has no word that occurs in X.")
    return groups
