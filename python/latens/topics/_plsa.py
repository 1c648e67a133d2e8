"""Probabilistic latent semantic analysis."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from latens import _core
from latens._types import Floats, Seed
from latens.topics._base import Attributes
from latens.topics._iterative import AUTO_TOL, IterativeEstimator
from latens.topics._on_demand import OnDemand, length_shares
from latens.topics._probabilistic import FoldIn
from latens.topics._problem import SolverProblem, solver_for
from latens.topics._task import Task


class PLSA(IterativeEstimator):
    """Probabilistic latent semantic analysis (Hofmann 1999), fitted by EM.

    One fit gives both forms of the model, which Bayes' rule turns into each other:

        P(d, w) = P(d) Σz P(z|d) P(w|z) = Σz P(z) P(d|z) P(w|z)

    Parameters
    ----------
    n_components : int
        The number of topics.
    seed_words : list of lists of columns, optional
        Ties one topic to each list of words. `seed_topics_` has those topics' numbers.
    max_iter : int
        The most iterations of one start.
    tol : float or "auto"
        Stop once the likelihood's relative change stays below this; 0 runs `max_iter` iterations.
        "auto" goes from 1e-7 on tiny problems to 5e-5 on large ones.
    n_init : int or "auto"
        How many random starts to try. "auto" goes from 64 on tiny problems to 1 on large ones.
    init : array (topics, words), or a pair of one (documents, topics) and that, optional
        The one start to use.
    random_state : int, Generator or RandomState, optional
        The same seed gives the same bits for every `n_jobs`.
    n_jobs : int, optional
        Threads. By default OMP_NUM_THREADS if set, else every core.
    progress : bool, optional
        Show a bar. By default only on a terminal, for long fits.

    Attributes
    ----------
    topic_word_, components_ : array (topics, words)
        P(w|z). Topics are numbered by falling share.
    doc_topic_ : array (documents, topics)
        P(z|d).
    topic_doc_ : array (topics, documents)
        P(d|z).
    doc_prob_, topic_prob_, word_prob_ : arrays
        P(d), P(z) and P(w).
    log_likelihood_ : float
        Σ n(d,w) log P(w|d). `history_` has its value after each of the `n_iter_` iterations.
    converged_ : bool
        Whether the tolerance was met.

    Examples
    --------
    >>> counts = [[4, 2, 0, 0], [2, 1, 0, 0], [0, 0, 1, 3]]
    >>> PLSA(2, random_state=0).fit(counts).topic_word_.round(2)
    array([[0.67, 0.33, 0.  , 0.  ],
           [0.  , 0.  , 0.25, 0.75]])
    """

    _document_state: ClassVar[Mapping[str, Any]] = {"doc_topic_": "DK", "doc_prob_": "D"}
    _most_starts = 64

    doc_prob_ = OnDemand(length_shares)

    def __init__(
        self,
        n_components: int = 10,
        *,
        seed_words: Sequence[Sequence[int]] | None = None,
        max_iter: int = 1000,
        tol: float | str = "auto",
        n_init: int | str = "auto",
        init: Any = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.n_components = n_components
        self.seed_words = seed_words
        self.max_iter = max_iter
        self.tol = tol
        self.n_init = n_init
        self.init = init
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    @property
    def topic_doc_(self) -> Floats:
        return self.doc_topic_.T * self.doc_prob_ / self.topic_prob_[:, np.newaxis]

    @property
    def log_likelihood_(self) -> float:
        return float(self.history_[-1])

    def _problem(self, task: Task) -> "_Em":
        return _Em(task)

    def _auto_tol(self, steps: int) -> float:
        return min(max(steps * 1e-11, 1e-7), AUTO_TOL)

    def _fold_in(self) -> FoldIn:
        return FoldIn(np.zeros(len(self.topic_prob_)), self.topic_prob_)

    def _draw_shares(self, n_documents: int, rng: np.random.Generator) -> Floats:
        return self.doc_topic_[rng.choice(len(self.doc_prob_), n_documents, p=self.doc_prob_)]


class _Em(SolverProblem):
    def __init__(self, task: Task) -> None:
        self._task, self._starts = task, task.starts()
        self._solver = solver_for(task, _core.Plsa, task.pseudo_counts())

    def start(self) -> None:
        self._solver.start(next(self._starts))

    def expect(self) -> float:
        return self._solver.expect()[0]

    def maximise(self) -> None:
        self._solver.core.maximise()

    def parameters(self) -> Attributes:
        _, attributes = self._solver.export()
        if "doc_topic_" in attributes:
            lengths = self._task.counts.in_memory.document_lengths
            attributes["doc_topic_"][lengths == 0] = attributes["topic_prob_"]
            attributes["doc_prob_"] = lengths / lengths.sum()
        return attributes
