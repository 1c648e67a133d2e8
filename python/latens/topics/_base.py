"""What the probabilistic topic models share: fitting by EM, fold-in and perplexity."""

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import validate_data

from latens import _core
from latens._checks import generator, is_auto, real_number, thread_count, whole_number
from latens._em import Problem, Schedule, run_em
from latens._persistence import Persistent
from latens._types import Floats, Seed
from latens.topics._counts import Counts, as_counts
from latens.topics._starts import Start, given_start, random_starts

MAX_TOPICS = 10_000
# Topics × (documents + words). A fit needs about 16 bytes for each.
MAX_PARAMETERS = 4 * 10**9
# With n_init="auto", all starts together take about this many steps an iteration.
RESTART_BUDGET = 4 * 10**6

Attributes = dict[str, Any]


class HeldOut(NamedTuple):
    """For each document, the log-likelihood of its scored half and the tokens in that half."""

    log_likelihood: Floats
    n_tokens: Floats


class Solver(Protocol):
    def export_documents(self, order: Sequence[int], out: Floats) -> None: ...
    def export_words(self, order: Sequence[int], out: Floats) -> None: ...


def export(solver: Solver, counts: Counts, n_topics: int) -> tuple[list[int], Attributes]:
    """The solver's topics by falling share of the corpus, and its parameters in that order."""
    doc_topic = np.empty((counts.n_documents, n_topics))
    word_topic = np.empty((counts.n_words, n_topics))
    solver.export_documents(range(n_topics), doc_topic)
    # Not a matrix product, whose rounding would depend on the BLAS's threads.
    sizes = np.einsum("d,dk->k", counts.document_lengths, doc_topic)
    order = np.argsort(-sizes, kind="stable").tolist()
    solver.export_documents(order, doc_topic)
    solver.export_words(order, word_topic)
    shares = sizes[order] / sizes.sum()
    return order, {"doc_topic_": doc_topic, "topic_word_": word_topic.T, "topic_prob_": shares}


class TopicEstimator(
    Persistent,
    ClassNamePrefixFeaturesOutMixin,  # type: ignore[misc]
    TransformerMixin,  # type: ignore[misc]
    BaseEstimator,  # type: ignore[misc]
    ABC,
):
    _state: ClassVar[Mapping[str, Any]] = {
        "topic_word_": "KV",
        "doc_topic_": "DK",
        "topic_prob_": "K",
        "word_prob_": "V",
        "history_": "I",
        "converged_": bool,
        "n_features_in_": int,
    }
    _most_starts: ClassVar[int]

    n_components: int
    max_iter: int
    tol: float | str
    n_init: int | str
    init: Any
    random_state: Seed
    n_jobs: int | None
    progress: bool | None

    topic_word_: Floats
    doc_topic_: Floats
    topic_prob_: Floats
    word_prob_: Floats
    history_: Floats
    converged_: bool

    @abstractmethod
    def _problem(self, counts: Counts, starts: Iterator[Start]) -> Problem[Attributes]: ...

    @abstractmethod
    def _auto_tol(self, steps: int) -> float:
        """The tolerance for a fit whose iterations take `steps`."""

    @abstractmethod
    def _document_prior(self) -> tuple[Floats, Floats]:
        """The pseudo-counts of a new document's topics, and the topics of an empty one."""

    def fit(self, X: Any, y: object = None) -> Self:
        """Fit to counts with one row a document and one column a word."""
        n_topics = whole_number("n_components", self.n_components, 1, MAX_TOPICS)
        counts = as_counts(X)
        counts.check_fittable()
        if n_topics * (counts.n_documents + counts.n_words) > MAX_PARAMETERS:
            raise ValueError(
                f"{n_topics:,} topics over {counts.n_documents:,} documents and {counts.n_words:,} "
                f"words pass the limit of {MAX_PARAMETERS:,} parameters. Use fewer topics or words."
            )
        schedule = self._schedule(steps=len(counts.values) * max(n_topics, 8))
        if self.init is None:
            starts = random_starts(counts, n_topics, generator(self.random_state))
        else:
            starts = itertools.repeat(given_start(self.init, counts, n_topics))
        problem = self._problem(counts, starts)
        fit = run_em(problem, schedule, label=type(self).__name__, progress=self.progress)

        # Only now, so that a failed or interrupted fit leaves the previous one whole.
        validate_data(self, X, skip_check_array=True)
        self.__dict__.update(
            fit.parameters,
            word_prob_=counts.word_totals / counts.word_totals.sum(),
            history_=np.array(fit.history),
            converged_=fit.converged,
            n_features_in_=counts.n_words,
        )
        return self

    def _schedule(self, steps: int) -> Schedule:
        affordable = min(max(RESTART_BUDGET // steps, 1), self._most_starts)
        n_init = affordable if is_auto(self.n_init) else whole_number("n_init", self.n_init, 1)
        return Schedule(
            max_iter=whole_number("max_iter", self.max_iter, 1),
            tol=self._auto_tol(steps) if is_auto(self.tol) else real_number("tol", self.tol, 0),
            n_init=n_init if self.init is None else 1,
        )

    def transform(self, X: Any) -> Floats:
        """Each document's topic shares, with the topics held fixed."""
        counts = self._new_counts(X)
        shares = np.empty((counts.n_documents, len(self.topic_word_)))
        _core.fold_in(self._for_inference(), counts, shares, thread_count(self.n_jobs))
        return shares

    def held_out(self, X: Any) -> HeldOut:
        """Infer each document's topics from a random half of its tokens, and score the rest."""
        counts = self._new_counts(X)
        scores = np.empty((counts.n_documents, 2))
        _core.complete(self._for_inference(), counts, scores, thread_count(self.n_jobs))
        return HeldOut(*scores.T)

    def score(self, X: Any, y: object = None) -> float:
        """The mean log-likelihood of a held-out token. Higher is better."""
        log_likelihood, n_tokens = self.held_out(X)
        if not n_tokens.any():
            raise ValueError("X has too few tokens of words seen in training to score any.")
        return float(log_likelihood.sum() / n_tokens.sum())

    def perplexity(self, X: Any) -> float:
        """Held-out perplexity by document completion: `exp(-score(X))`. Lower is better."""
        return math.exp(-self.score(X))

    @property
    def n_iter_(self) -> int:
        return len(self.history_)

    @property
    def _n_features_out(self) -> int:
        return len(self.topic_word_)

    def _new_counts(self, X: Any) -> Counts:
        self._require_fit()
        counts = as_counts(X)
        validate_data(self, X, reset=False, skip_check_array=True)
        return counts

    def _for_inference(self) -> tuple[Floats, Floats, Floats, Floats]:
        return self.topic_word_.T, self.word_prob_, *self._document_prior()

    def _check_state(self) -> None:
        super()._check_state()
        for rows in self.topic_word_, self.doc_topic_, self.topic_prob_, self.word_prob_:
            if (rows < 0).any() or not np.allclose(rows.sum(axis=-1), 1):
                raise ValueError("its probabilities are negative or do not add up to one")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        return tags
