"""Priors as settings, and the Dirichlet prior of a distribution."""

from typing import Any

import numpy as np

from latens._types import Floats
from latens.hmm._inference import as_parameter

# A probability with any support stays above this, so that the trellis needs no logarithms.
LEAST_PROBABILITY = 1e-35
# Counts below this are too faint to learn from.
LEAST_WEIGHT = 1e-25


def setting(name: str, value: Any, shape: tuple[int, ...], low: float = -np.inf) -> Floats:
    """A number or an array, broadcast to `shape`."""
    array = as_parameter(name, value)
    if not (np.isfinite(array).all() and (array >= low).all()):
        bound = f" and at least {low}" if low > -np.inf else ""
        raise ValueError(f"{name} must be finite{bound}, not {value!r}.")
    try:
        return np.broadcast_to(array, shape)
    except ValueError:
        raise ValueError(
            f"{name} must be a number or have shape {shape}, not {array.shape}."
        ) from None


class Dirichlet:
    """A prior on each distribution along the last axis."""

    def __init__(self, name: str, concentration: Any, shape: tuple[int, ...]) -> None:
        self.pseudo_counts = setting(name, concentration, shape, low=0) - 1
        self.is_flat = not self.pseudo_counts.any()

    def mode(self, counts: Floats, old: Floats, *, keep_zeros: bool = False) -> Floats:
        """The likeliest distributions. One that has nothing to learn from stays as it was."""
        if not self.is_flat:
            counts = np.maximum(counts + self.pseudo_counts, 0)
            counts = counts * (old > 0) if keep_zeros else counts
        totals = counts.sum(axis=-1, keepdims=True)
        new: Floats = np.divide(counts, totals, out=old.copy(), where=totals > LEAST_WEIGHT)
        np.maximum(new, LEAST_PROBABILITY, out=new, where=new > 0)
        return new

    def log_density(self, probabilities: Floats) -> float:
        if self.is_flat:
            return 0.0
        is_possible = probabilities > 0
        return float(np.sum(self.pseudo_counts[is_possible] * np.log(probabilities[is_possible])))
