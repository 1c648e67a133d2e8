"""The trellis for emissions of the user's own, and the choice among models."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from latens.hmm._inference import Inference, as_parameter
from latens.hmm._results import Likeliest, Path, Smoothed
from latens.hmm._sequences import Sequences, as_numbers, as_sequences
from latens.hmm._trellis import Parameters, Trellis


def forward_backward(
    startprob: Any,
    transmat: Any,
    log_likelihoods: Any,
    lengths: Any = None,
    *,
    n_jobs: int | None = None,
) -> Smoothed:
    """The log-likelihood, and each step's state probabilities.

    `log_likelihoods[t, i]` is log p(observation t | state i). A row of zeros is a missing step.

    >>> seen = np.log([[0.5, 0.1], [0.4, 0.3], [0.1, 0.6]])
    >>> forward_backward([0.6, 0.4], [[0.7, 0.3], [0.4, 0.6]], seen).posteriors[:, 0].round(3)
    array([0.877, 0.623, 0.212])
    """
    return _trellis(startprob, transmat, log_likelihoods, lengths, n_jobs).smooth()


def viterbi(
    startprob: Any,
    transmat: Any,
    log_likelihoods: Any,
    lengths: Any = None,
    *,
    n_jobs: int | None = None,
) -> Path:
    """The likeliest path and its log-probability. The arguments are `forward_backward`'s."""
    return _trellis(startprob, transmat, log_likelihoods, lengths, n_jobs).viterbi()


def likeliest(models: Iterable[Inference], X: Any, lengths: Any = None) -> Likeliest:
    """The position of the model that gives `X` the highest likelihood, and each one's score."""
    scores = np.array([model.score(X, lengths) for model in models], float)
    if not len(scores):
        raise ValueError("models is empty. Give at least one.")
    if scores.max() == -math.inf:
        raise ValueError("X has probability zero under every model. decode names the step.")
    return Likeliest(int(scores.argmax()), scores)


def _trellis(
    startprob: Any, transmat: Any, log_likelihoods: Any, lengths: Any, n_jobs: int | None
) -> Trellis:
    start, transitions = as_parameter("startprob", startprob), as_parameter("transmat", transmat)
    sequences = as_sequences(
        log_likelihoods, lengths, None, 0, lambda values: as_numbers(values, "log_likelihoods")
    )
    n = sequences.values.shape[1]
    if start.shape != (n,) or transitions.shape != (n, n):
        raise ValueError(
            f"log_likelihoods has {n} columns, one for each state, so startprob needs shape "
            f"({n},) and transmat ({n}, {n}), not {start.shape} and {transitions.shape}."
        )
    return Trellis(start, transitions, ("given",), sequences, _check, {}, n_jobs)


def _check(sequences: Sequences, _: Parameters) -> None:
    remedy = "Give finite values, -inf for the impossible, and a row of zeros for a missing step."
    sequences.refuse(lambda block: ~(block < math.inf), remedy, name="log_likelihoods")
