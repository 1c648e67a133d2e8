"""The tuples that calls return."""

from typing import Any, NamedTuple

from numpy.typing import NDArray

from latens._types import Floats, Integers


class Path(NamedTuple):
    log_prob: float
    path: Integers


class Smoothed(NamedTuple):
    log_prob: float
    posteriors: Floats


class Filtered(NamedTuple):
    posteriors: Floats
    log_predictive: Floats


class Forecast(NamedTuple):
    state_probabilities: Floats
    expected_observations: Floats


class Sample(NamedTuple):
    X: NDArray[Any]
    states: Integers


class Likeliest(NamedTuple):
    index: int  # type: ignore[assignment]
    log_likelihoods: Floats


class Monitor(NamedTuple):
    """The last fit as hmmlearn describes it. `history` is the log-likelihood before each step."""

    converged: bool
    history: list[float]
    iter: int
    n_iter: int
    tol: float | None
    verbose: bool
