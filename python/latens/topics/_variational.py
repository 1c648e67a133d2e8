"""LDA by variational inference, in batch or online, as problems for the EM driver."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar, Literal, NamedTuple

import numpy as np
from scipy.special import digamma, gammaln

from latens import _core
from latens._types import Floats
from latens.topics._base import Attributes
from latens.topics._dirichlet import likeliest, log_normaliser
from latens.topics._priors import LOWEST, Priors
from latens.topics._problem import SolverProblem, solver_for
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


class Batch(SolverProblem):
    """The E-step is over the whole corpus. Neither it nor the M-step can lower the bound."""

    _lasting: ClassVar[tuple[str, ...]] = ("_alpha", "_eta", "_totals", "_terms", "_gamma")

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
        self._solver = solver_for(
            task, _core.Variational, self._pseudo_counts, batch_size, patience
        )
        self._bound = 0.0

    def start(self) -> None:
        self._alpha, self._eta = self._priors.alpha, float(self._priors.eta.min())
        self._totals = np.array(self._solver.start(next(self._starts)))
        self._log_sums = np.zeros(self._task.n_topics)
        self._gamma: Literal["previous", "even", "better"]
        self._gamma = "even" if self._task.init is None else "previous"
        self._read_words()

    def expect(self) -> float:
        self._bound = self._prior_terms() + self._infer(None)
        return self._bound

    def maximise(self) -> None:
        self._update(step=1, scale=1)
        self._gamma = "better"
        self._read_words()
        self._learn_priors(step=1)

    def parameters(self, *, reorder: bool = True) -> Attributes:
        order, attributes = self._solver.export(reorder=reorder)
        return (
            attributes
            | self._priors.export(order, self._alpha, self._eta)
            | {
                "_topic_totals": self._totals[order],
                "_bound": self._bound,
            }
        )

    def _infer(self, batch: int | None) -> float:
        """The E-step, on one batch or on all. Returns the documents' part of the bound."""
        by_topic = self._alpha.tolist(), self._totals.tolist()
        bound, log_sums = self._solver.expect(batch, *by_topic, self._eta > 0, self._gamma)
        self._log_sums += log_sums
        return bound

    def _update(self, step: float, scale: float) -> None:
        self._totals = np.array(self._solver.core.update(self._eta, step, scale))

    def _read_words(self) -> None:
        """For each topic, the sum of ψ(λ), and what else the bound needs of λ."""
        self._terms = np.array(self._solver.core.word_terms() if self._eta else ())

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
            mean_log = np.mean(self._terms[0] / n_words - digamma(self._totals), keepdims=True)
            best = likeliest(np.array([self._eta]), mean_log, repeats=n_words, limits=LIMITS)
            self._eta += step * (float(best[0]) - self._eta)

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
        digamma_sums, remainders = self._terms
        by_topic = remainders + self._eta * digamma_sums - totals
        return float(
            bound + np.sum(by_topic - gammaln(totals) + (totals - prior_totals) * digamma(totals))
        )


class Online(Batch):
    """λ moves after every batch of documents. An iteration is one pass over them all."""

    _lasting = (*Batch._lasting, "_updates", "_has_begun")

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
        self._batches = range(math.ceil(task.counts.n_documents / pace.batch_size))
        shuffled = replace(task, counts=task.counts.in_memory.take(self._shuffled))
        super().__init__(shuffled, priors, starts, patience, pace.batch_size)

    def start(self) -> None:
        super().start()
        self._gamma, self._updates, self._has_begun = "even", 0.0, False

    def expect(self) -> float:
        # The driver scores the start, which here would be a whole pass that it did not count.
        if not self._has_begun:
            return -math.inf
        of_priors, total = self._prior_terms(), self._task.counts.n_documents
        return of_priors + math.fsum(self._learn_from(batch, total) for batch in self._batches)

    def maximise(self) -> None:
        if self._has_begun:
            self._read_words()
            self._learn_priors(step=1)
        self._has_begun = True

    def parameters(self, *, reorder: bool = True) -> Attributes:
        # The history is of a moving model. One more pass gives the γ and the bound of the last.
        self._read_words()
        super().expect()
        return self._in_order(reorder)

    def take_in(self, updates: float, total_documents: float, *, reorder: bool) -> Attributes:
        """One pass over these documents, as part of a stream that has had `updates` already."""
        self.start()
        self._updates = updates
        self._bound, kept = self._prior_terms(), 1.0
        for batch in self._batches:
            self._bound += self._learn_from(batch, total_documents)
            kept *= 1 - self._step
        self._read_words()
        self._learn_priors(step=1 - kept)
        return self._in_order(reorder)

    def _learn_from(self, batch: int, total_documents: float) -> float:
        bound = self._infer(batch)
        size, decay, offset = self._pace
        in_batch = min(size, self._task.counts.n_documents - batch * size)
        # Part of a batch is part of a step, or a single document could undo the model.
        part = in_batch / min(size, total_documents)
        self._updates += part
        self._step = min(part * (offset + self._updates) ** -decay, 1)
        self._update(self._step, total_documents / in_batch)
        return bound

    def _in_order(self, reorder: bool) -> Attributes:
        attributes = super().parameters(reorder=reorder)
        doc_topic: Floats = attributes["doc_topic_"][np.argsort(self._shuffled)]
        return attributes | {"doc_topic_": doc_topic, "_updates": self._updates}
