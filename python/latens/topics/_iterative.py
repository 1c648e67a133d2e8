"""Fitting a probabilistic topic model by EM."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np

from latens import _core
from latens._checkpoint import Checkpoint
from latens._checks import generator, is_auto, real_number, thread_count, whole_number
from latens._em import Resumable, Schedule, run_em
from latens._types import Seed
from latens.topics._base import Attributes, checked_topics
from latens.topics._probabilistic import ProbabilisticEstimator
from latens.topics._sharded_counts import AnyCounts, ShardedCounts, as_training_counts
from latens.topics._starts import is_pair
from latens.topics._task import Task, checked_seed_words

# With n_init="auto", all starts together take about this many steps an iteration.
RESTART_BUDGET = 4 * 10**6
# However small the shards, a pass over them costs as much as this.
LEAST_SHARDED_STEPS = 10**6
AUTO_TOL = 5e-5


class IterativeEstimator(ProbabilisticEstimator):
    _state: ClassVar[Mapping[str, Any]] = {**ProbabilisticEstimator._state, "seed_topics_": list}
    _most_starts: ClassVar[int] = 8
    _is_resumable = True

    n_components: int
    seed_words: Sequence[Sequence[int]] | None
    max_iter: int
    tol: float | str
    n_init: int | str
    init: Any
    random_state: Seed
    progress: bool | None

    seed_topics_: list[int]

    @abstractmethod
    def _problem(self, task: Task) -> Resumable[Attributes]: ...

    def fit(self, X: Any, y: object = None) -> Self:
        """Fit to counts with one row a document and one column a word."""
        return self._fit(X, None)

    def _fit(self, X: Any, checkpoint: Checkpoint | None) -> Self:
        if checkpoint and self.random_state is None:
            rng = generator(checkpoint.seed)
        else:
            rng = generator(self.random_state)
        data = X
        if isinstance(X, ShardedCounts) and (reason := self._needs_every_document()):
            data = X.gathered(reason)
        task = self._task(as_training_counts(data), rng)
        least = LEAST_SHARDED_STEPS if isinstance(task.counts, ShardedCounts) else 0
        schedule = self._schedule(steps=max(task.counts.n_entries * max(task.n_topics, 8), least))
        known = self._before_fitting(task)
        if checkpoint:
            checkpoint.claim(self._description(task))
        problem, label = self._problem(task), type(self).__name__
        fit = run_em(problem, schedule, label=label, progress=self.progress, checkpoint=checkpoint)
        problem.close()
        outcome = {"history_": np.array(fit.history), "converged_": fit.converged}
        self._adopt(X, known | fit.parameters | outcome)
        return self

    def _needs_every_document(self) -> str | None:
        """The setting that keeps this fit from working in shards, if any does."""
        return "An init with a row for each document" if is_pair(self.init) else None

    def _description(self, task: Task) -> list[Any]:
        """All that the course of the fit depends on."""
        settings = self.get_params() | {"n_jobs": None, "progress": None}
        # Only a solver in memory has a table that is laid out for the processor's vectors.
        level = None if isinstance(task.counts, ShardedCounts) else _core.simd_level()
        numbers = task.rng.bit_generator.state
        return [type(self).__name__, settings, numbers, task.counts.digests, level]

    def _before_fitting(self, task: Task) -> Attributes:
        """The fitted attributes that do not depend on the outcome."""
        return {}

    def _task(self, counts: AnyCounts, rng: np.random.Generator) -> Task:
        n_topics = checked_topics(self.n_components, counts.in_memory.n_documents, counts.n_words)
        seed_words = checked_seed_words(self.seed_words, counts, n_topics)
        return Task(
            counts,
            n_topics,
            self.init,
            seed_words,
            rng,
            thread_count(self.n_jobs),
        )

    def _schedule(self, steps: int) -> Schedule:
        affordable = min(max(RESTART_BUDGET // steps, 1), self._most_starts)
        n_init = affordable if is_auto(self.n_init) else whole_number("n_init", self.n_init, 1)
        return Schedule(
            max_iter=whole_number("max_iter", self.max_iter, 1),
            tol=self._auto_tol(steps) if is_auto(self.tol) else real_number("tol", self.tol, 0),
            n_init=n_init if self.init is None else 1,
        )

    def _auto_tol(self, steps: int) -> float:
        """The tolerance for a fit whose iterations take `steps`."""
        return AUTO_TOL
