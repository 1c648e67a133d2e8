"""Symbols that are strings, as their positions in an alphabet."""

from typing import Any

import numpy as np

from latens.hmm._sequences import Matrix, as_array, as_numbers, is_missing

MISSING = -1
UNKNOWN = -2


def as_column(X: Any, alphabet: Any) -> Matrix:
    """One symbol a row. A string is its characters, unless the alphabet has longer symbols."""
    if isinstance(X, str):
        is_word = alphabet is not None and any(len(symbol) > 1 for symbol in alphabet)
        letters = np.frombuffer(X.encode("utf-32-le", "surrogatepass"), "<U1")
        return (np.array([X], object) if is_word else letters)[:, None]
    array = as_array(X)
    if array.shape[1] > 1 and len(array) > 1:
        raise ValueError(
            f"X has shape {array.shape}, and a step is one symbol. Give one column, with lengths "
            "for several sequences, or use MultinomialHMM for rows of counts."
        )
    return array.reshape(-1, 1)


def is_text(column: Matrix) -> bool:
    if column.dtype.kind == "O":
        return any(isinstance(symbol, str) for symbol in column.flat)
    return column.dtype.kind in "UT"


def alphabet_of(column: Matrix) -> Matrix:
    """The distinct strings, sorted."""
    if column.dtype == "U1":
        distinct = set(map(chr, np.unique(column.view(np.uint32))))
    else:
        distinct = {symbol for symbol in set(column[:, 0].tolist()) if not is_missing(symbol)}
    for symbol in distinct:
        if not isinstance(symbol, str):
            raise TypeError(f"X has {symbol!r} among strings. Give all strings or all numbers.")
    return np.array(sorted(distinct), object)


def encode(column: Matrix, alphabet: Any) -> Matrix:
    """Positions in `alphabet`, with NaN for what is missing. Numbers stay as they are."""
    if not is_text(column):
        return as_numbers(column)
    if alphabet is None:
        raise TypeError(
            "X has strings, and the model's symbols are numbers. Assign symbols_ to name them."
        )
    positions = {symbol: position for position, symbol in enumerate(alphabet)}
    if len(positions) < len(alphabet):
        raise ValueError("symbols_ has the same symbol twice. Give each once.")
    if column.dtype == "U1":
        points = column.view(np.uint32)
        table = np.full(int(points.max(initial=0)) + 1, UNKNOWN, np.int32)
        for symbol, position in positions.items():
            if len(symbol) == 1 and ord(symbol) < len(table):
                table[ord(symbol)] = position
        codes = table[points]
    else:
        symbols = column[:, 0].tolist()
        others = set(symbols).difference(positions)
        positions |= {symbol: MISSING if is_missing(symbol) else UNKNOWN for symbol in others}
        codes = np.fromiter(map(positions.__getitem__, symbols), np.int32, len(symbols))[:, None]
    if (lowest := codes.min(initial=0)) == UNKNOWN:
        row = int(codes.argmin())
        raise ValueError(
            f"X has {column.item(row)!r} at row {row}, which is not among the model's "
            f"{len(alphabet)} symbols. Put None in its place to treat it as missing."
        )
    return np.where(codes == MISSING, np.nan, codes) if lowest == MISSING else codes
