"""What one fit is asked to do."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from latens._checks import whole_number
from latens._types import Floats
from latens.topics._sharded_counts import AnyCounts
from latens.topics._starts import Start, given_start, random_starts

# A seed word's pseudo-count in its topic, as a share of its count in the corpus.
SEED_WEIGHT = 0.5


@dataclass(frozen=True)
class Task:
    counts: AnyCounts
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


def checked_seed_words(seed_words: Any, counts: AnyCounts, n_topics: int) -> list[list[int]]:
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
