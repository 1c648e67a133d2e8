"""Leaps ahead along the path of slow EM (Varadhan and Roland 2008, "Simple and globally
convergent methods for accelerating the convergence of any EM algorithm").

If each step is r times as long as the last, the whole way is 1 / (1 - r) steps. The objective's
gains fall by r², which gives r in a way that no unit of the data can change.
"""

import math
from collections import deque
from typing import Any

import numpy as np

from latens.hmm._priors import LEAST_PROBABILITY
from latens.hmm._trellis import Parameters

DISTRIBUTIONS = frozenset({"startprob_", "transmat_", "emissionprob_", "weights_"})
# Plain steps before the first leap, and after each, in which its side effects die down.
FIRST_WAIT, WAIT = 20, 4


class Leaps:
    def __init__(self) -> None:
        self._path: deque[Parameters] = deque(maxlen=3)
        self._wait, self._longest = FIRST_WAIT, 4.0

    def propose(self, parameters: Parameters, objectives: list[float]) -> dict[str, Any] | None:
        """Given the result of each M-step in turn, now and then a point further on."""
        self._path.append(parameters)
        self._wait -= 1
        if self._wait > 0:
            return None
        earlier, later = np.diff(objectives[-3:])
        if not (earlier > 0 and later > earlier / 2):
            return None
        rate = math.sqrt(later / earlier)
        self._steps = min(1 / (1 - rate), self._longest) if rate < 1 else self._longest
        self._wait = WAIT
        learned = (name for name, value in parameters.items() if value is not self._path[0][name])
        return {name: self._extrapolated(name) for name in learned}

    def report(self, *, gained: bool) -> None:
        self._longest = max(self._longest, 2 * self._steps) if gained else max(self._steps / 3, 2)

    def _extrapolated(self, name: str) -> Any:
        # Roots keep probabilities and rates from turning negative, and zeros zero.
        in_roots = name in DISTRIBUTIONS or name == "lambdas_"
        a, b, c = (np.sqrt(point[name]) if in_roots else point[name] for point in self._path)
        value = a + 2 * self._steps * (b - a) + self._steps**2 * (c - 2 * b + a)
        if not in_roots:
            return value
        value = np.maximum(value**2, LEAST_PROBABILITY) * (c > 0)
        return value / value.sum(axis=-1, keepdims=True) if name in DISTRIBUTIONS else value
