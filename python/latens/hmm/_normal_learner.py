"""The M-step for Gaussian components, under a normal-inverse-Wishart prior and a variance floor.

With n and S the weight and scatter of a component, its mean m and covariance C become

    m = (means_weight * means_prior + sum of x) / (means_weight + n)
    C = (scatter_prior + means_weight * (m - means_prior)² + S) / (count_prior + n)
"""

import warnings
from typing import Any

import numpy as np

from latens._checks import real_number
from latens._types import Floats, Integers
from latens.hmm import _covariances
from latens.hmm._clustering import standardised
from latens.hmm._excerpt import Excerpt
from latens.hmm._learner import Learner
from latens.hmm._priors import LEAST_WEIGHT, setting
from latens.hmm._sequences import Sequences
from latens.hmm._trellis import Parameters

# The default prior and floor, as multiples of the data's scale.
PRIOR = 1e-2
FLOOR = 1e-6
# With less weight than this, a prior would blow a covariance up. It stays as it was.
LEAST_COUNT = 1e-5


class NormalLearner(Learner):
    """`scatter_prior` has the covariances' compact shape. `count_prior` has one value for each."""

    covariances_name = "_covars_"
    scatter_prior: Floats
    count_prior: Floats

    def __init__(self, sequences: Sequences, shape: tuple[int, ...], model: Any) -> None:
        super().__init__(sequences, shape[0])
        self.shape, self.kind = shape, model.covariance_type
        self.compact_shape = _covariances.compact_shape(self.kind, shape)
        self.is_diagonal = self.kind in ("spherical", "diag")
        self.cost *= np.prod(shape[1:-1]) * (1 if self.is_diagonal else 1 + shape[-1] / 3)
        self.centre, self.variances, scales = _describe(self.excerpt.values, sequences.values)
        self.mean_prior = setting("means_prior", model.means_prior, shape)
        self.mean_weight = np.zeros(shape)
        self.scales = scales
        if model.min_covar is None:
            # All states then agree on a column that never changes, so it favours none.
            self.floors = FLOOR * np.where(scales > 0, scales, scales.max() or 1)
        else:
            floor = real_number("min_covar", model.min_covar, 0, np.finfo(float).max)
            if ((self.variances > 0) & (self.variances < floor)).any():
                warnings.warn(
                    f"min_covar={floor:g} is above the variance of the data, so no state can fit "
                    "it. Leave min_covar out for a floor that follows the data's scale.",
                    stacklevel=4,
                )
            self.floors = np.maximum(floor, 1e-6 * FLOOR * np.where(scales > 0, scales, 1))

    def default_scatter(self) -> Floats:
        """Follows the data's correlations, and so adds nothing where the data has no spread."""
        if self.is_diagonal:
            scatter = self.scales if self.kind == "diag" else self.scales.mean()
        else:
            points = standardised(self.excerpt.values)
            points -= points.mean(axis=0)
            points *= np.sqrt(self.scales / points.var(axis=0).clip(1e-12))
            scatter = np.einsum("ti,tj->ij", points, points) / len(points)
        return np.broadcast_to(PRIOR * scatter, self.compact_shape)

    def neutral(self) -> dict[str, Any]:
        covariances = self._as_compact(np.maximum(self.variances, self.floors))
        return {
            "means_": np.broadcast_to(self.centre, self.shape).copy(),
            self.covariances_name: np.broadcast_to(covariances, self.compact_shape).copy(),
        }

    def guess(self, excerpt: Excerpt, attempt: int, random: np.random.Generator) -> Integers:
        n_mix = int(np.prod(self.shape[1:-1]))
        return excerpt.of_points(standardised(excerpt.values), attempt, random, n_mix)

    def loosen(self, fitted: Parameters) -> Parameters:
        """Keeps a cluster of one point, or of equal ones, from starting as a spike."""
        name, least = (
            self.covariances_name,
            self._as_compact(np.maximum(self.scales, 10 * self.floors)),
        )
        return {
            key: 0.9 * value + 0.1 * least if key == name else value
            for key, value in fitted.items()
        }

    def maximise(self, old: Parameters, statistics: Floats, letters: str) -> dict[str, Any]:
        d, means = self.shape[-1], old["means_"]
        statistics = statistics.reshape(*self.shape[:-1], -1)
        if self.is_diagonal:
            counts, sums, scatter = (statistics[..., 1 + i * d : 1 + i * d + d] for i in range(3))
        else:
            counts, sums = statistics[..., :1], statistics[..., 1 : 1 + d]
            scatter = statistics[..., 1 + d :].reshape(*self.shape, d)
        new = {}
        if "m" in letters:
            pull, weight = (
                sums + self.mean_weight * (self.mean_prior - means),
                counts + self.mean_weight,
            )
            shift = np.divide(pull, weight, out=np.zeros(self.shape), where=weight > LEAST_WEIGHT)
            new["means_"] = means = means + shift
            scatter = self.recentred(scatter, counts, sums, shift)
        if "c" in letters:
            scatter = self._pool(scatter + self._prior_spread(means)) + self.scatter_prior
            counts = (
                self._pool(counts if self.is_diagonal else counts[..., None]) + self.count_prior
            )
            before = _covariances.compact(self.kind, old[self.covariances_name], self.shape)
            covariances = np.divide(scatter, counts, out=before.copy(), where=counts > LEAST_COUNT)
            new[self.covariances_name] = self._floored(covariances)
        return new

    def constrained(self, parameters: Parameters) -> dict[str, Any]:
        name = self.covariances_name
        return {
            key: self._floored(value) if key == name else value for key, value in parameters.items()
        }

    def recentred(self, scatter: Floats, counts: Floats, sums: Floats, shift: Floats) -> Floats:
        """The scatter about the old means, made the scatter about the new ones."""
        return scatter - self._outer(shift, sums) - self._outer(sums - counts * shift, shift)

    def log_prior(self, parameters: Parameters, letters: str) -> float:
        if "m" not in letters and "c" not in letters:
            return 0
        covariances = _covariances.compact(self.kind, parameters[self.covariances_name], self.shape)
        scatter = self._pool(self._prior_spread(parameters["means_"])) + self.scatter_prior
        if self.is_diagonal:
            # A spherical variance stands for that of every column.
            repeats = self.shape[-1] if self.kind == "spherical" else 1
            terms = repeats * (scatter / covariances + self.count_prior * np.log(covariances))
            return -0.5 * float(terms.sum())
        traces = np.trace(np.linalg.solve(covariances, scatter), axis1=-2, axis2=-1)
        log_determinants = np.linalg.slogdet(covariances).logabsdet
        return -0.5 * float(np.sum(traces + self.count_prior[..., 0, 0] * log_determinants))

    def _outer(self, a: Floats, b: Floats) -> Floats:
        return a * b if self.is_diagonal else a[..., :, None] * b[..., None, :]

    def _prior_spread(self, means: Floats) -> Floats:
        gap = means - self.mean_prior
        return self._outer(self.mean_weight * gap, gap)

    def _pool(self, values: Floats) -> Floats:
        """Sums over the components that share a matrix; averages the columns of a sphere."""
        if self.kind == "spherical":
            return np.asarray(values.mean(axis=-1))
        return values.sum(axis=-3) if self.kind == "tied" else values

    def _as_compact(self, variances: Floats) -> Floats:
        if self.is_diagonal:
            return variances if self.kind == "diag" else np.asarray(variances.mean())
        return np.diag(variances)

    def _floored(self, covariances: Floats) -> Floats:
        """The likeliest covariances with no variance below the floor, in any direction."""
        if self.is_diagonal:
            return np.maximum(covariances, self._as_compact(self.floors))
        units = np.sqrt(self.floors)[:, None] * np.sqrt(self.floors)
        covariances = (covariances + covariances.mT) / 2
        values, vectors = np.linalg.eigh(covariances / units)
        # Beyond this ratio of variances, a matrix cannot be factored.
        least = np.maximum(1, 1e-14 * values[..., -1:])
        lack = np.einsum("...ik,...k,...jk->...ij", vectors, (least - values).clip(0), vectors)
        return np.asarray(covariances + lack * units)


def _describe(excerpt: Floats, everything: Any) -> tuple[Floats, Floats, Floats]:
    """Each column's median and variance, and its scale: about the variance of its tightest state.

    The variance itself would be too coarse a scale where states lie far apart.
    """
    descriptions = np.zeros((3, excerpt.shape[1]))
    for index, description in enumerate(descriptions.T):
        column = excerpt[~np.isnan(excerpt[:, index]), index]
        if not np.diff(column).any():
            column = everything[~np.isnan(everything[:, index]), index].astype(np.float64)
        description[0] = np.median(column) if len(column) else 0
        if len(squares := np.sort((changes := np.diff(column))[changes != 0] ** 2)):
            # For normal noise, one squared change in a hundred is below 1/3000 of the variance.
            tightest = max(3000 * squares[len(squares) // 100], 1e-10 * squares[len(squares) // 2])
            description[1:] = column.var(), min(tightest, column.var())
    return descriptions[0], descriptions[1], descriptions[2]
