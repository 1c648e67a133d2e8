"""What the probabilistic models do once fitted: fold-in, perplexity and sampling."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy import sparse

from latens import _core
from latens._checks import generator, thread_count, whole_number
from latens._types import Floats, Seed
from latens.topics._base import TopicEstimator, checked_topics
from latens.topics._counts import Counts, as_counts

MAX_SAMPLED_TOKENS = 10**9


class HeldOut(NamedTuple):
    """For each document, the log-likelihood of its scored half and the tokens in that half."""

    log_likelihood: Floats
    n_tokens: Floats


def mean_score(parts: Iterable[HeldOut]) -> float:
    log_likelihood, n_tokens = np.sum([np.sum(part, axis=1) for part in parts], axis=0)
    if not n_tokens:
        raise ValueError("X has too few tokens of words seen in training to score any.")
    return float(log_likelihood / n_tokens)


class FoldIn(NamedTuple):
    """How to infer a new document's topics: by EM, unless `one_topic` or `patience` says more."""

    alpha: Floats
    # The topics of an empty document, up to a factor.
    mean: Floats
    one_topic: bool = False
    # For variational inference: its tolerance and most passes, and the totals of λ if smoothed.
    patience: tuple[float, int] | None = None
    topic_totals: Floats | None = None


class ProbabilisticEstimator(TopicEstimator):
    _state: ClassVar[Mapping[str, Any]] = {
        **TopicEstimator._state,
        "topic_word_": "KV",
        "topic_prob_": "K",
        "word_prob_": "V",
    }

    topic_word_: Floats
    topic_prob_: Floats
    word_prob_: Floats

    @abstractmethod
    def _fold_in(self) -> FoldIn: ...

    @abstractmethod
    def _draw_shares(self, n_documents: int, rng: np.random.Generator) -> Floats:
        """The topic shares of new documents."""

    @property
    def components_(self) -> Floats:
        return self.topic_word_

    @property
    def _n_features_out(self) -> int:
        return len(self.topic_word_)

    def transform(self, X: Any) -> Floats:
        """Each document's topic shares, with the topics held fixed."""
        counts = self._new_counts(X)
        return self._infer(counts, self._fold_in())

    def held_out(self, X: Any) -> HeldOut:
        """Infer each document's topics from a random half of its tokens, and score the rest."""
        counts = self._new_counts(X)
        scores = np.empty((counts.n_documents, 2))
        model = self.topic_word_.T, self.word_prob_, self._fold_in()
        _core.complete(model, counts, scores, thread_count(self.n_jobs))
        return HeldOut(*scores.T)

    def score(self, X: Any, y: object = None) -> float:
        """The mean log-likelihood of a held-out token. Higher is better."""
        return mean_score([self.held_out(X)])

    def perplexity(self, X: Any) -> float:
        """Held-out perplexity by document completion: `exp(-score(X))`. Lower is better."""
        return math.exp(-self.score(X))

    def sample(
        self, n_documents: int = 1, length: Any = 100, *, random_state: Seed = None
    ) -> sparse.csr_matrix:
        """The counts of new documents. `length` is their number of tokens, or one a document."""
        self._require_fit()
        n_topics, n_words = self.topic_word_.shape
        checked_topics(n_topics, whole_number("n_documents", n_documents, 1), n_words)
        lengths = np.asarray(length)
        if (
            lengths.dtype.kind not in "iu"
            or lengths.shape not in ((), (n_documents,))
            or lengths.min() < 0
        ):
            raise ValueError("length must be a whole number of tokens, or one for each document.")
        if lengths.mean() * n_documents > MAX_SAMPLED_TOKENS:
            raise ValueError(f"At most {MAX_SAMPLED_TOKENS:,} tokens can be sampled at once.")
        rng = generator(random_state)
        by_topic = rng.multinomial(lengths.astype(int), self._draw_shares(n_documents, rng)).T
        documents = np.concatenate(
            [np.repeat(np.arange(n_documents), tokens) for tokens in by_topic]
        )
        sizes = zip(by_topic.sum(axis=1), self.topic_word_, strict=True)
        words = np.concatenate([rng.choice(n_words, size, p=topic) for size, topic in sizes])
        return sparse.csr_matrix((np.ones_like(words), (documents, words)), (n_documents, n_words))

    def _new_counts(self, X: Any) -> Counts:
        self._require_fit()
        counts = as_counts(X)
        self._check_columns(X, counts.n_words)
        return counts

    def _infer(self, counts: Counts, fold_in: FoldIn) -> Floats:
        shares = np.empty((counts.n_documents, len(self.topic_word_)))
        model = self.topic_word_.T, self.word_prob_, fold_in
        _core.fold_in(model, counts, shares, thread_count(self.n_jobs))
        return shares

    def _check_state(self) -> None:
        super()._check_state()
        doc_topic = vars(self).get("doc_topic_", self.topic_prob_)
        for rows in self.topic_word_, doc_topic, self.topic_prob_, self.word_prob_:
            if (rows < 0).any() or not np.allclose(rows.sum(axis=-1), 1):
                raise ValueError("its probabilities are negative or do not add up to one")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        return tags
