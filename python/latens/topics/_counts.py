"""Turns whatever holds counts into one checked form."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import check_array

from latens import _core
from latens._arrays import narrowed
from latens._types import Floats

# The kernels work in 32-bit floats, which overflow or lose everything beyond these.
MAX_TOTAL = 1e13
MIN_PEAK = 1e-6
MAX_SIGNED = 1e100


@dataclass(frozen=True)
class Counts:
    """Compressed rows of positive counts, with sorted and distinct columns."""

    offsets: NDArray[np.uintp]
    columns: NDArray[np.uint32]
    values: NDArray[np.float32]
    n_words: int

    @classmethod
    def wrap(cls, matrix: Any, values: Any) -> "Counts":
        """A CSR matrix's structure, unchecked, with these values."""
        columns = np.ascontiguousarray(matrix.indices, np.int32).view(np.uint32)
        values = np.ascontiguousarray(values, np.float32)
        return cls(matrix.indptr.astype(np.uintp), columns, values, matrix.shape[1])

    @property
    def n_documents(self) -> int:
        return len(self.offsets) - 1

    @property
    def n_entries(self) -> int:
        return len(self.values)

    @property
    def n_below_one(self) -> int:
        return int(np.count_nonzero(self.values < 1))

    @property
    def sample(self) -> "Counts":
        """Documents that stand for all, and are in memory."""
        return self

    in_memory = sample

    @property
    def digests(self) -> list[int]:
        return [_core.digest(a.view(np.uint8)) for a in (self.offsets, self.columns, self.values)]

    @property
    def length_counts(self) -> tuple[Floats, NDArray[np.intp]]:
        """The distinct lengths of documents, and how many have each."""
        return np.unique(self.document_lengths, return_counts=True)

    @cached_property
    def row_sizes(self) -> NDArray[np.intp]:
        return np.diff(self.offsets).astype(np.intp)

    @cached_property
    def _totals(self) -> list[Floats]:
        return _core.totals(self)

    @property
    def document_lengths(self) -> Floats:
        return self._totals[0]

    @property
    def word_totals(self) -> Floats:
        return self._totals[1]

    def take(self, documents: NDArray[np.int64]) -> "Counts":
        sizes = self.row_sizes[documents]
        offsets = np.cumulative_sum(sizes, include_initial=True)
        shifts = self.offsets.view(np.intp)[documents] - offsets[:-1]
        entries = np.arange(offsets[-1]) + np.repeat(shifts, sizes)
        return Counts(
            offsets.view(np.uintp), self.columns[entries], self.values[entries], self.n_words
        )

    def matrix(self) -> sparse.csr_array:
        parts = self.values, self.columns, self.offsets.view(np.intp)
        return sparse.csr_array(parts, (self.n_documents, self.n_words))

    def check_fittable(self) -> None:
        check_peak(self.values.max(initial=0))


def check_peak(largest_count: float) -> None:
    if not largest_count:
        raise ValueError("X is all zeros, so there is nothing to fit. It needs word counts.")
    if largest_count < MIN_PEAK:
        raise ValueError(f"All values in X are below {MIN_PEAK:g}. Scale them up.")


def check_total(total: float) -> None:
    if total > MAX_TOTAL:
        raise ValueError(f"The values in X add up to more than {MAX_TOTAL:g}. Scale them down.")


def as_counts(X: Any) -> Counts:
    # Most input is in order already, and SciPy's checks cost more than inference on a document.
    if (
        getattr(X, "format", None) == "csr"
        and X.indices.dtype == np.int32
        and X.dtype.kind in "iuf"
        and X.ndim == 2
    ):
        with np.errstate(over="ignore"):
            counts = Counts.wrap(X, X.data)
        if counts.n_documents == X.shape[0] > 0 < counts.n_words and _core.is_tidy(
            counts, MAX_TOTAL
        ):
            return counts
    matrix = _checked(X)
    if (negative := matrix.data < 0).any():
        place = _place(matrix, negative)
        raise ValueError(
            f"Negative values in data: {place}. "
            "Topic models need counts; use LSA for signed values."
        )
    check_total(np.minimum(matrix.data, 2 * MAX_TOTAL).sum())
    matrix = matrix.astype(np.float32)
    matrix.eliminate_zeros()
    return Counts.wrap(matrix, matrix.data)


def as_signed(X: Any, *, may_lack: bool = False) -> Any:
    """A canonical CSR array of finite 64-bit floats, which may share X's buffers.

    If `may_lack`, it may also hold NaN.
    """
    matrix = _checked(X, may_lack)
    if (matrix.data > MAX_SIGNED).any() or (matrix.data < -MAX_SIGNED).any():
        raise ValueError(f"X has values beyond {MAX_SIGNED:g} in size. Scale them down.")
    return matrix


def _checked(X: Any, may_lack: bool = False) -> Any:
    matrix = _checked_sparse(X) if sparse.issparse(X) else _checked_dense(X)
    parts = matrix.data.astype(np.float64, copy=False), matrix.indices, matrix.indptr
    matrix = sparse.csr_array(parts, shape=matrix.shape)
    if not may_lack and not (finite := np.isfinite(matrix.data)).all():
        raise ValueError(f"NaN or infinite values in data: {_place(matrix, ~finite)}.")
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return matrix


def _checked_dense(X: Any) -> Any:
    if isinstance(X, list | tuple) and X and isinstance(X[0], str):
        raise TypeError("X holds text, not counts. Use latens.TopicModel, or a Vectorizer first.")
    dense = check_array(X, dtype=[np.float64, np.float32, np.int64], ensure_all_finite=False)
    # SciPy's own conversion goes by way of coordinates, and takes four times as long.
    is_stored = dense != 0
    offsets = np.cumulative_sum(is_stored.sum(axis=1), include_initial=True)
    columns = np.broadcast_to(np.arange(dense.shape[1], dtype=np.int32), dense.shape)[is_stored]
    return sparse.csr_array((dense[is_stored], columns, narrowed(offsets)), dense.shape)


def _checked_sparse(X: Any) -> Any:
    """A CSR array that may share X's buffers. SciPy trusts indices, so they are checked first."""
    if X.ndim != 2 or 0 in X.shape or X.shape[1] >= 2**31:
        raise ValueError(
            f"X has shape {X.shape}. It needs one row a document, and from 1 to 2^31 - 1 columns."
        )
    if X.dtype.kind == "c":
        raise ValueError("Complex data not supported: X must hold counts.")
    try:
        if X.format in ("csr", "csc", "bsr"):
            matrix = type(X)((X.data, X.indices, X.indptr), shape=X.shape)
            matrix.check_format(full_check=True)
            return matrix.tocsr()
        X = X.tocoo()
        # Duplicates are added up here, which could overflow a small integer type.
        return sparse.coo_array((X.data.astype(np.float64), X.coords), shape=X.shape).tocsr()
    except ValueError as error:
        raise ValueError(f"X has indices out of range or out of order: {error}") from None


def _place(matrix: Any, is_bad: NDArray[np.bool_]) -> str:
    entry = is_bad.argmax()
    row = np.searchsorted(matrix.indptr, entry, side="right") - 1
    return f"X has {matrix.data[entry]} at row {row}, column {matrix.indices[entry]}"
