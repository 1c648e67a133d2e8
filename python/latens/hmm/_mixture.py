"""Hidden Markov models with a mixture of Gaussians in each state."""

from typing import Any, ClassVar

import numpy as np

from latens._checks import whole_number
from latens._types import Floats, Integers, Seed
from latens.hmm import _covariances
from latens.hmm._clustering import choose, k_means, mean_of_present, standardised
from latens.hmm._inference import wrong_shape
from latens.hmm._learner import Learner
from latens.hmm._model import HiddenMarkovModel
from latens.hmm._normal_learner import NormalLearner
from latens.hmm._priors import Dirichlet, setting
from latens.hmm._sequences import Matrix, Sequences, check_measurements
from latens.hmm._trellis import Family, Parameters

MAX_COMPONENTS = 1 << 16


class GMMHMM(HiddenMarkovModel):
    """Each step is a row of measurements, drawn in each state from one of `n_mix` Gaussians.

    `weights_` has shape (states, n_mix) and `means_` (states, n_mix, columns). `covars_` holds
    the free values for `covariance_type`; a tied matrix is shared within a state.
    """

    _attributes: ClassVar = {
        "s": "startprob_",
        "t": "transmat_",
        "m": "means_",
        "c": "covars_",
        "w": "weights_",
    }
    _state: ClassVar = {
        "startprob_": "n",
        "transmat_": "nn",
        "means_": "nmd",
        "covars_": np.ndarray,
        "weights_": "nm",
    }
    n_mix: int
    covariance_type: str
    weights_: Floats
    means_: Floats
    covars_: Floats

    def __init__(
        self,
        n_components: int = 1,
        n_mix: int = 1,
        min_covar: float | None = None,
        startprob_prior: Any = 1.0,
        transmat_prior: Any = 1.0,
        weights_prior: Any = 1.0,
        means_prior: Any = 0.0,
        means_weight: Any = 0.0,
        covars_prior: Any = None,
        covars_weight: Any = None,
        algorithm: str = "viterbi",
        covariance_type: str = "diag",
        random_state: Seed = None,
        n_iter: int = 1000,
        tol: float | None = None,
        verbose: bool = False,
        params: str = "stmcw",
        init_params: str = "stmcw",
        implementation: str = "log",
        *,
        n_init: int | str = "auto",
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self._set_up(locals())

    def _family(self, parameters: Parameters, n_columns: int) -> Family:
        shape, weights = (self.n_components, self.n_mix), parameters["weights_"]
        if weights.shape != shape:
            raise wrong_shape("weights_", weights, str(shape))
        means = self._by_state_and_column(parameters, "means_", (*shape, n_columns))
        return (
            "mixture",
            weights,
            _covariances.family(self.covariance_type, means, parameters["covars_"]),
        )

    def _check_values(self, sequences: Sequences, parameters: Parameters) -> None:
        check_measurements(sequences)

    def _emit(self, states: Integers, random: np.random.Generator) -> Matrix:
        components = states * self.n_mix + choose(self.weights_, states, random)
        return _covariances.draw(
            self.covariance_type, self.means_, self.covars_, components, random
        )

    def _mean_observations(self) -> Floats:
        return np.asarray(np.einsum("nm,nmd->nd", self.weights_, self.means_))

    def _n_emission_parameters(self) -> int:
        n_covariances = _covariances.n_free(self.covariance_type, self.means_.shape)
        return self.weights_.size - self.n_components + self.means_.size + n_covariances

    def _learner(self, X: Any, lengths: Any, states: Any, kept: Parameters) -> Learner:
        whole_number("n_mix", self.n_mix, 1, MAX_COMPONENTS // self.n_components)
        return _Learner(self._training_data(X, lengths, states), self)


class _Learner(NormalLearner):
    covariances_name = "covars_"

    def __init__(self, sequences: Sequences, model: GMMHMM) -> None:
        n, m, d = shape = model.n_components, model.n_mix, sequences.values.shape[1]
        super().__init__(sequences, shape, model)
        self.weights_prior = Dirichlet("weights_prior", model.weights_prior, (n, m))
        self.mean_weight = setting("means_weight", model.means_weight, (n, m), low=0)[..., None]
        self.scatter_prior, self.count_prior = self.default_scatter(), np.zeros(self.compact_shape)
        prior, weight = model.covars_prior, model.covars_weight
        if self.is_diagonal:
            # The two settings are the shape and the scale of an inverse gamma distribution.
            columns = d if self.kind == "spherical" else 1
            if prior is not None:
                self.count_prior = (
                    1 + 2 * (setting("covars_prior", prior, self.compact_shape) + 1) / columns
                )
            if weight is not None:
                self.scatter_prior = (
                    2 * setting("covars_weight", weight, self.compact_shape, low=0) / columns
                )
            return
        # They are the scale matrix and the degrees of freedom of an inverse Wishart distribution.
        if prior is not None:
            self.scatter_prior = setting("covars_prior", prior, self.compact_shape)
        if weight is not None:
            freedom = setting("covars_weight", weight, self.compact_shape[:-2])[..., None, None]
            self.count_prior = freedom + d + 1 + (m if self.kind == "tied" else 1)

    def neutral(self) -> dict[str, Any]:
        return {**super().neutral(), "weights_": np.full(self.shape[:2], 1 / self.shape[1])}

    def tell_apart(
        self, parameters: Parameters, guess: Integers, random: np.random.Generator
    ) -> Parameters:
        means = parameters["means_"].copy()
        for state, centres in enumerate(means):
            if len(values := self.excerpt.values[guess == state]):
                points = standardised(values)
                if not self.is_diagonal and random.random() < 0.7:
                    # Correlated components need not lie apart along the widest direction.
                    points = np.linalg.svd(points - points.mean(axis=0), full_matrices=False).U
                clusters = k_means(points, len(centres), random, 8)
                for cluster in np.unique(clusters):
                    members = values[clusters == cluster]
                    is_seen = ~np.isnan(members).all(axis=0)
                    centres[cluster, is_seen] = mean_of_present(members)[is_seen]
        return {"means_": means}

    def maximise(self, old: Parameters, statistics: Floats, letters: str) -> dict[str, Any]:
        new = super().maximise(old, statistics, letters)
        if "w" in letters:
            counts = statistics.reshape(*self.shape[:2], -1)[..., 0]
            new["weights_"] = self.weights_prior.mode(counts, old["weights_"])
        return new

    def recentred(self, scatter: Floats, counts: Floats, sums: Floats, shift: Floats) -> Floats:
        """As in hmmlearn, the scatter stays about the old means. The fixed points are the same."""
        return scatter

    def log_prior(self, parameters: Parameters, letters: str) -> float:
        of_weights = self.weights_prior.log_density(parameters["weights_"]) if "w" in letters else 0
        return of_weights + super().log_prior(parameters, letters)
