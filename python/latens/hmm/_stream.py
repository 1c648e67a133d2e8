"""Filtering of a sequence that is still arriving."""

import copy
import math
from typing import TYPE_CHECKING, Any

import numpy as np

from latens._arrays import check_size
from latens._checks import whole_number
from latens._types import Floats
from latens.hmm._results import Filtered, Forecast
from latens.hmm._trellis import impossible

if TYPE_CHECKING:
    from latens.hmm._inference import Inference


class Stream:
    """Keeps one probability for each state, however many observations it has seen.

    `n_steps` counts them and `log_likelihood` is their score. Later changes to the model do not
    reach the stream.
    """

    def __init__(self, model: "Inference") -> None:
        self._model = copy.deepcopy(model)
        # Built once, because reading a large transition matrix costs more than a step does.
        self._core = self._model._without_data().core()
        # Log-probabilities of the next state. A state may be too unlikely for any other form.
        self._ahead: Floats | None = None
        self.n_steps = 0
        self.log_likelihood = 0.0

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_core"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._core = self._model._without_data().core()

    def update(self, X: Any) -> Filtered:
        """Take the next observation, or several rows of them, and return a row for each.

        If that fails, the stream stays as it was.
        """
        trellis = self._model._trellis(self._as_rows(X), None, None)
        trellis.sequences.require_one("a stream")
        values = trellis.sequences.values
        # The belief at a missing step is the prediction for that step.
        extended = np.concatenate([values, np.full((1, values.shape[1]), np.nan)])
        beliefs = np.empty((len(values) + 1, len(trellis.start)))
        predictive = np.empty(len(values) + 1)
        score = self._core.with_data(extended, trellis.threads()).resume(
            self._ahead, beliefs, predictive
        )
        if score == -math.inf:
            trellis.check()
            step = self.n_steps + np.argmax(~(predictive > -math.inf))
            raise ValueError(impossible(f"step {step}"))
        self._ahead = beliefs[-1].copy()
        self.n_steps += len(values)
        self.log_likelihood += float(predictive[:-1].sum())
        return Filtered(np.exp(beliefs[:-1]), predictive[:-1])

    def forecast(self, steps: int) -> Forecast:
        """The state probabilities and the mean observation for each of the next `steps`."""
        model = self._model
        width = model.n_components + model._mean_observations().shape[1]
        check_size(8 * whole_number("steps", steps, 0) * width, "Ask for fewer steps.")
        states = np.empty((steps, model.n_components))
        ahead = model.startprob_ if self._ahead is None else np.exp(self._ahead)
        for row in states:
            row[:] = ahead / ahead.sum()
            ahead = row @ model.transmat_
        return Forecast(states, states @ model._mean_observations())

    def _as_rows(self, X: Any) -> Any:
        if isinstance(X, str):
            return X
        if not hasattr(X, "__len__"):
            return [X]
        is_one_row = self._model._n_columns(vars(self._model)) > 1 and np.ndim(X) == 1
        if is_one_row and hasattr(X, "iloc"):
            return X.to_frame().T
        return np.asanyarray(X)[None] if is_one_row else X
