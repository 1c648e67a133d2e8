"""Baum-Welch over shards of sequences. The starts are drawn from a sample of them."""

import copy
import math
from collections.abc import Iterator
from functools import partial
from operator import itemgetter
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from latens._runs import runs
from latens._shards import Shard, Shards
from latens._types import Floats
from latens.hmm._excerpt import spread_rows
from latens.hmm._inference import column_names
from latens.hmm._sequences import Matrix, Sequences, as_sequences
from latens.hmm._training import Expectation
from latens.hmm._trellis import Parameters, Trellis

if TYPE_CHECKING:
    from latens.hmm._model import HiddenMarkovModel

SHARD_VALUES = 1 << 22
SAMPLE_VALUES, LEAST_SAMPLE_STEPS = 1 << 20, 1 << 10


def split_sequences(model: "HiddenMarkovModel", X: Any, lengths: Any) -> Iterator[dict[str, Any]]:
    """A sequence is never cut, however long it is."""
    sequences = model._unencoded(X, lengths)
    values = sequences.values
    lengths = np.array([len(values)]) if sequences.lengths is None else sequences.lengths
    ends = np.cumulative_sum(lengths, dtype=np.int64, include_initial=True)
    for run in runs(lengths * values.shape[1], SHARD_VALUES, len(lengths)):
        own = np.ascontiguousarray(values[ends[run.start] : ends[run.stop]])
        yield {
            "given": Sequences(own, lengths[run].astype(np.uintp)),
            "mark": own.shape,
            "outline": (own.shape, column_names(X)),
        }


def fit_shards(model: "HiddenMarkovModel", shards: Shards) -> None:
    kept = model._kept()
    shapes, names = zip(*shards.map(itemgetter("outline")), strict=True)
    for (source, _), shape, own in zip(shards.keys, shapes, names, strict=True):
        if shape[1] != shapes[0][1] or not np.array_equal(own, names[0]):
            raise ValueError(f"shards[{source}] has other columns than the first. Give the same.")
    n_steps = sum(steps for steps, _ in shapes)
    share = max(SAMPLE_VALUES / shapes[0][1], LEAST_SAMPLE_STEPS) / n_steps
    sample, witnesses = shards.sum(partial(_sample, share)), shards.sum(partial(_witnesses, model))
    learner = model._learner(sample + witnesses, None, None, kept)
    encoder = copy.copy(model)
    if "emissionprob_" not in kept:
        encoder.__dict__.pop("symbols_", None)
    encoder.__dict__.update(learner.found)
    learner.sequences = as_sequences(sample, None, None, model.n_components, encoder._convert)
    shards.prepare(partial(_encode, encoder))
    shards.forget("given")
    model._train(learner, kept, _Evidence(encoder, shards, n_steps), names[0])


class _Evidence:
    least_work: ClassVar[float] = 1e7

    def __init__(self, model: "HiddenMarkovModel", shards: Shards, n_steps: int) -> None:
        self._model, self._shards, self.n_steps = model, shards, n_steps

    def score(self, parameters: Parameters) -> float:
        return self._shards.sum(partial(_score, self._model, parameters))

    def expect(self, parameters: Parameters) -> Expectation:
        sums = self._shards.sum(partial(_expect, self._model, parameters))
        n = self._model.n_components
        score, starts, moves, emissions = np.split(sums, [1, 1 + n, 1 + n + n * n])
        return float(score[0]), starts, moves, emissions

    def explain_impossible(self, parameters: Parameters) -> None:
        self._shards.map(partial(_explain, self._model, parameters))


def _sample(share: float, shard: Shard) -> list[Matrix]:
    given: Sequences = shard["given"]
    rows, lengths, _ = spread_rows(given, math.ceil(share * len(given.values)))
    return np.split(given.values[rows], np.cumsum(lengths[:-1], dtype=np.int64))


def _witnesses(model: "HiddenMarkovModel", shard: Shard) -> list[Matrix]:
    rows = model._witnesses(shard["given"].values)
    return [rows] if len(rows) else []


def _encode(model: "HiddenMarkovModel", shard: Shard) -> None:
    given: Sequences = shard["given"]
    shard["sequences"] = Sequences(model._convert(given.values), given.lengths)


def _trellis(model: "HiddenMarkovModel", parameters: Parameters, shard: Shard) -> Trellis:
    trellis = model._bind(parameters, shard["sequences"])
    trellis.n_jobs = shard.threads
    return trellis


def _score(model: "HiddenMarkovModel", parameters: Parameters, shard: Shard) -> float:
    return _trellis(model, parameters, shard).core().score()


def _expect(model: "HiddenMarkovModel", parameters: Parameters, shard: Shard) -> Floats:
    return np.concatenate(_trellis(model, parameters, shard).core().expect(), axis=None)


def _explain(model: "HiddenMarkovModel", parameters: Parameters, shard: Shard) -> None:
    trellis = _trellis(model, parameters, shard)
    try:
        trellis.possible(trellis.score())
    except ValueError as error:
        raise ValueError(f"shards[{shard.source}]: {error}") from None
