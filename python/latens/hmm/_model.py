"""The base of the five models: inference, with fitting and files added."""

import reprlib
import warnings
from collections.abc import Collection
from typing import Any, ClassVar, Self

from sklearn.base import BaseEstimator

from latens import _core
from latens._blas import serial_blas
from latens._checks import thread_count, whole_number
from latens._persistent import Persistent
from latens._types import Floats
from latens.hmm._inference import Inference, column_names
from latens.hmm._learner import Learner
from latens.hmm._results import Monitor
from latens.hmm._sequences import Matrix, Sequences, as_sequences
from latens.hmm._training import Evidence, EvidenceInMemory, train
from latens.hmm._trellis import Parameters


class HiddenMarkovModel(Inference, Persistent, BaseEstimator):  # type: ignore[misc]
    _optional_state: ClassVar[tuple[str, ...]] = (
        "history_",
        "n_iter_",
        "converged_",
        "unused_states_",
        "feature_names_in_",
        "sequence_column_",
        "_log_likelihoods",
    )
    history_: Floats
    n_iter_: int
    converged_: bool
    unused_states_: list[int]
    startprob_prior: Any
    transmat_prior: Any
    n_iter: int
    tol: float | None
    n_init: int | str
    verbose: bool
    progress: bool | None
    params: str
    init_params: str

    def _set_up(self, arguments: dict[str, Any]) -> None:
        for name, value in arguments.items():
            if name != "self":
                setattr(self, name, value)

    @property
    def n_features(self) -> int | None:
        """The columns of an observation, or the size of the alphabet."""
        stated: int | None = vars(self).get("_n_features")
        emission = vars(self).get(self._main_attribute())
        return stated if emission is None or emission.ndim < 2 else emission.shape[-1]

    @n_features.setter
    def n_features(self, value: int | None) -> None:
        self._n_features = value

    @property
    def monitor_(self) -> Monitor:
        history = list(map(float, vars(self).get("_log_likelihoods", ())))
        converged = vars(self).get("converged_", False)
        return Monitor(converged, history, len(history), self.n_iter, self.tol, self.verbose)

    def fit(self, X: Any, lengths: Any = None, *, states: Any = None) -> Self:
        """Learn the parameters by Baum-Welch, keeping the best of several starts.

        Parameters named in `init_params`, and any not yet assigned, are drawn afresh for each
        start. Those in `params` are learned. A fit that fails leaves the model as it was.
        """
        kept = self._kept()
        learner = self._learner(X, lengths, states, kept)
        self._train(learner, kept, EvidenceInMemory(self, learner.sequences), column_names(X))
        return self

    def _kept(self) -> Parameters:
        """Checks the settings, and returns the parameters that are not to be drawn."""
        whole_number("n_components", self.n_components, 1, _core.MAX_STATES)
        thread_count(self.n_jobs)
        for name in "params", "init_params":
            if not isinstance(getattr(self, name), Collection):
                raise TypeError(
                    f"{name} must be a string of letters from {''.join(self._attributes)!r}."
                )
        return {
            name: vars(self)[name]
            for letter, name in self._attributes.items()
            if letter not in self.init_params and name in vars(self)
        }

    def _train(
        self, learner: Learner, kept: Parameters, evidence: Evidence, names: Matrix | None
    ) -> None:
        with serial_blas():
            fitted = train(self, learner, kept, evidence)
        for name in self._optional_state:
            self.__dict__.pop(name, None)
        self.__dict__.update(fitted, **learner.found)
        if names is not None:
            self.feature_names_in_ = names
        if unused := self.unused_states_:
            warnings.warn(
                f"Unused states: {reprlib.repr(unused)}. No step is likely to be in them. "
                "Use fewer states, or start them nearer the data.",
                stacklevel=3,
            )

    def _training_data(self, X: Any, lengths: Any, states: Any) -> Sequences:
        sequences = as_sequences(X, lengths, states, self.n_components, self._convert)
        self._check_values(sequences, {})
        return sequences

    def _unencoded(self, X: Any, lengths: Any) -> Sequences:
        """One shard's data, checked as far as it can be without the others'."""
        return self._training_data(X, lengths, None)

    def _witnesses(self, values: Matrix) -> Matrix:
        """Rows that show `_learner` what a sample of `values` might not."""
        return values[:0]

    def _learner(self, X: Any, lengths: Any, states: Any, kept: Parameters) -> Learner:
        """The family's part of a fit. `kept` has the parameters that are not to be drawn."""
        raise NotImplementedError

    def _require_fit(self) -> None:
        self._without_data().core()

    def _check_state(self) -> None:
        super()._check_state()
        self._require_fit()
