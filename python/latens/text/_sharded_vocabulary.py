"""Learns a vocabulary from texts in shards, exactly and in bounded memory.

Each shard lists its terms in the order of their 64-bit digests. The lists are then merged for one
range of digests at a time, and only the terms that are kept are ever spelled out together.
"""

import itertools
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from latens import _core
from latens._shards import Shard, Shards
from latens.text._batches import batches_of, sizes_of, training_parts_of
from latens.text._documents import Tokenizer, as_documents, is_raw_text, sample, tokenized
from latens.text._pruning import ENOUGH_TERMS, check_terms_are_left
from latens.text._vectorizer import Vectorizer

TERMS_AT_ONCE = 1 << 21


def split_texts(tokenizer: Tokenizer | None, texts: Any) -> Iterator[dict[str, Any]]:
    """The shards of a source. A user's tokenizer runs here, once and on one thread."""
    for corpus in batches_of(training_parts_of(texts)):
        shard = {"corpus": corpus, "outline": corpus._take(slice(0, 0)), "size": len(corpus)}
        shard["mark"] = _core.digest(sizes_of(corpus).view(np.uint8))
        if corpus.texts is not None:
            documents = as_documents(corpus)
            shard["is_raw"] = is_raw_text(documents, tokenizer)
            if tokenizer is not None:
                shard["tokens"] = tokenized(documents, tokenizer)
        yield shard


def documents_in(shard: Shard) -> list[Any]:
    return as_documents(shard["tokens" if "tokens" in shard else "corpus"])


def firsts_of(shards: Shards) -> list[int]:
    """The position of each shard's first document, and then the number of them all."""
    return list(itertools.accumulate(shards.map(itemgetter("size")), initial=0))


def fit_vocabulary(vectorizer: Vectorizer, shards: Shards) -> None:
    """Gives what `vectorizer.fit` would, on all the shards' texts."""
    firsts, (is_raw, *others) = firsts_of(shards), set(shards.map(itemgetter("is_raw")))
    if others:
        raise TypeError("Some texts are strings, and others lists of tokens. Give one kind.")
    vocabulary, stop_words = vectorizer._before_counting(
        lambda: shards.sum(partial(_sample, firsts))
    )
    shards.prepare(partial(_list_terms, vectorizer, stop_words))
    if vocabulary is None:
        n_ranges = math.ceil(shards.sum(_count_terms) / TERMS_AT_ONCE)
        vocabulary = _select(vectorizer, shards, firsts[-1], n_ranges)
    folded = vectorizer._folded(vocabulary, is_raw)
    columns = {**folded, **vocabulary} if is_raw else vocabulary
    frequencies = shards.sum(partial(_frequencies_of, _core.digest_terms(list(columns))))
    in_documents = np.bincount(list(columns.values()), frequencies, len(vocabulary))
    vectorizer._adopt(vocabulary, stop_words, folded, firsts[-1], in_documents)
    shards.forget("terms", "spellings")


@dataclass(frozen=True)
class _Terms:
    """Distinct terms by rising digest, each with its numbers of documents and of tokens."""

    digests: NDArray[np.uint64]
    frequencies: NDArray[np.int64]

    def __getitem__(self, chosen: Any) -> "_Terms":
        return _Terms(self.digests[chosen], self.frequencies[chosen])

    def __add__(self, other: "_Terms") -> "_Terms":
        digests = np.concatenate([self.digests, other.digests])
        frequencies = np.concatenate([self.frequencies, other.frequencies])
        both = _Terms(digests, frequencies)[np.argsort(digests, kind="stable")]
        _, firsts = np.unique(both.digests, return_index=True)
        return _Terms(both.digests[firsts], np.add.reduceat(both.frequencies, firsts))

    def find(self, digests: NDArray[np.uint64]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The positions of the digests that both have: here, and in `digests`."""
        places = np.searchsorted(self.digests, digests)
        [inside] = np.nonzero(places < len(self.digests))
        found = inside[self.digests[places[inside]] == digests[inside]]
        return places[found], found


class _Spellings(dict[int, str]):
    def __add__(self, other: "_Spellings") -> "_Spellings":
        return _Spellings(self | other)


def _select(
    vectorizer: Vectorizer, shards: Shards, n_documents: int, n_ranges: int
) -> dict[str, int]:
    def ranges() -> Iterator[_Terms]:
        return (shards.sum(partial(_in_range, index, n_ranges)) for index in range(n_ranges))

    histogram = Counter[int]()
    for terms in ranges():
        histogram.update(
            dict(zip(*np.unique(terms.frequencies[:, 0], return_counts=True), strict=True))
        )
    # The limits ask only whether enough terms are left.
    frequencies = np.repeat(list(histogram), [min(n, ENOUGH_TERMS) for n in histogram.values()])
    low, high, most = vectorizer._limits(frequencies, n_documents)
    kept = _Terms(np.zeros(0, np.uint64), np.zeros((0, 2), np.int64))
    for terms in ranges():
        kept += terms[(terms.frequencies[:, 0] >= low) & (terms.frequencies[:, 0] <= high)]
        if len(tokens := kept.frequencies[:, 1]) > most:
            kept = kept[tokens >= np.partition(tokens, -most)[-most]]
    check_terms_are_left(len(frequencies), len(kept.digests), low, high)
    spellings = shards.sum(partial(_spell, kept.digests))
    ranked = sorted(
        zip(
            (-kept.frequencies[:, 1]).tolist(),
            map(spellings.__getitem__, range(len(spellings))),
            strict=True,
        )
    )
    return dict(zip(sorted(term for _, term in ranked[:most]), itertools.count()))


def _sample(firsts: list[int], shard: Shard) -> list[Any]:
    return sample(as_documents(shard["corpus"]), firsts[shard.number], firsts[-1])


def _list_terms(vectorizer: Vectorizer, stop_words: frozenset[str], shard: Shard) -> None:
    documents = documents_in(shard)
    census = shard.with_threads(vectorizer)._count(documents, stop_words)
    terms = census.terms()
    digests = _core.digest_terms(terms)
    frequencies = np.array([census.document_frequencies(), census.token_frequencies()], np.int64)
    order = np.argsort(digests)
    shard["terms"] = _Terms(digests, frequencies.T)[order]
    shard["spellings"] = terms, order


def _count_terms(shard: Shard) -> int:
    return len(shard["terms"].digests)


def _in_range(index: int, n_ranges: int, shard: Shard) -> _Terms:
    terms: _Terms = shard["terms"]
    start, stop = (
        np.searchsorted(terms.digests, np.uint64(2**64 * end // n_ranges))
        if end < n_ranges
        else len(terms.digests)
        for end in (index, index + 1)
    )
    return terms[np.arange(start, stop)]


def _spell(digests: NDArray[np.uint64], shard: Shard) -> _Spellings:
    own, wanted = shard["terms"].find(digests)
    terms, order = shard["spellings"]
    return _Spellings(
        zip(wanted.tolist(), map(terms.__getitem__, order[own].tolist()), strict=True)
    )


def _frequencies_of(digests: NDArray[np.uint64], shard: Shard) -> NDArray[np.int64]:
    terms: _Terms = shard["terms"]
    own, wanted = terms.find(digests)
    frequencies = np.zeros(len(digests), np.int64)
    frequencies[wanted] = terms.frequencies[own, 0]
    return frequencies
