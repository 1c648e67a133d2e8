"""Hidden Markov models whose observations are normally distributed."""

from typing import Any, ClassVar

import numpy as np

from latens._types import Floats, Integers, Seed
from latens.hmm import _covariances
from latens.hmm._learner import Learner
from latens.hmm._model import HiddenMarkovModel
from latens.hmm._normal_learner import NormalLearner
from latens.hmm._priors import setting
from latens.hmm._sequences import Matrix, Sequences, check_measurements
from latens.hmm._trellis import Family, Parameters


class GaussianHMM(HiddenMarkovModel):
    """Each step is a row of measurements, normal around `means_[i]` in state i.

    `covariance_type` is "spherical", "diag", "full" or "tied". `covars_` reads as a full matrix
    for each state, and can be assigned in that form or with its free values alone. By default
    `min_covar` and `covars_prior` follow the scale of the data.

    >>> X = [1.1, 0.8, 1.0, 1.1, 5.1, 4.9, 5.2, 4.8]
    >>> model = GaussianHMM(2, random_state=0).fit(X)
    >>> model.means_[model.predict([1.3, 5.0])].round(1)
    array([[1.], [5.]])
    """

    _attributes: ClassVar = {"s": "startprob_", "t": "transmat_", "m": "means_", "c": "_covars_"}
    _state: ClassVar = {
        "startprob_": "n",
        "transmat_": "nn",
        "means_": "nd",
        "_covars_": np.ndarray,
    }
    covariance_type: str
    means_: Floats
    _covars_: Floats

    def __init__(
        self,
        n_components: int = 1,
        covariance_type: str = "diag",
        min_covar: float | None = None,
        startprob_prior: Any = 1.0,
        transmat_prior: Any = 1.0,
        means_prior: Any = 0,
        means_weight: Any = 0,
        covars_prior: Any = None,
        covars_weight: Any = 1,
        algorithm: str = "viterbi",
        random_state: Seed = None,
        n_iter: int = 1000,
        tol: float | None = None,
        verbose: bool = False,
        params: str = "stmc",
        init_params: str = "stmc",
        implementation: str = "log",
        *,
        n_init: int | str = "auto",
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self._set_up(locals())

    @property
    def covars_(self) -> Floats:
        if "_covars_" not in vars(self):
            raise self._unfitted()
        # The array that is handed out becomes the model's own, so that edits to it take effect.
        if self._covars_.ndim < 3:
            width = self.n_features or self._covars_.shape[-1]
            kind, shape = self.covariance_type, (self.n_components, width)
            self._covars_ = _covariances.expand(
                kind, _covariances.compact(kind, self._covars_, shape), shape
            )
        return self._covars_

    @covars_.setter
    def covars_(self, value: Any) -> None:
        self._covars_ = value

    def _family(self, parameters: Parameters, n_columns: int) -> Family:
        means = self._by_state_and_column(parameters, "means_", (self.n_components, n_columns))
        return _covariances.family(self.covariance_type, means, parameters["_covars_"])

    def _check_values(self, sequences: Sequences, parameters: Parameters) -> None:
        check_measurements(sequences)

    def _emit(self, states: Integers, random: np.random.Generator) -> Matrix:
        return _covariances.draw(self.covariance_type, self.means_, self._covars_, states, random)

    def _mean_observations(self) -> Floats:
        return self.means_

    def _n_emission_parameters(self) -> int:
        return self.means_.size + _covariances.n_free(self.covariance_type, self.means_.shape)

    def _learner(self, X: Any, lengths: Any, states: Any, kept: Parameters) -> Learner:
        sequences = self._training_data(X, lengths, states)
        shape = self.n_components, sequences.values.shape[1]
        learner = NormalLearner(sequences, shape, self)
        learner.mean_weight = setting("means_weight", self.means_weight, shape, low=0)

        def for_covariances(name: str, low: float = -np.inf) -> Floats:
            if self.covariance_type == "spherical":
                return np.asarray(setting(name, getattr(self, name), shape, low).mean(axis=1))
            return setting(name, getattr(self, name), learner.compact_shape, low)

        spent = 1 if learner.is_diagonal else shape[1]
        learner.count_prior = np.maximum(for_covariances("covars_weight") - spent, 0)
        if self.covars_prior is None:
            learner.scatter_prior = learner.default_scatter()
        else:
            learner.scatter_prior = for_covariances(
                "covars_prior", 0 if learner.is_diagonal else -np.inf
            )
        return learner
