"""Whatever the user passes, as one matrix with a row for each step, and the lengths in it."""

import math
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Matrix: TypeAlias = NDArray[Any]

# The core reads these where they lie. Other types are converted.
READABLE = frozenset(map(np.dtype, "f8 f4 i8 i4 i2 i1 u8 u4 u2 u1".split()))  # noqa: SIM905
BLOCK_VALUES = 1 << 18
# Squares of larger values could overflow when summed.
LARGEST = 1e140


@dataclass(slots=True)
class Sequences:
    values: Matrix
    lengths: NDArray[np.uintp] | None = None
    states: Matrix | None = None

    def require_one(self, job: str) -> None:
        if self.lengths is not None and len(self.lengths) > 1:
            raise ValueError(f"X has {len(self.lengths)} sequences, and {job} takes one at a time.")

    def name_step(self, row: int) -> str:
        if self.lengths is None or len(self.lengths) == 1:
            return f"step {row}"
        ends = np.cumsum(self.lengths, dtype=np.int64)
        index = int(np.searchsorted(ends, row, side="right"))
        first = ends[index - 1] if index else 0
        return f"step {row - first} of sequence {index} (row {row})"

    def refuse(self, is_bad: Callable[[Matrix], Any], remedy: str, name: str = "X") -> None:
        """Raise ValueError, naming the first value that `is_bad`."""
        for first, block in blocks(self.values):
            if (bad := is_bad(block)).any():
                row, column = np.unravel_index(np.argmax(bad), bad.shape)
                where = self.name_step(first + int(row))
                where += f", column {column}" * (block.shape[1] > 1)
                raise ValueError(f"{name} has {block[row, column]} at {where}. {remedy}")


def blocks(values: Matrix) -> Iterator[tuple[int, Matrix]]:
    """Runs of rows, each with its first row's number, so that checks need little memory."""
    rows = max(BLOCK_VALUES // values.shape[1], 1)
    return ((first, values[first : first + rows]) for first in range(0, len(values), rows))


def is_not_a_count(values: Matrix) -> Any:
    if values.dtype.kind != "f":
        return values < 0
    return (values < 0) | (values > np.floor(values)) | np.isinf(values)


def check_counts(sequences: Sequences) -> None:
    sequences.refuse(
        is_not_a_count, "Counts are whole numbers from 0, or NaN where one is missing."
    )


def check_measurements(sequences: Sequences) -> None:
    sequences.refuse(
        lambda block: np.abs(block) > np.float64(LARGEST),
        f"Give values within ±{LARGEST:g}, or NaN where one is missing.",
    )


def as_sequences(
    X: Any, lengths: Any, states: Any, n_states: int, convert: Callable[[Any], Matrix]
) -> Sequences:
    """`convert` turns one sequence, or several laid end to end, into a matrix of numbers."""
    if _is_several(X):
        if lengths is not None:
            raise ValueError("X is already a list of sequences. Leave lengths out.")
        lengths, X = [np.shape(item)[0] for item in X], _join(X)
        if isinstance(states, list | tuple | np.ndarray) and len(states) == len(lengths):
            states = _join_states(states, lengths)
    values = convert(X)
    if not values.size:
        raise ValueError(f"X is empty, with shape {values.shape}. Give at least one observation.")
    if lengths is None and states is None:
        return Sequences(values)
    sequences = Sequences(values, None if lengths is None else _lengths(lengths, len(values)))
    return sequences if states is None else _with_states(sequences, states, n_states)


def as_array(X: Any, name: str = "X") -> Matrix:
    """A matrix of any type. One dimension makes a column, and masked values become missing."""
    if hasattr(X, "toarray"):
        X = X.toarray()
    elif isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X.astype(float if X.dtype.kind in "biuf" else object), np.nan)
    try:
        array = np.asarray(X)
    except ValueError:
        raise ValueError(
            f"The rows of {name} differ in length. To give several sequences, make each "
            "two-dimensional, with a row for each step, or join them and pass lengths."
        ) from None
    if array.dtype.kind == "U" and not isinstance(X, np.ndarray):
        # NumPy would spell a NaN among strings as "nan".
        array = np.asarray(X, object)
    if array.ndim not in (1, 2):
        raise (ValueError if array.ndim else TypeError)(
            f"{name} must have a row for each step, in one or two dimensions, not {array.ndim}."
        )
    return array if array.ndim == 2 else array[:, None]


def as_numbers(X: Any, name: str = "X") -> Matrix:
    if type(X) is np.ndarray and X.ndim == 2 and X.dtype in READABLE:
        return X
    array = as_array(X, name)
    if array.dtype in READABLE:
        return array
    if array.dtype.kind in "biuf":
        return array.astype(np.uint8 if array.dtype.kind == "b" else np.float64)
    is_object = array.dtype.kind == "O"
    for index, value in enumerate(array.flat):
        if not (is_object and (is_number(value) or is_missing(value))):
            row, column = divmod(index, array.shape[1])
            raise TypeError(f"{name} has {value!r} at row {row}, column {column}. Give numbers.")
    numbers = (math.nan if is_missing(value) else value for value in array.flat)
    return np.fromiter(numbers, np.float64).reshape(array.shape)


def is_number(value: object) -> bool:
    return isinstance(value, Real | np.bool_) or type(value).__name__ == "Decimal"


def is_missing(value: object) -> bool:
    if isinstance(value, float | np.floating):
        return math.isnan(value)
    return value is None or value is getattr(sys.modules.get("pandas"), "NA", None)


def _is_several(X: Any) -> bool:
    if isinstance(X, np.ndarray):
        return X.ndim == 3 and len(X) > 0
    return isinstance(X, list | tuple) and len(X) > 0 and all(map(_is_two_dimensional, X))


def _is_two_dimensional(item: Any) -> bool:
    if isinstance(item, list | tuple):
        return len(item) > 0 and isinstance(item[0], list | tuple | np.ndarray)
    return len(getattr(item, "shape", ())) == 2


def _join(sequences: Any) -> Matrix:
    if isinstance(sequences, np.ndarray):
        return sequences.reshape(-1, sequences.shape[2])
    arrays = [item if type(item) is np.ndarray else as_array(item) for item in sequences]
    for index, array in enumerate(arrays):
        if array.shape[1] != arrays[0].shape[1]:
            raise ValueError(
                f"Sequence {index} of X has {array.shape[1]} columns and the first has "
                f"{arrays[0].shape[1]}. Give each a row for each step, and the same columns."
            )
    is_mixed = len({array.dtype.kind == "U" for array in arrays}) > 1
    return np.concatenate(arrays, dtype=object if is_mixed else None)


def _join_states(states: Any, lengths: list[int]) -> Matrix:
    for index, (item, length) in enumerate(zip(states, lengths, strict=True)):
        if np.size(item) != length:
            raise ValueError(
                f"Sequence {index} has {length} steps and {np.size(item)} states. "
                "Give one for each step, and -1 where it is unknown."
            )
    return np.concatenate([np.ravel(item) for item in states])


def _lengths(lengths: Any, n_rows: int) -> NDArray[np.uintp]:
    values = as_numbers([lengths] if is_number(lengths) else lengths, "lengths").ravel()
    if (is_bad := ~(values >= 1) | (values > n_rows) | is_not_a_count(values)).any():
        index = np.argmax(is_bad)
        raise ValueError(
            f"lengths[{index}] is {values[index]}. Give whole numbers from 1 to the {n_rows} "
            "rows of X."
        )
    whole = values.astype(np.uintp)
    if (total := whole.sum()) != n_rows:
        raise ValueError(f"lengths add up to {total}, and X has {n_rows} rows. Make them agree.")
    return whole


def _with_states(sequences: Sequences, states: Any, n_states: int) -> Sequences:
    known = as_numbers(states, "states")
    if known.shape != (len(sequences.values), 1):
        raise ValueError(
            f"states has {known.size} values and X has {len(sequences.values)} rows. "
            "Give one for each step, and -1 where it is unknown."
        )
    replace(sequences, values=known).refuse(
        lambda block: (block >= n_states) | (is_not_a_count(block) & (block != -1)),
        f"Give states from 0 to {n_states - 1}, and -1 where the state is unknown.",
        name="states",
    )
    return replace(sequences, states=known)
