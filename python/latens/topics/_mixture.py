"""The mixture of unigrams."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from latens import _core
from latens._checks import is_auto, real_number
from latens._types import Floats, Seed
from latens.topics._base import Attributes
from latens.topics._cvb0 import warm_starts
from latens.topics._iterative import IterativeEstimator
from latens.topics._priors import HIGHEST, USUAL_ALPHA, USUAL_ETA, token_weight
from latens.topics._probabilistic import FoldIn
from latens.topics._problem import SolverProblem, solver_for
from latens.topics._task import Task

# Jeffreys's prior. With less, a document's own rare words hold it in the topic it started in.
USUAL_SMOOTHING = 0.5
# Of the prior's tokens to the corpus's. With more, small topics are smoothed away.
MOST_PRIOR_SHARE = 0.3


class MixtureOfUnigrams(IterativeEstimator):
    """Each document has one topic, and draws all its words from it. The model for short texts.

    EM starts from a rough fit of LDA, since from a random start it sticks at once.

    Parameters
    ----------
    n_components : int
        The number of topics.
    topic_word_prior : float or "auto"
        Added to each word's count in each topic. "auto" is 0.5, or less in a small corpus.
    seed_words, max_iter, tol, n_init, init, random_state, n_jobs, progress
        As for `LDA`.

    Attributes
    ----------
    topic_word_, components_ : array (topics, words)
        P(w|z). Topics are numbered by falling share of the tokens, which is `topic_prob_`.
    weights_ : array (topics,)
        P(z), the chance that a document has each topic.
    doc_topic_ : array (documents, topics)
        P(z|d).
    history_ : array
        After each iteration, the log-likelihood plus the log prior, which EM never lowers.

    Examples
    --------
    >>> counts = [[5, 3, 0, 0], [4, 4, 0, 0], [0, 0, 3, 4]]
    >>> MixtureOfUnigrams(2, random_state=0).fit(counts).predict([[1, 0, 0, 0], [0, 0, 0, 2]])
    array([0, 1])
    """

    _state: ClassVar[Mapping[str, Any]] = {**IterativeEstimator._state, "weights_": "K"}

    weights_: Floats

    def __init__(
        self,
        n_components: int = 10,
        *,
        topic_word_prior: float | str = "auto",
        seed_words: Sequence[Sequence[int]] | None = None,
        max_iter: int = 500,
        tol: float | str = "auto",
        n_init: int | str = "auto",
        init: Any = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.n_components = n_components
        self.topic_word_prior = topic_word_prior
        self.seed_words = seed_words
        self.max_iter = max_iter
        self.tol = tol
        self.n_init = n_init
        self.init = init
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    def predict(self, X: Any) -> Any:
        """Each document's likeliest topic."""
        counts = self._new_counts(X)
        return self._infer(counts, self._fold_in()).argmax(axis=1)

    def _problem(self, task: Task) -> "_Em":
        weight = token_weight(task.counts)
        if is_auto(self.topic_word_prior):
            cells = task.n_topics * task.counts.n_words
            most = MOST_PRIOR_SHARE * task.counts.word_totals.sum() / cells
            return _Em(task, min(USUAL_SMOOTHING, most) * weight, weight)
        return _Em(task, real_number("topic_word_prior", self.topic_word_prior, 0, HIGHEST), weight)

    def _fold_in(self) -> FoldIn:
        return FoldIn(np.zeros_like(self.weights_), self.weights_, one_topic=True)

    def _draw_shares(self, n_documents: int, rng: np.random.Generator) -> Floats:
        return rng.multinomial(1, self.weights_, n_documents).astype(np.float64)


class _Em(SolverProblem):
    _lasting = ("_weights", "_log_prior")

    def __init__(self, task: Task, smoothing: float, weight: float) -> None:
        self._task = task
        alpha, eta = np.full(task.n_topics, USUAL_ALPHA * weight), np.array(USUAL_ETA * weight)
        self._starts = warm_starts(task, alpha, eta) if task.init is None else task.starts()
        self._solver = solver_for(task, _core.Mixture, task.pseudo_counts(), smoothing)

    def start(self) -> None:
        doc_topic, word_topic = start = next(self._starts)
        self._log_prior: float = self._solver.start(start)
        # A start in shards has no documents.
        sizes = np.asarray(doc_topic if np.size(doc_topic) else word_topic).sum(axis=0)
        self._weights = sizes / sizes.sum()

    def expect(self) -> float:
        log_likelihood, sizes = self._solver.expect(self._weights.tolist())
        self._sizes = np.array(sizes)
        return log_likelihood + self._log_prior

    def maximise(self) -> None:
        self._log_prior = self._solver.core.maximise()
        self._weights = self._sizes / self._sizes.sum()

    def parameters(self) -> Attributes:
        order, attributes = self._solver.export()
        if "doc_topic_" in attributes:
            is_empty = self._task.counts.in_memory.row_sizes == 0
            attributes["doc_topic_"][is_empty] = self._weights[order]
        return attributes | {"weights_": self._weights[order]}
