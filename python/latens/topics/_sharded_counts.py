"""A matrix that is kept in shards, and what is known of it as a whole."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from latens._runs import runs
from latens._shards import Shard, Shards
from latens._types import Floats
from latens.topics._counts import Counts, as_counts, as_signed, check_peak, check_total

# A shard has about this many nonzeros, or else this many documents.
SHARD_ENTRIES, SHARD_DOCUMENTS = 1 << 21, 1 << 15
SAMPLE_ENTRIES = 1 << 21
# Lengths of documents are rounded to this, so that few differ even if counts are not whole.
LENGTH_STEP = 1 / 16
LARGEST_SIGNED = 1e20


class Rows(NamedTuple):
    """A shard's documents. Column i of `counts` is the word `words[i]`, of `n_words`."""

    counts: Counts
    words: NDArray[np.uint32]
    n_words: int

    @classmethod
    def of(cls, X: Any, *, signed: bool) -> "Rows":
        counts = _as_signed_counts(X) if signed else as_counts(X)
        occurs = np.zeros(counts.n_words, bool)
        occurs[counts.columns] = True
        occurs[0] = True  # so that even a shard of empty documents has a column
        places = np.cumsum(occurs, dtype=np.uint32) - np.uint32(1)
        words = np.flatnonzero(occurs).astype(np.uint32)
        compact = Counts(counts.offsets, places[counts.columns], counts.values, len(words))
        return cls(compact, words, counts.n_words)

    def matrix(self, documents: NDArray[np.int64] | None = None) -> sparse.csr_matrix:
        """With a column for every word."""
        counts = self.counts if documents is None else self.counts.take(documents)
        parts = counts.values, self.words[counts.columns], counts.offsets.view(np.intp)
        return sparse.csr_matrix(parts, (counts.n_documents, self.n_words))

    def by_word(self, values: NDArray[Any]) -> NDArray[Any]:
        """`values` has a row for each of `words`, and the result one for every word."""
        spread = np.zeros((self.n_words, *values.shape[1:]), values.dtype)
        spread[self.words] = values
        return spread


class _Facts(NamedTuple):
    n_documents: int
    n_words: int
    n_entries: int
    n_below_one: int
    peak: float
    energy: float
    digests: list[int]
    names: list[str] | None


@dataclass(frozen=True)
class ShardedCounts:
    """Stands in for `Counts` in a fit. Each of the shards has its `Rows` as "rows"."""

    shards: Shards
    # What has been computed on demand, by the function that computed it.
    by_document: dict[object, Floats] = field(default_factory=dict)

    @cached_property
    def _facts(self) -> list[_Facts]:
        facts = self.shards.map(_describe)
        for (source, _), own in zip(self.shards.keys, facts, strict=True):
            if own.n_words != facts[0].n_words:
                raise ValueError(
                    f"shards[{source}] has {own.n_words:,} columns, and the first has "
                    f"{facts[0].n_words:,}. All need the same words."
                )
            if own.names != facts[0].names:
                raise ValueError(f"shards[{source}] names or orders its columns unlike the first.")
        return facts

    @property
    def names(self) -> list[str] | None:
        return self._facts[0].names

    @property
    def n_documents(self) -> int:
        return sum(facts.n_documents for facts in self._facts)

    @property
    def n_words(self) -> int:
        return self._facts[0].n_words

    @property
    def shape(self) -> tuple[int, int]:
        return self.n_documents, self.n_words

    @property
    def n_entries(self) -> int:
        return sum(facts.n_entries for facts in self._facts)

    @property
    def n_below_one(self) -> int:
        return sum(facts.n_below_one for facts in self._facts)

    @property
    def peak(self) -> float:
        return max(facts.peak for facts in self._facts)

    @property
    def energy(self) -> float:
        return math.fsum(facts.energy for facts in self._facts)

    @property
    def digests(self) -> list[int]:
        return [digest for facts in self._facts for digest in facts.digests]

    @cached_property
    def word_totals(self) -> Floats:
        return self.shards.sum(_word_totals)

    @cached_property
    def length_counts(self) -> tuple[Floats, NDArray[np.intp]]:
        lengths, repeats = zip(*sorted(self.shards.sum(_lengths).items()), strict=True)
        return np.array(lengths), np.array(repeats)

    @cached_property
    def sample(self) -> Counts:
        """Documents from all the shards, the same ones every time."""
        share = min(SAMPLE_ENTRIES / self.n_entries, 1)
        return as_counts(sparse.vstack(self.shards.map(partial(_sample, share)), format="csr"))

    @property
    def in_memory(self) -> Counts:
        """The documents that the solver of the M-step has: none."""
        empty = np.zeros(0, np.uint32), np.zeros(0, np.float32)
        return Counts(np.zeros(1, np.uintp), *empty, self.n_words)

    def check_fittable(self) -> None:
        check_peak(self.peak)
        check_total(self.word_totals.sum())

    def gathered(self, reason: str) -> sparse.csr_matrix:
        """The whole matrix, for a fit that cannot do without it."""
        if not self.shards.is_local:
            raise ValueError(
                f"{reason} needs all the documents at once, so it cannot use a cluster."
            )
        return sparse.csr_matrix(sparse.vstack(self.shards.map(_matrix), format="csr"))


AnyCounts: TypeAlias = Counts | ShardedCounts


def as_training_counts(X: Any) -> AnyCounts:
    counts = X if isinstance(X, ShardedCounts) else as_counts(X)
    counts.check_fittable()
    return counts


def split_matrix(X: Any, *, signed: bool) -> Iterator[dict[str, Any]]:
    """The shards of one matrix."""
    if getattr(X, "shape", (1,))[:1] == (0,):
        return
    matrix = as_signed(X) if signed else as_counts(X).matrix()
    columns = list(getattr(X, "columns", ()))
    names = columns if columns and all(isinstance(name, str) for name in columns) else None
    for documents in runs(np.diff(matrix.indptr), SHARD_ENTRIES, SHARD_DOCUMENTS):
        rows = Rows.of(matrix[documents], signed=signed)
        yield {"rows": rows, "names": names, "mark": rows.counts.digests}


def _as_signed_counts(X: Any) -> Counts:
    matrix = as_signed(X)
    if np.abs(matrix.data).max(initial=0) > LARGEST_SIGNED:
        raise ValueError(f"A shard has values beyond {LARGEST_SIGNED:g} in size. Scale them down.")
    return Counts.wrap(matrix, matrix.data)


def _describe(shard: Shard) -> _Facts:
    rows: Rows = shard["rows"]
    values = rows.counts.values
    return _Facts(
        rows.counts.n_documents,
        rows.n_words,
        len(values),
        rows.counts.n_below_one,
        float(np.abs(values).max(initial=0)),
        float(np.einsum("i,i", values, values, dtype=np.float64)),
        shard.digests("rows"),
        shard["names"] if "names" in shard else None,  # noqa: SIM401
    )


def _word_totals(shard: Shard) -> Floats:
    rows: Rows = shard["rows"]
    return rows.by_word(rows.counts.word_totals)


def _lengths(shard: Shard) -> Counter[float]:
    lengths = shard["rows"].counts.document_lengths
    return Counter((np.round(lengths / LENGTH_STEP) * LENGTH_STEP).tolist())


def _sample(share: float, shard: Shard) -> sparse.csr_matrix:
    rows: Rows = shard["rows"]
    filled = np.flatnonzero(rows.counts.row_sizes)
    size = math.ceil(share * len(filled))
    return rows.matrix(np.sort(np.random.default_rng(shard.number).permutation(filled)[:size]))


def _matrix(shard: Shard) -> sparse.csr_matrix:
    rows: Rows = shard["rows"]
    return rows.matrix()
