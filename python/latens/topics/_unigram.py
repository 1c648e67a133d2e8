"""The unigram model."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.special import xlogy

from latens._checks import real_number
from latens._types import Floats
from latens.topics._priors import HIGHEST
from latens.topics._probabilistic import FoldIn, ProbabilisticEstimator
from latens.topics._sharded_counts import as_training_counts


class Unigram(ProbabilisticEstimator):
    """One distribution of words for the whole corpus: the baseline that topics must beat.

    Parameters
    ----------
    topic_word_prior : float
        Added to every word's count.
    n_jobs : int, optional
        Threads. By default OMP_NUM_THREADS if set, else every core.

    Examples
    --------
    >>> Unigram(topic_word_prior=1).fit([[3, 1, 0], [3, 0, 0]]).topic_word_
    array([[0.7, 0.2, 0.1]])
    """

    def __init__(self, *, topic_word_prior: float = 0.01, n_jobs: int | None = None) -> None:
        self.topic_word_prior = topic_word_prior
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: object = None) -> Self:
        """Count the words."""
        prior = real_number("topic_word_prior", self.topic_word_prior, 0, HIGHEST)
        counts = as_training_counts(X)
        totals = counts.word_totals
        words = (totals + prior) / (totals + prior).sum()
        fitted = {
            "topic_word_": words[np.newaxis],
            "topic_prob_": np.ones(1),
            "word_prob_": totals / totals.sum(),
            "history_": np.array([xlogy(totals, words).sum()]),
            "converged_": True,
        }
        if counts is counts.in_memory:
            fitted["doc_topic_"] = np.ones((counts.n_documents, 1))
        self._adopt(X, fitted)
        return self

    def document_unigrams(self, X: Any) -> sparse.csr_matrix:
        """Each document's own distribution of words: its counts over their sum."""
        counts = self._new_counts(X)
        shares = counts.values / np.repeat(counts.document_lengths, counts.row_sizes)
        shape = counts.n_documents, counts.n_words
        return sparse.csr_matrix((shares, counts.columns, counts.offsets), shape, copy=True)

    def _fold_in(self) -> FoldIn:
        return FoldIn(np.zeros(1), np.ones(1), one_topic=True)

    def _draw_shares(self, n_documents: int, rng: np.random.Generator) -> Floats:
        return np.ones((n_documents, 1))
