"""Which terms are too rare or too common to keep."""

import math
from fractions import Fraction
from numbers import Integral

import numpy as np
from numpy.typing import NDArray

from latens._checks import is_auto, real_number, whole_number

# An automatic limit gives way rather than leave fewer terms than this.
ENOUGH_TERMS = 100
COMMON_SHARE = 0.5


def document_limits(
    min_df: float | str, max_df: float | str, frequencies: NDArray[np.uint32], n_documents: int
) -> tuple[int, int]:
    """The fewest and the most documents that a kept term may be in."""

    def leaves_enough(low: int, high: int) -> bool:
        return bool(np.count_nonzero((frequencies >= low) & (frequencies <= high)) >= ENOUGH_TERMS)

    low = 1 if is_auto(min_df) else math.ceil(_in_documents("min_df", min_df, n_documents))
    high = n_documents if is_auto(max_df) else int(_in_documents("max_df", max_df, n_documents))
    if is_auto(min_df) and n_documents >= 20:
        # 2 for fifty documents, 5 for ten thousand, 16 for a million.
        usual = max(2, round(n_documents**0.25 / 2))
        low = next((limit for limit in range(usual, 1, -1) if leaves_enough(limit, high)), 1)
    if is_auto(max_df) and n_documents >= 20:
        common = int(COMMON_SHARE * n_documents)
        high = common if leaves_enough(low, common) else high
    return min(low, n_documents + 1), min(high, n_documents)


def check_terms_are_left(n_found: int, n_kept: int, low: int, high: int) -> None:
    if not n_found:
        raise ValueError(
            "The vocabulary is empty: the texts hold only stop words, numbers and single "
            "letters. See stop_words, keep_numbers and min_length."
        )
    if not n_kept:
        raise ValueError(
            f"The vocabulary is empty: no term is in at least {low} and at most {high} "
            "documents. Lower min_df or raise max_df."
        )


def _in_documents(name: str, limit: float | str, n_documents: int) -> Fraction:
    if isinstance(limit, Integral):
        return Fraction(whole_number(name, limit, 0))
    share = real_number(f"{name}, as a share of the documents,", limit, 0, 1)
    # Exactly, since 0.07 * 100 is more than 7 in floating point.
    return Fraction(share).limit_denominator(10**9) * n_documents
