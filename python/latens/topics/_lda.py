"""Latent Dirichlet allocation."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import digamma, softmax

from latens._checks import generator, one_of, real_number, thread_count, whole_number
from latens._em import Resumable
from latens._types import Floats, Seed
from latens.topics._base import Attributes
from latens.topics._counts import Counts, as_counts
from latens.topics._cvb0 import Cvb0, can_store, warm_starts
from latens.topics._iterative import IterativeEstimator
from latens.topics._priors import USUAL_ETA, Priors, checked_priors, is_zero
from latens.topics._probabilistic import FoldIn
from latens.topics._sharded_counts import ShardedCounts
from latens.topics._starts import Start
from latens.topics._task import Task
from latens.topics._variational import Batch, Online, Pace

VARIATIONAL = ("variational", "online")
METHODS = ("auto", "cvb0", "cvb0-stateless", *VARIATIONAL)
# A random start has about one token for each word and topic. Unless the stream is taken to be
# this many times larger, the start outweighs the first batches and one topic takes them all.
STREAM_OVER_START = 10
MAX_PASSES = 10**6


class Posterior(NamedTuple):
    """γ has one row a document. φ has one for each nonzero count, at (`documents`, `words`)."""

    gamma: Floats
    phi: Floats
    documents: NDArray[np.intp]
    words: NDArray[np.intp]


class LDA(IterativeEstimator):
    """Latent Dirichlet allocation (Blei, Ng and Jordan 2003).

    Parameters
    ----------
    n_components : int
        The number of topics.
    method : {"auto", "cvb0", "cvb0-stateless", "variational", "online"}
        "cvb0" is collapsed variational inference, which stores two bytes for each nonzero count
        and topic. "cvb0-stateless" stores none, and needs more sweeps. "auto" is the first until
        that store would pass 2 GiB. A fit in shards always uses the second.
        "variational" is batch variational EM, and "online" the same
        with an update after every `batch_size` documents.
    doc_topic_prior : float, array (topics,), "auto" or "symmetric"
        α. "auto" learns one value a topic, and "symmetric" one for all.
    topic_word_prior : float, array (words,) or (topics, words), or "auto"
        η. "auto" learns one value. 0 is unsmoothed LDA, for the variational methods.
    tol : float or "auto"
        Stop once the objective's relative change stays below this; 0 runs `max_iter` iterations.
        "auto" is 5e-5.
    n_init : int or "auto"
        How many random starts to try. "auto" goes from 8 on tiny problems to 1 on large ones.
    init : array (topics, words), or a pair of one (documents, topics) and that, optional
        The one start to use. The variational methods take these as λ and γ.
    mean_change_tol, max_doc_update_iter
        Variational inference on a document ends when γ's mean change is below the first, or after
        as many passes as the second.
    batch_size, learning_decay, learning_offset
        The online step is (learning_offset + updates) ** -learning_decay.
    total_samples : int, optional
        For `partial_fit`, the documents in the whole stream. By default those seen so far, but
        at least enough to hold ten tokens for each word and topic.
    seed_words, max_iter, random_state, n_jobs, progress
        As for `PLSA`.

    Attributes
    ----------
    topic_word_ : array (topics, words)
        The mean of each topic's β. Topics are numbered by falling share.
    components_ : array (topics, words)
        The same before scaling: λ, or expected counts plus η.
    doc_topic_ : array (documents, topics)
        The mean of each training document's θ.
    topic_prob_, word_prob_ : arrays
        Each topic's and each word's share of the training tokens.
    doc_topic_prior_, topic_word_prior_
        α and η, in the order of the fitted topics.
    history_ : array
        After each of the `n_iter_` iterations, the variational bound or, for CVB0, the
        log-likelihood of every token given the others.
    bound_ : float
        For the variational methods, a lower bound on the log-likelihood of the training tokens.
    converged_ : bool
        Whether the tolerance was met.
    method_ : str
        The method that was used.

    Examples
    --------
    >>> counts = [[5, 3, 0, 0], [4, 4, 0, 0], [0, 0, 3, 4]]
    >>> LDA(2, random_state=0).fit(counts).transform([[0, 0, 2, 6]]).round(2)
    array([[0.01, 0.99]])
    """

    _state: ClassVar[Mapping[str, Any]] = {
        **IterativeEstimator._state,
        "doc_topic_prior_": "K",
        "topic_word_prior_": float | np.ndarray,
        "method_": str,
        "_updates": float,
        "_topic_totals": "K",
        "_bound": float | None,
        "_seen": tuple,
    }

    doc_topic_prior_: Floats
    topic_word_prior_: float | Floats
    method_: str
    # Online steps so far.
    _updates: float
    _topic_totals: Floats
    _bound: float | None
    # Documents and tokens, over all calls of partial_fit.
    _seen: tuple[int, float]

    def __init__(
        self,
        n_components: int = 10,
        *,
        method: str = "auto",
        doc_topic_prior: Any = "auto",
        topic_word_prior: Any = "auto",
        seed_words: Sequence[Sequence[int]] | None = None,
        max_iter: int = 500,
        tol: float | str = "auto",
        n_init: int | str = "auto",
        init: Any = None,
        mean_change_tol: float = 1e-3,
        max_doc_update_iter: int = 100,
        batch_size: int = 128,
        learning_decay: float = 0.7,
        learning_offset: float = 10.0,
        total_samples: float | None = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.n_components = n_components
        self.method = method
        self.doc_topic_prior = doc_topic_prior
        self.topic_word_prior = topic_word_prior
        self.seed_words = seed_words
        self.max_iter = max_iter
        self.tol = tol
        self.n_init = n_init
        self.init = init
        self.mean_change_tol = mean_change_tol
        self.max_doc_update_iter = max_doc_update_iter
        self.batch_size = batch_size
        self.learning_decay = learning_decay
        self.learning_offset = learning_offset
        self.total_samples = total_samples
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    @property
    def components_(self) -> Floats:
        return self.topic_word_ * self._topic_totals[:, np.newaxis]

    @property
    def bound_(self) -> float:
        if self._bound is None:
            raise AttributeError('bound_ needs method="variational" or method="online".')
        return self._bound

    def partial_fit(self, X: Any, y: object = None) -> Self:
        """Take in more documents by the online method. Topics keep their numbers."""
        if not self.__sklearn_is_fitted__():
            counts = as_counts(X)
            counts.check_fittable()
            task = self._task(counts, generator(self.random_state))
            online = self._online(task, self._priors(task, "online"), task.starts(normalised=False))
            found = online.take_in(
                0,
                self._total_documents(task, counts.n_documents, counts.word_totals.sum()),
                reorder=True,
            )
            found = self._before_fitting(task) | found | {"history_": np.array([found["_bound"]])}
        elif len((counts := self._new_counts(X)).values):
            found = self._continue(counts)
        else:
            return self
        self._adopt(X, found | {"method_": "online", "converged_": False})
        return self

    def _continue(self, counts: Counts) -> Attributes:
        n_topics = len(self.topic_word_)
        if n_topics != self.n_components:
            raise ValueError(
                f"n_components must stay {n_topics} for partial_fit. Call fit to change it."
            )
        seed_words: list[list[int]] = [[] for _ in range(n_topics if self.seed_topics_ else 0)]
        for topic, words in zip(self.seed_topics_, self.seed_words or (), strict=False):
            seed_words[topic] = list(words)
        task = Task(
            counts,
            n_topics,
            None,
            seed_words,
            generator(self.random_state),
            thread_count(self.n_jobs),
        )
        priors = self._priors(task, "online")
        priors = replace(
            priors, alpha=self.doc_topic_prior_, eta=np.asarray(self.topic_word_prior_)
        )
        start = np.ones((counts.n_documents, n_topics)), self.components_.T
        documents, tokens = self._seen[0] + counts.n_documents, float(counts.word_totals.sum())
        found = self._online(task, priors, iter([start])).take_in(
            self._updates,
            self._total_documents(task, documents, self._seen[1] + tokens),
            reorder=False,
        )
        for name in "topic_prob_", "word_prob_":
            found[name] = np.average([getattr(self, name), found[name]], 0, [self._seen[1], tokens])
        return found | {
            "history_": np.append(self.history_, found["_bound"]),
            "seed_topics_": self.seed_topics_,
            "_seen": (documents, self._seen[1] + tokens),
        }

    def _total_documents(self, task: Task, documents: int, tokens: float) -> float:
        if self.total_samples is not None:
            return real_number("total_samples", self.total_samples, 1, 10**10)
        return max(
            documents, STREAM_OVER_START * task.n_topics * task.counts.n_words * documents / tokens
        )

    def posterior(self, X: Any) -> Posterior:
        """Each document's variational γ, and each of its words' φ. Unseen words are left out."""
        counts = self._new_counts(X)
        fold_in = self._fold_in(variational=True)
        is_known = self.word_prob_[counts.columns] > 0
        documents = np.repeat(np.arange(counts.n_documents), counts.row_sizes)[is_known]
        words = counts.columns[is_known].astype(np.intp)
        lengths = np.bincount(documents, counts.values[is_known], counts.n_documents)
        gamma = self._infer(counts, fold_in) * (lengths + fold_in.alpha.sum())[:, np.newaxis]
        beta, totals = self.topic_word_.T[words], fold_in.topic_totals
        logs = np.log(beta) if totals is None else digamma(beta * totals) - digamma(totals)
        return Posterior(gamma, softmax(logs + digamma(gamma)[documents], axis=1), documents, words)

    def _method(self, task: Task) -> str:
        method = one_of("method", self.method, METHODS)
        if method == "cvb0" and isinstance(task.counts, ShardedCounts):
            return "cvb0-stateless"
        if method != "auto":
            return method
        if is_zero(self.topic_word_prior):
            return "variational"
        return "cvb0" if can_store(task) else "cvb0-stateless"

    def _needs_every_document(self) -> str | None:
        is_online = one_of("method", self.method, METHODS) == "online"
        return 'method="online"' if is_online else super()._needs_every_document()

    def _before_fitting(self, task: Task) -> Attributes:
        seen = task.counts.n_documents, float(task.counts.word_totals.sum())
        # A later partial_fit steps as if this fit had been one online pass.
        updates = task.counts.n_documents / self._pace().batch_size
        return {
            "method_": self._method(task),
            "_updates": updates,
            "_bound": None,
            "_seen": seen,
        }

    def _problem(self, task: Task) -> Resumable[Attributes]:
        method = self._method(task)
        priors = self._priors(task, method)
        if method not in VARIATIONAL:
            return Cvb0(task, priors, stored=method == "cvb0")
        eta = priors.eta if priors.eta.any() else np.array(USUAL_ETA)
        starts = (
            warm_starts(task, priors.alpha, eta)
            if task.init is None
            else task.starts(normalised=False)
        )
        if method == "online":
            return self._online(task, priors, starts)
        return Batch(task, priors, starts, self._patience())

    def _online(self, task: Task, priors: Priors, starts: Iterator[Start]) -> Online:
        return Online(task, priors, starts, self._patience(), self._pace())

    def _priors(self, task: Task, method: str) -> Priors:
        priors = checked_priors(
            self.doc_topic_prior, self.topic_word_prior, task.counts, task.n_topics
        )
        if method not in VARIATIONAL and not priors.eta.any():
            raise ValueError('topic_word_prior=0 needs method="variational" or method="online".')
        return priors

    def _patience(self) -> tuple[float, int]:
        passes = whole_number("max_doc_update_iter", self.max_doc_update_iter, 1, MAX_PASSES)
        return real_number("mean_change_tol", self.mean_change_tol, 0), passes

    def _pace(self) -> Pace:
        return Pace(
            whole_number("batch_size", self.batch_size, 1, 10**12),
            real_number("learning_decay", self.learning_decay, 0, 1),
            real_number("learning_offset", self.learning_offset, 0),
        )

    def _fold_in(self, *, variational: bool = False) -> FoldIn:
        alpha = self.doc_topic_prior_
        if not variational and self.method_ not in VARIATIONAL:
            return FoldIn(alpha, alpha)
        is_smoothed = isinstance(self.topic_word_prior_, np.ndarray) or self.topic_word_prior_ > 0
        totals = self._topic_totals if is_smoothed else None
        return FoldIn(alpha, alpha, False, self._patience(), totals)

    def _draw_shares(self, n_documents: int, rng: np.random.Generator) -> Floats:
        return rng.dirichlet(self.doc_topic_prior_, n_documents)

    def _check_state(self) -> None:
        super()._check_state()
        if (self.doc_topic_prior_ <= 0).any() or (self._topic_totals <= 0).any():
            raise ValueError("its Dirichlet parameters are not positive")
