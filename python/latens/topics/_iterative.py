"""Fitting a probabilistic topic model by EM."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np

from latens._checks import generator, is_auto, real_number, thread_count, whole_number
from latens._em import Problem, Schedule, run_em
from latens._types import Seed
from latens.topics._base import Attributes, checked_topics
from latens.topics._counts import Counts, as_counts
from latens.topics._probabilistic import ProbabilisticEstimator
from latens.topics._task import Task, checked_seed_words

# With n_init="auto", all starts together take about this many steps an iteration.
RESTART_BUDGET = 4 * 10**6
AUTO_TOL = 5e-5


class IterativeEstimator(ProbabilisticEstimator):
    _state: ClassVar[Mapping[str, Any]] = {**ProbabilisticEstimator._state, "seed_topics_": list}
    _most_starts: ClassVar[int] = 8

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
    def _problem(self, task: Task) -> Problem[Attributes]: ...

    def fit(self, X: Any, y: object = None) -> Self:
        """Fit to counts with one row a document and one column a word."""
        counts = as_counts(X)
        counts.check_fittable()
        task = self._task(counts)
        schedule = self._schedule(steps=len(counts.values) * max(task.n_topics, 8))
        known = self._before_fitting(task)
        fit = run_em(
            self._problem(task), schedule, label=type(self).__name__, progress=self.progress
        )
        outcome = {"history_": np.array(fit.history), "converged_": fit.converged}
        self._adopt(X, known | fit.parameters | outcome)
        return self

    def _before_fitting(self, task: Task) -> Attributes:
        """The fitted attributes that do not depend on the outcome."""
        return {}

    def _task(self, counts: Counts) -> Task:
        n_topics = checked_topics(self.n_components, counts.n_documents, counts.n_words)
        seed_words = checked_seed_words(self.seed_words, counts, n_topics)
        return Task(
            counts,
            n_topics,
            self.init,
            seed_words,
            generator(self.random_state),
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
