"""LDA by variational inference, in batch or online, as problems for the EM driver."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import digamma, gammaln

from latens import _core
from latens._types import Floats
from latens.topics._base import Attributes
from latens.topics._dirichlet import likeliest, log_normaliser
from latens.topics._priors import LOWEST, Priors
from latens.topics._starts import Start
from latens.topics._task import Task

# Learned priors stop here, beyond which rounding would swamp the bound.
LIMITS = LOWEST, 100.0
HIGHEST_GIVEN = 1e4


class Pace(NamedTuple):
    """The online method's batches, and its step (offset + updates) ** -decay."""

    batch_size: int
    decay: float
    offset: float


class Batch:
    """The E-step is over the whole corpus. Neither it nor the M-step can lower the bound."""

    def __init__(
        self,
        task: Task,
        priors: Priors,
        starts: Iterator[Start],
        patience: tuple[float, int],
        batch_size: int | None = None,
    ) -> None:
        if max(priors.alpha.max(), priors.eta.min()) > HIGHEST_GIVEN:
            raise ValueError(
                f"doc_topic_prior and topic_word_prior must be at most {HIGHEST_GIVEN:,.0f} "
                "for the variational methods."
            )
        self._task, self._priors, self._starts = task, priors, starts
        self._pseudo_counts = task.pseudo_counts(priors.eta)
        self._solver = _core.Variational(
            task.counts, task.n_topics, batch_size, patience, self._pseudo_counts, task.threads
        )
        self.n_shards = self._solver.n_shards
        self._bound = 0.0

    def start(self) -> None:
        self._alpha, self._eta = self._priors.alpha, float(self._priors.eta.min())
        self._solver.set_priors(self._alpha.tolist(), self._eta)
        self._solver.start(next(self._starts))
        self._log_sums = np.zeros(self._task.n_topics)
        self._gamma: Literal["previous", "even", "better"]
        self._gamma = "even" if self._task.init is None else "previous"
        self._read_words()

    def expect(self, shard: int) -> float:
        bound, log_sums = self._solver.expect(shard, self._gamma)
        self._log_sums += log_sums
        self._bound = bound + (self._bound if shard else self._prior_terms())
        return bound if shard else self._bound

    def maximise(self) -> None:
        self._solver.update(1, 1)
        self._gamma = "better"
        self._read_words()
        self._learn_priors(step=1)

    def parameters(self, *, reorder: bool = True) -> Attributes:
        order, attributes = self._task.export(self._solver, reorder=reorder)
        return (
            attributes
            | self._priors.export(order, self._alpha, self._eta)
            | {
                "_topic_totals": self._totals[order],
                "_bound": self._bound,
            }
        )

    def _read_words(self) -> None:
        self._totals = np.array(self._solver.topic_totals)
        if self._eta:
            self._digamma_sums, self._remainders = np.array(self._solver.word_terms())

    def _learn_priors(self, step: float) -> None:
        mean_logs = self._log_sums / self._task.counts.n_documents
        self._log_sums = np.zeros_like(mean_logs)
        if self._priors.learns_alpha:
            # The step is taken in the statistics, since a few documents alone have no best α.
            current = digamma(self._alpha) - digamma(self._alpha.sum())
            target = self._priors.pooled(current + step * (mean_logs - current))
            self._alpha = likeliest(self._alpha, target, limits=LIMITS)
        if self._priors.learns_eta and self._pseudo_counts is None:
            n_words = self._task.counts.n_words
            mean_log = np.mean(self._digamma_sums / n_words - digamma(self._totals), keepdims=True)
            best = likeliest(np.array([self._eta]), mean_log, repeats=n_words, limits=LIMITS)
            self._eta += step * (float(best[0]) - self._eta)
        self._solver.set_priors(self._alpha.tolist(), self._eta)

    def _prior_terms(self) -> float:
        """The parts of the bound that belong to no document: α's constant, and -KL(q(β) ‖ p(β))."""
        counts, totals = self._task.counts, self._totals
        bound = counts.n_documents * log_normaliser(self._alpha)
        if not self._eta:
            return bound
        prior_totals = counts.n_words * self._eta
        if self._pseudo_counts is None:
            bound += len(totals) * log_normaliser(np.array([self._eta]), counts.n_words)
        else:
            prior_totals += self._pseudo_counts.sum(axis=0)
            bound += gammaln(prior_totals).sum() - gammaln(self._pseudo_counts + self._eta).sum()
        by_topic = self._remainders + self._eta * self._digamma_sums - totals
        return float(
            bound + np.sum(by_topic - gammaln(totals) + (totals - prior_totals) * digamma(totals))
        )


class Online(Batch):
    """λ moves after every batch of documents. An iteration is one pass over them all."""

    def __init__(
        self,
        task: Task,
        priors: Priors,
        starts: Iterator[Start],
        patience: tuple[float, int],
        pace: Pace,
    ) -> None:
        # In a corpus sorted by subject, later batches would undo what earlier ones taught.
        self._shuffled = task.rng.permutation(task.counts.n_documents)
        self._pace = pace
        shuffled = replace(task, counts=task.counts.take(self._shuffled))
        super().__init__(shuffled, priors, starts, patience, pace.batch_size)

    def start(self) -> None:
        super().start()
        self._gamma, self._updates, self._has_begun = "even", 0.0, False

    def expect(self, shard: int) -> float:
        # The driver scores the start, which here would be a whole pass that it did not count.
        if not self._has_begun:
            return -math.inf
        return self._learn_from(shard, self._task.counts.n_documents)

    def maximise(self) -> None:
        if self._has_begun:
            self._read_words()
            self._learn_priors(step=1)
        self._has_begun = True

    def parameters(self, *, reorder: bool = True) -> Attributes:
        # The history is of a moving model. One more pass gives the γ and the bound of the last.
        self._read_words()
        for shard in range(self.n_shards):
            super().expect(shard)
        return self._in_order(reorder)

    def take_in(self, updates: float, total_documents: float, *, reorder: bool) -> Attributes:
        """One pass over these documents, as part of a stream that has had `updates` already."""
        self.start()
        self._updates = updates
        kept = 1.0
        for shard in range(self.n_shards):
            self._learn_from(shard, total_documents)
            kept *= 1 - self._step
        self._read_words()
        self._learn_priors(step=1 - kept)
        return self._in_order(reorder)

    def _learn_from(self, shard: int, total_documents: float) -> float:
        bound = super().expect(shard)
        size, decay, offset = self._pace
        in_batch = min(size, self._task.counts.n_documents - shard * size)
        # Part of a batch is part of a step, or a single document could undo the model.
        part = in_batch / min(size, total_documents)
        self._updates += part
        self._step = min(part * (offset + self._updates) ** -decay, 1)
        self._solver.update(self._step, total_documents / in_batch)
        return bound

    def _in_order(self, reorder: bool) -> Attributes:
        attributes = super().parameters(reorder=reorder)
        doc_topic: Floats = attributes["doc_topic_"][np.argsort(self._shuffled)]
        return attributes | {"doc_topic_": doc_topic, "_updates": self._updates}
