"""A corpus in memory."""

from dataclasses import dataclass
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

    def __post_init__(self) -> None:
        if (self.texts is None) == (self.counts is None):
            raise ValueError("A Corpus holds either texts or counts.")
        if self.counts is not None and len(getattr(self.counts, "shape", ())) != 2:
            raise TypeError("counts must be an array or sparse matrix with one row a document.")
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
