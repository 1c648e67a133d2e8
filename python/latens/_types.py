"""Names for the types that recur."""

from os import PathLike
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]
AnyPath: TypeAlias = str | PathLike[str]
Seed: TypeAlias = "int | np.random.Generator | np.random.RandomState | None"
