"""A corpus of texts or of counts, whole or in shards, as a matrix over a vectorizer's columns."""

from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from latens._checks import thread_count
from latens._shards import LocalShards, Shard, Shards
from latens._vocabulary import words_of
from latens.text import Corpus, Vectorizer
from latens.text._corpus import check_alike, widened
from latens.text._documents import Tokenizer
from latens.text._sharded_vocabulary import (
    documents_in,
    firsts_of,
    fit_vocabulary,
    split_texts,
)
from latens.topics._sharded_counts import Rows, ShardedCounts


def learn_counts(vectorizer: Vectorizer, corpus: Corpus) -> Any:
    """Fits the vectorizer, and returns the corpus's matrix."""
    if corpus.texts is not None:
        return vectorizer.fit_transform(corpus)
    if vectorizer.weighting == "count":
        _adopt_words(vectorizer, words_of(corpus), 1, 0)
        return corpus.counts
    counts = _tidy(corpus.counts)
    _adopt_words(vectorizer, words_of(corpus), len(corpus), counts.getnnz(axis=0))
    return vectorizer._weighted(counts)


def counts_of(vectorizer: Vectorizer, texts: Any) -> Any:
    if not isinstance(texts, Corpus) or texts.texts is not None:
        return vectorizer.transform(texts)
    vocabulary = vectorizer.vocabulary_
    columns = np.array([vocabulary.get(word, -1) for word in words_of(texts)])
    [known] = np.nonzero(columns >= 0)
    if not len(known):
        raise ValueError("The corpus shares no word with the model. Give it its vocabulary.")
    shape = len(columns), len(vocabulary)
    moves = sparse.csr_array((np.ones(len(known)), (known, columns[known])), shape)
    return vectorizer._weighted(sparse.csr_matrix(texts.counts @ moves))


def spooled(texts: Any, tokenizer: Tokenizer | None, n_jobs: int | None) -> Shards:
    """The texts in shards on this machine's disk."""
    return LocalShards([texts], partial(split_texts, tokenizer), thread_count(n_jobs))


def learn_sharded_vocabulary(vectorizer: Vectorizer, shards: Shards) -> None:
    outline = shards.sum(_Outline.of).corpus
    if outline.texts is not None:
        fit_vocabulary(vectorizer, shards)
    else:
        in_documents = shards.sum(partial(_in_documents, outline.counts.shape[1]))
        _adopt_words(vectorizer, words_of(outline), firsts_of(shards)[-1], in_documents)


def sharded_counts_of(vectorizer: Vectorizer, shards: Shards) -> ShardedCounts:
    shards.prepare(partial(_count, vectorizer))
    shards.forget("tokens")
    return ShardedCounts(shards)


class _Outline:
    """A corpus without its documents. The sum of two is one that can stand for both."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus

    @classmethod
    def of(cls, shard: Shard) -> "_Outline":
        return cls(shard["outline"])

    def __add__(self, other: "_Outline") -> "_Outline":
        check_alike(self.corpus, other.corpus)
        return max(self, other, key=lambda outline: getattr(outline.corpus.counts, "shape", ()))


def _adopt_words(
    vectorizer: Vectorizer, words: list[str], n_documents: int, in_documents: Any
) -> None:
    """The vectorizer is there to find the words of a corpus of counts in new text."""
    vectorizer.set_params(vocabulary=words, stop_words=None, min_length=1, keep_numbers=True)
    vocabulary = vectorizer.fit([""]).vocabulary_
    in_documents = np.broadcast_to(in_documents, len(vocabulary))
    vectorizer._adopt(vocabulary, frozenset(), vectorizer._folded_terms, n_documents, in_documents)


def _tidy(counts: Any) -> sparse.csr_matrix:
    tidy = sparse.csr_matrix(counts, copy=True)
    tidy.sum_duplicates()
    tidy.eliminate_zeros()
    return tidy


def _in_documents(n_words: int, shard: Shard) -> Any:
    return widened(_tidy(shard["corpus"].counts), n_words).getnnz(axis=0)


def _count(vectorizer: Vectorizer, shard: Shard) -> None:
    documents = shard["corpus"] if shard["outline"].texts is None else documents_in(shard)
    shard["rows"] = Rows.of(counts_of(shard.with_threads(vectorizer), documents), signed=False)
