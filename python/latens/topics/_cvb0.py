"""LDA by collapsed variational inference, as a problem for the EM driver.

The sweep updates the topics in place, so the M-step has only the priors left to learn.
"""

import math
from collections.abc import Iterator

import numpy as np

from latens import _core
from latens._types import Floats
from latens.topics._base import Attributes
from latens.topics._priors import USUAL_ALPHA, USUAL_ETA, Priors, next_prior, opportunities
from latens.topics._problem import SolverProblem, solver_for
from latens.topics._sharded_counts import ShardedCounts
from latens.topics._task import Task

# Bytes. Fixed, so that the same call gives the same model on every machine.
RESPONSIBILITY_BUDGET = 2 * 1024**3
WARM_UP_SWEEPS = 12
# A learned η adds at most this share to a mean topic's counts. With few tokens a topic, a larger
# one blurs the topics, which calls for a larger one still, until they are all the same.
PRIOR_SHARE = 0.15


def can_store(task: Task) -> bool:
    if isinstance(task.counts, ShardedCounts):
        return False
    # Rows are padded to whole vectors, the widest of which hold 16 topics.
    return 2 * task.counts.n_entries * 16 * math.ceil(task.n_topics / 16) <= RESPONSIBILITY_BUDGET


class Cvb0(SolverProblem):
    _lasting = ("_alpha", "_eta", "_sizes", "_objectives", "_is_learning")

    def __init__(self, task: Task, priors: Priors, *, stored: bool) -> None:
        self._task, self._priors, self._starts = task, priors, task.starts()
        self._lengths, self._repeats = task.counts.length_counts
        self._solver = solver_for(task, _core.Cvb0, task.pseudo_counts(priors.eta), stored)

    def start(self) -> None:
        self._alpha, self._eta = self._priors.alpha, float(self._priors.eta.min())
        self._objectives: list[float] = []
        self._is_learning = False
        self._solver.start(next(self._starts))
        self._sweep(None)

    def expect(self) -> float:
        if not self._is_learning and (self._priors.learns_alpha or self._priors.learns_eta):
            self._is_learning = _topics_have_formed(self._objectives)
        # The draws from η do not add up over shards, and are counted once those are merged.
        is_whole = not isinstance(self._task.counts, ShardedCounts)
        count_draws = self._is_learning, self._is_learning and is_whole
        smoothing = self._alpha.tolist(), self._eta, self._totals().tolist(), count_draws
        self._objectives.append(self._sweep(smoothing))
        return self._objectives[-1]

    def _sweep(self, smoothing: tuple[object, ...] | None) -> float:
        objective, alpha_draws = self._solver.expect(smoothing)
        self._alpha_draws = np.array(alpha_draws)
        self._sizes, self._eta_draws = np.array(self._solver.core.summarise_words(self._eta))
        return objective

    def maximise(self) -> None:
        if not self._is_learning:
            return
        if self._priors.learns_alpha:
            chances = opportunities(self._lengths, self._alpha.sum(), self._repeats)
            self._alpha = next_prior(self._priors.pooled(self._alpha_draws), chances, USUAL_ALPHA)
        if self._priors.learns_eta:
            n_words = self._task.counts.n_words
            chances = n_words * opportunities(self._sizes, n_words * self._eta)
            ceiling = max(PRIOR_SHARE * self._sizes.mean() / n_words, USUAL_ETA)
            self._eta = float(min(next_prior(self._eta_draws.sum(), chances, USUAL_ETA), ceiling))

    def parameters(self) -> Attributes:
        order, attributes = self._solver.export(self._alpha, self._eta)
        priors = self._priors.export(order, self._alpha, self._eta)
        return attributes | priors | {"_topic_totals": self._totals()[order]}

    def rough_fit(self) -> tuple[Floats, Floats]:
        """After a few sweeps: the documents' shares, and the words' counts with their prior."""
        self.start()
        for _ in range(WARM_UP_SWEEPS):
            self.expect()
        doc_topic, word_topic = self._solver.read(
            range(self._task.n_topics), self._alpha, self._eta
        )
        self.close()
        word_topic *= self._totals()
        return doc_topic, word_topic

    def _totals(self) -> Floats:
        totals: Floats = self._sizes + self._task.counts.n_words * self._eta
        return totals


def warm_starts(task: Task, alpha: Floats, eta: Floats) -> Iterator[tuple[Floats, Floats]]:
    """Starts for methods that stick in the first optimum they meet, as CVB0 does not."""
    while True:
        yield Cvb0(task, Priors(alpha, eta), stored=can_store(task)).rough_fit()


def _topics_have_formed(objectives: list[float]) -> bool:
    """Whether the steepest climb is over. Until then all looks mixed, and priors would balloon."""
    gains = np.abs(np.diff(objectives))
    return len(gains) > 0 and bool(gains[-1] <= gains.max() / 2)
