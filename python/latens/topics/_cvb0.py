"""LDA by collapsed variational inference, as a problem for the EM driver.

The sweep updates the topics in place, so the M-step has only the priors left to learn.
"""

from collections.abc import Iterator

import numpy as np

from latens import _core
from latens._types import Floats
from latens.topics._base import Attributes, export
from latens.topics._counts import Counts
from latens.topics._priors import USUAL_ALPHA, USUAL_ETA, next_prior, opportunities, token_weight
from latens.topics._starts import Start


class Cvb0:
    """`alpha` and `eta` are the given priors, or None for one that is learned."""

    n_shards = 1

    def __init__(
        self,
        counts: Counts,
        n_topics: int,
        starts: Iterator[Start],
        *,
        alpha: Floats | None,
        eta: Floats | None,
        method: str,
        threads: int,
    ) -> None:
        self._counts, self._n_topics, self._starts, self._method = counts, n_topics, starts, method
        if (weight := token_weight(counts)) < 1:
            alpha = np.array(USUAL_ALPHA * weight) if alpha is None else alpha
            eta = np.array(USUAL_ETA * weight) if eta is None else eta
        self._given_alpha, self._given_eta = alpha, eta
        self._lengths, self._repeats = np.unique(counts.document_lengths, return_counts=True)
        pseudo_counts = None
        if eta is not None and eta.ndim:
            pseudo_counts = np.broadcast_to(eta - eta.min(), (n_topics, counts.n_words)).T
        self._solver = _core.Cvb0(counts, n_topics, method == "cvb0", pseudo_counts, threads)

    def start(self) -> None:
        alpha, eta = self._given_alpha, self._given_eta
        self._alpha = np.full(self._n_topics, USUAL_ALPHA if alpha is None else alpha)
        self._eta = USUAL_ETA if eta is None else float(eta.min())
        self._solver.set_priors(self._alpha.tolist(), self._eta)
        self._objectives: list[float] = []
        self._is_learning = False
        self._solver.start(next(self._starts))

    def expect(self, shard: int) -> float:
        if not self._is_learning and (self._given_alpha is None or self._given_eta is None):
            self._is_learning = _topics_have_formed(self._objectives)
        objective, by_topic = self._solver.sweep(self._is_learning)
        self._sizes, self._alpha_draws, self._eta_draws = np.array(by_topic)
        self._objectives.append(objective)
        return objective

    def maximise(self) -> None:
        if not self._is_learning:
            return
        if self._given_alpha is None:
            chances = opportunities(self._lengths, self._alpha.sum(), self._repeats)
            self._alpha = next_prior(self._alpha_draws, chances, USUAL_ALPHA)
        if self._given_eta is None:
            n_words = self._counts.n_words
            chances = n_words * opportunities(self._sizes, n_words * self._eta)
            self._eta = float(next_prior(self._eta_draws.sum(), chances, USUAL_ETA))
        self._solver.set_priors(self._alpha.tolist(), self._eta)

    def parameters(self) -> Attributes:
        order, attributes = export(self._solver, self._counts, self._n_topics)
        eta = self._given_eta
        totals = self._sizes + self._counts.n_words * self._eta
        return attributes | {
            "method_": self._method,
            "doc_topic_prior_": self._alpha[order],
            "topic_word_prior_": (
                self._eta if eta is None or not eta.ndim else eta[order] if eta.ndim == 2 else eta
            ),
            "_topic_totals": totals[order],
        }


def _topics_have_formed(objectives: list[float]) -> bool:
    """Whether the steepest climb is over. Until then all looks mixed, and priors would balloon."""
    gains = np.abs(np.diff(objectives))
    return len(gains) > 0 and bool(gains[-1] <= gains.max() / 2)
