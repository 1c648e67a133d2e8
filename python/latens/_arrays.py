"""Checks of arrays of real numbers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from latens import _core
from latens._types import Floats

MOST_BYTES = 1 << 36

# Contiguous float64, copied only if it must be. A third argument fixes the number of dimensions.
as_floats = _core.as_floats


def check_within(name: str, values: Floats, largest: float) -> None:
    is_valid = np.abs(values) <= largest
    if not is_valid.all():
        place = np.unravel_index(is_valid.argmin(), values.shape)
        raise ValueError(
            f"{name}[{', '.join(map(str, place))}] is {values[place]}. "
            f"Give finite numbers, up to {largest:g} in size."
        )


def narrowed(offsets: NDArray[np.int64]) -> NDArray[np.signedinteger[Any]]:
    """Row offsets in 32 bits if they fit, which spares SciPy a search and a copy of the columns."""
    return offsets.astype(np.int32) if offsets[-1] < 2**31 else offsets


def check_size(size: int, remedy: str) -> None:
    """Refuses a result of too many bytes."""
    if size > MOST_BYTES:
        raise ValueError(
            f"The result would take {size / 2**30:,.0f} GiB, and the limit is "
            f"{MOST_BYTES >> 30}. {remedy}"
        )
