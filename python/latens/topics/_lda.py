"""Latent Dirichlet allocation."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

import numpy as np

from latens._checks import one_of, thread_count
from latens._types import Floats, Seed
from latens.topics._base import TopicEstimator
from latens.topics._counts import Counts
from latens.topics._cvb0 import Cvb0
from latens.topics._priors import given_prior
from latens.topics._starts import Start

METHODS = ("auto", "cvb0", "cvb0-stateless")
# Bytes. Fixed, so that the same call gives the same model on every machine.
RESPONSIBILITY_BUDGET = 2 * 1024**3


class LDA(TopicEstimator):
    """Latent Dirichlet allocation (Blei, Ng and Jordan 2003).

    Parameters
    ----------
    n_components : int
        The number of topics.
    method : {"auto", "cvb0", "cvb0-stateless"}
        "cvb0" is collapsed variational inference, which stores two bytes for each nonzero count
        and topic. "cvb0-stateless" stores none, and needs more sweeps. "auto" is the first until
        that store would pass 2 GiB.
    doc_topic_prior : float, array (topics,) or "auto"
        α. "auto" learns one value a topic.
    topic_word_prior : float, array (words,) or (topics, words), or "auto"
        η. "auto" learns one value.
    tol : float or "auto"
        Stop once the objective's relative change stays below this; 0 runs `max_iter` iterations.
        "auto" is 5e-5.
    n_init : int or "auto"
        How many random starts to try. "auto" goes from 8 on tiny problems to 1 on large ones.
    max_iter, init, random_state, n_jobs, progress
        As for `PLSA`.

    Attributes
    ----------
    topic_word_ : array (topics, words)
        The mean of each topic's β. Topics are numbered by falling share.
    components_ : array (topics, words)
        The same before scaling: expected counts plus η.
    doc_topic_ : array (documents, topics)
        The mean of each training document's θ.
    topic_prob_, word_prob_ : arrays
        Each topic's and each word's share of the training tokens.
    doc_topic_prior_, topic_word_prior_
        α and η, in the order of the fitted topics.
    history_ : array
        After each of the `n_iter_` iterations, the log-likelihood of every token given the others.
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
        **TopicEstimator._state,
        "doc_topic_prior_": "K",
        "topic_word_prior_": float | np.ndarray,
        "method_": str,
        "_topic_totals": "K",
    }
    _most_starts = 8

    doc_topic_prior_: Floats
    topic_word_prior_: float | Floats
    method_: str
    _topic_totals: Floats

    def __init__(
        self,
        n_components: int = 10,
        *,
        method: str = "auto",
        doc_topic_prior: Any = "auto",
        topic_word_prior: Any = "auto",
        max_iter: int = 500,
        tol: float | str = "auto",
        n_init: int | str = "auto",
        init: Any = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.n_components = n_components
        self.method = method
        self.doc_topic_prior = doc_topic_prior
        self.topic_word_prior = topic_word_prior
        self.max_iter = max_iter
        self.tol = tol
        self.n_init = n_init
        self.init = init
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    @property
    def components_(self) -> Floats:
        return self.topic_word_ * self._topic_totals[:, np.newaxis]

    def _problem(self, counts: Counts, starts: Iterator[Start]) -> Cvb0:
        n_topics, n_words = int(self.n_components), counts.n_words
        method = one_of("method", self.method, METHODS)
        if method == "auto":
            # Rows are padded to whole vectors, the widest of which hold 16 topics.
            needed = 2 * len(counts.values) * 16 * math.ceil(n_topics / 16)
            method = "cvb0" if needed <= RESPONSIBILITY_BUDGET else "cvb0-stateless"
        eta_shapes = (n_words,), (n_topics, n_words)
        return Cvb0(
            counts,
            n_topics,
            starts,
            alpha=given_prior("doc_topic_prior", self.doc_topic_prior, (n_topics,)),
            eta=given_prior("topic_word_prior", self.topic_word_prior, *eta_shapes),
            method=method,
            threads=thread_count(self.n_jobs),
        )

    def _auto_tol(self, steps: int) -> float:
        return 5e-5

    def _document_prior(self) -> tuple[Floats, Floats]:
        return self.doc_topic_prior_, self.doc_topic_prior_ / self.doc_topic_prior_.sum()

    def _check_state(self) -> None:
        super()._check_state()
        if (self.doc_topic_prior_ <= 0).any():
            raise ValueError("doc_topic_prior_ is not positive")
