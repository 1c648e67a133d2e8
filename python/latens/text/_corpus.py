"""A corpus in memory."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Corpus:
    """Documents, either as `texts` or as `counts` with one column a word of `vocabulary`.

    `ids` and `labels` have one string a document. `text_column` names the column of a table that
    the texts came from. What a corpus lacks is None.
    """

    texts: list[Any] | None = None
    counts: Any = None
    vocabulary: list[str] | None = None
    ids: list[str] | None = None
    labels: list[str] | None = None
    text_column: str | None = None
    _has_own_ids: bool = field(init=False)

    def __post_init__(self) -> None:
        if (self.texts is None) == (self.counts is None):
            raise ValueError("A Corpus holds either texts or counts.")
        if self.counts is not None and len(getattr(self.counts, "shape", ())) != 2:
            raise TypeError("counts must be an array or sparse matrix with one row a document.")
        object.__setattr__(self, "_has_own_ids", self.ids is not None)
        if self.ids is None:
            object.__setattr__(self, "ids", [str(position) for position in range(len(self))])
        for name, column in ("ids", self.ids), ("labels", self.labels):
            if column is not None and len(column) != len(self):
                raise ValueError(f"There are {len(column)} {name} for {len(self)} documents.")
        n_words = None if self.counts is None else self.counts.shape[1]
        if self.vocabulary is not None and len(self.vocabulary) != n_words:
            raise ValueError(
                f"The vocabulary has {len(self.vocabulary)} words, but the counts have {n_words} "
                "columns. Documents must be rows, and words columns."
            )

    def __len__(self) -> int:
        return int(self.counts.shape[0]) if self.texts is None else len(self.texts)

    def __repr__(self) -> str:
        return (
            f"<Corpus of {len(self):,} documents, as {'counts' if self.texts is None else 'texts'}>"
        )

    def _with(self, **changes: Any) -> "Corpus":
        return replace(self, **{"ids": self.ids if self._has_own_ids else None, **changes})

    def _take(self, documents: slice) -> "Corpus":
        return replace(
            self,
            texts=self.texts and self.texts[documents],
            counts=None if self.counts is None else self.counts[documents],
            ids=self.ids[documents] if self.ids and self._has_own_ids else None,
            labels=self.labels and self.labels[documents],
        )

    def _ids_from(self, first: int) -> list[str]:
        """The ids that these documents have in a larger corpus, where `first` come before them."""
        if self.ids is not None and (self._has_own_ids or not first):
            return self.ids
        return list(map(str, range(first, first + len(self))))


def concatenate(parts: Sequence[Corpus]) -> Corpus:
    """Ids and labels are kept if every part has them."""
    first, *others = parts
    if not others:
        return first
    for part in others:
        check_alike(first, part)

    def joined(name: str) -> Any:
        columns = [getattr(part, name) for part in parts]
        return None if None in columns else list(itertools.chain.from_iterable(columns))

    return replace(
        first,
        texts=joined("texts"),
        counts=None if first.counts is None else _stacked([part.counts for part in parts]),
        ids=joined("ids") if all(part._has_own_ids for part in parts) else None,
        labels=joined("labels"),
    )


def check_alike(one: Corpus, other: Corpus) -> None:
    if (one.texts is None) != (other.texts is None):
        raise ValueError("Some parts of the corpus are texts, and others counts. Give one kind.")
    if one.vocabulary != other.vocabulary:
        raise ValueError("The parts of the corpus have different vocabularies. They need the same.")


def widened(counts: Any, n_words: int) -> Any:
    """Without a vocabulary, a part's last column is only the last that it uses."""
    from scipy import sparse

    rows = sparse.csr_matrix(counts)
    return sparse.csr_matrix((rows.data, rows.indices, rows.indptr), (rows.shape[0], n_words))


def _stacked(matrices: list[Any]) -> Any:
    from scipy import sparse

    n_words = max(matrix.shape[1] for matrix in matrices)
    return sparse.vstack([widened(matrix, n_words) for matrix in matrices], format="csr")
