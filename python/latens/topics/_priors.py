"""The Dirichlet priors of LDA: checking those that are given, and learning the others."""

from typing import Any

import numpy as np
from scipy.special import digamma

from latens._checks import is_auto
from latens._types import Floats
from latens.topics._counts import Counts

LOWEST, HIGHEST = 1e-8, 1e8
# Learning begins here, and a corpus too small to say otherwise stays near.
USUAL_ALPHA, USUAL_ETA = 0.1, 0.01
# The weight of those usual values, in tokens.
USUAL_DRAWS = 10.0


def given_prior(name: str, prior: Any, *shapes: tuple[int, ...]) -> Floats | None:
    """`prior` as a number or an array of one of `shapes`, or None if it is to be learned."""
    if is_auto(prior):
        return None
    values = np.asarray(prior)
    if values.dtype.kind not in "iuf":
        raise TypeError(f'{name} must be a number, an array or "auto", not {prior!r}.')
    if values.shape not in ((), *shapes):
        allowed = " or ".join(map(str, shapes))
        raise ValueError(f"{name} must be a number or have shape {allowed}, not {values.shape}.")
    if not ((values >= LOWEST) & (values <= HIGHEST)).all():
        raise ValueError(f"{name} must be positive, from {LOWEST:g} to {HIGHEST:g}.")
    return values.astype(np.float64)


def token_weight(counts: Counts) -> float:
    """One for counts. For weights such as TF-IDF, mostly below one, the size of a typical entry.

    Weights do not tell how often a topic repeats, so priors cannot be learned from them.
    """
    are_weights = 2 * np.count_nonzero(counts.values < 1) > len(counts.values)
    return max(float(np.median(counts.values)), LOWEST / USUAL_ETA) if are_weights else 1


def next_prior(draws: Any, opportunities: float, usual: float) -> Any:
    """One step of Minka's fixed point, under a Gamma hyperprior around `usual`."""
    return (draws + USUAL_DRAWS) / (opportunities + USUAL_DRAWS / usual)


def opportunities(sizes: Floats, prior_total: float, repeats: Any = 1) -> float:
    """Σ ψ(n + A) - ψ(A) over multinomials of n tokens: the draws expected of a prior of one.

    As for the draws themselves, a size below one is read as the chance of a single token.
    """
    later = digamma(np.maximum(sizes, 1) + prior_total) - digamma(1 + prior_total)
    return float(np.sum(repeats * (np.minimum(sizes, 1) / prior_total + later)))
