"""The maximum-likelihood Dirichlet, by Newton's method."""

from typing import Any

import numpy as np
from scipy.special import digamma, gammaln, zeta

from latens._types import Floats

MAX_STEPS = 200
TOLERANCE = 1e-10


def fit_dirichlet(samples: Any, *, symmetric: bool = False) -> Floats:
    """The parameters of the Dirichlet most likely to have given the rows of `samples`.

    Rows must be positive and add up to one. A one-dimensional array is taken as draws from a Beta.

    >>> draws = np.random.default_rng(0).dirichlet([2, 5], 100_000)
    >>> fit_dirichlet(draws).round(1)
    array([2., 5.])
    """
    rows = np.asarray(samples, dtype=np.float64)
    if rows.ndim == 1:
        rows = np.column_stack([rows, 1 - rows])
    if rows.ndim != 2 or min(rows.shape) < 2:
        raise ValueError(f"samples must have at least two rows and two columns, not {rows.shape}.")
    is_valid = (rows > 0).all(axis=1) & np.isclose(rows.sum(axis=1), 1, atol=1e-4)
    if not is_valid.all():
        raise ValueError(
            f"Row {is_valid.argmin()} of samples must be positive and add up to one. "
            "A Dirichlet never gives an exact zero, so smooth any."
        )
    mean_logs = np.log(rows / rows.sum(axis=1, keepdims=True)).mean(axis=0)
    if symmetric:
        mean_logs = np.full_like(mean_logs, mean_logs.mean())
    if np.exp(mean_logs).sum() > 1 - 1e-12:
        raise ValueError("The samples do not vary, so the likelihood has no maximum.")
    return likeliest(np.ones_like(mean_logs), mean_logs)


def log_normaliser(alpha: Floats, repeats: int = 1) -> float:
    """Of the Dirichlet whose parameters are `alpha`, `repeats` times over."""
    return float(gammaln(repeats * alpha.sum()) - repeats * gammaln(alpha).sum())


def likeliest(
    alpha: Floats,
    mean_logs: Floats,
    *,
    repeats: int = 1,
    limits: tuple[float, float] = (1e-300, 1e300),
) -> Floats:
    """Climbs from `alpha` to the best parameters for samples with these mean logarithms.

    The Hessian is a diagonal plus a constant, so a step takes linear time (Blei, Ng and Jordan
    2003, appendix A.2). No step lowers the likelihood.
    """

    def likelihood(alpha: Floats) -> float:
        return log_normaliser(alpha, repeats) + repeats * float((alpha * mean_logs).sum())

    for _ in range(MAX_STEPS if repeats * len(alpha) > 1 else 0):
        total = repeats * alpha.sum()
        gradient = digamma(total) - digamma(alpha) + mean_logs
        inverse = 1 / zeta(2, alpha)
        shift = (
            repeats * (gradient * inverse).sum() / (1 / zeta(2, total) - repeats * inverse.sum())
        )
        step = (gradient + shift) * inverse
        current = likelihood(alpha)
        while (
            not likelihood(proposal := np.clip(alpha + np.maximum(step, -0.9 * alpha), *limits))
            >= current
        ):
            step /= 2
            if not (np.abs(step) > TOLERANCE * alpha).any():
                return alpha
        if (np.abs(proposal - alpha) <= TOLERANCE * alpha).all():
            break
        alpha = proposal
    return alpha
