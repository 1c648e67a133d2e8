"""A topic model's documents with their topics, in one batch or in many."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from latens._counting import sharded_counts_of, spooled
from latens._ranking import Match, best_matches, cosines
from latens._shards import Shard
from latens._types import Floats
from latens.text import Corpus
from latens.text._batches import parts_of
from latens.text._corpus import concatenate
from latens.text._sharded_vocabulary import firsts_of
from latens.topics._base import TopicEstimator
from latens.topics._on_demand import NoDocumentsError, infer_shares, shares_of
from latens.topics._sharded_counts import ShardedCounts

if TYPE_CHECKING:
    from latens._topic_model import TopicModel

Result = TypeVar("Result")


class Batch(NamedTuple):
    first: int
    shares: Floats
    # An empty document has only the prior's topics, and matches nothing.
    is_empty: NDArray[np.bool_]
    # Reads the texts, ids and labels, if the model has them.
    corpus: Callable[[], Corpus | None]

    def table(self) -> tuple[list[str], Floats]:
        corpus = self.corpus()
        positions = map(str, range(len(self.shares)))
        return list(positions) if corpus is None else corpus._ids_from(self.first), self.shares


class Documents(ABC):
    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def sum(self, work: Callable[[Batch], Result]) -> Result: ...

    @abstractmethod
    def each(self, work: Callable[[Batch], Result]) -> Iterator[Result]: ...

    @abstractmethod
    def counts(self) -> Any:
        """The matrix of all the documents or of a sample, or None if the model lacks their text."""

    def best(self, score: Callable[[Floats], Floats], n: int) -> list[list[Match]]:
        """`score` turns shares into columns of scores. Returns the `n` best for each column."""
        return self.sum(partial(_Best.of, score, n)).matches


@dataclass(frozen=True)
class DocumentsInMemory(Documents):
    batch: Batch
    count: Callable[[Corpus], Any]

    def __len__(self) -> int:
        return len(self.batch.shares)

    def sum(self, work: Callable[[Batch], Result]) -> Result:
        return work(self.batch)

    def each(self, work: Callable[[Batch], Result]) -> Iterator[Result]:
        yield work(self.batch)

    def counts(self) -> Any:
        corpus = self.batch.corpus()
        return None if corpus is None else self.count(corpus)


class DocumentsInShards(Documents):
    def __init__(self, model: TopicEstimator, counts: ShardedCounts) -> None:
        self._model, self._counts, self._firsts = model, counts, firsts_of(counts.shards)

    def __len__(self) -> int:
        return self._firsts[-1]

    def sum(self, work: Callable[[Batch], Result]) -> Result:
        return self._counts.shards.sum(partial(_on_batch, work, self._model, self._firsts))

    def each(self, work: Callable[[Batch], Result]) -> Iterator[Result]:
        infer_shares(self._model, self._counts)
        return self._counts.shards.each(partial(_on_batch, work, self._model, self._firsts))

    def counts(self) -> Any:
        return self._counts.sample.matrix()


def documents_of(model: "TopicModel", texts: Any = None) -> Documents:
    """The training documents. `texts` are theirs, for a model that no longer holds them."""
    estimator = model._fitted_model
    if "_is_empty" in vars(model):
        corpus = model._corpus if texts is None else _checked_corpus(model, texts)
        batch = Batch(0, estimator.doc_topic_, model._is_empty, lambda: corpus)
        return DocumentsInMemory(batch, model._counts)
    if texts is not None:
        shards = spooled(texts, model.vectorizer_.tokenizer, model.n_jobs)
        return DocumentsInShards(estimator, sharded_counts_of(model.vectorizer_, shards))
    if estimator._sharded is None:
        raise NoDocumentsError
    return DocumentsInShards(estimator, estimator._sharded)


def _checked_corpus(model: "TopicModel", texts: Any) -> Corpus:
    """Some of its documents must be clearly nearer their own topics than each other's."""
    corpus = concatenate(list(parts_of(texts)))
    if len(corpus) == model.n_documents_:
        rows = np.flatnonzero(~model._is_empty)[:: len(corpus) // 200 + 1]
        found = model.model_.transform(sparse.csr_matrix(model._counts(corpus))[rows])
        likeness = np.array([cosines(model.doc_topic_[rows], row) for row in np.asarray(found)])
        if 1 - likeness.diagonal().mean() <= 0.7 * (1 - likeness.mean()) + 0.01:
            return corpus
    raise ValueError(
        f"texts are not the {model.n_documents_:,} documents that the model was fitted to, in the "
        "same order."
    )


class _Best:
    def __init__(self, matches: list[list[Match]], n: int) -> None:
        self.matches, self._n = matches, n

    @classmethod
    def of(cls, score: Callable[[Floats], Floats], n: int, batch: Batch) -> "_Best":
        tops = (
            best_matches(np.where(batch.is_empty, -np.inf, c), n) for c in score(batch.shares).T
        )
        return cls([[Match(batch.first + at, value) for at, value in top] for top in tops], n)

    def __add__(self, later: "_Best") -> "_Best":
        both = map(list.__add__, self.matches, later.matches)
        return _Best(
            [sorted(top, key=lambda match: -match.score)[: self._n] for top in both], self._n
        )


def _on_batch(
    work: Callable[[Batch], Result], model: TopicEstimator, firsts: list[int], shard: Shard
) -> Result:
    is_empty = shard["rows"].counts.row_sizes == 0
    return work(
        Batch(firsts[shard.number], shares_of(model, shard), is_empty, lambda: shard["corpus"])
    )
