"""Which shards a model needs, and how it is fitted to them."""

from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from latens._checks import thread_count
from latens._counting import learn_sharded_vocabulary
from latens._extras import optional
from latens._shards import LocalShards, Shards
from latens._shards._site import Split
from latens._topic_model import TopicModel
from latens._types import AnyPath
from latens.distributed._sources import (
    check_are_not_token_lists,
    sources_of,
    split_counts,
    split_documents,
    split_series,
)
from latens.hmm._model import HiddenMarkovModel
from latens.hmm._sharded import fit_shards
from latens.text import Vectorizer
from latens.topics import LSA
from latens.topics._base import TopicEstimator, checkpoint_for
from latens.topics._sharded_counts import ShardedCounts

if TYPE_CHECKING:
    from distributed import Client

Model = TypeVar("Model")


def fit(
    model: Model,
    shards: Any,
    client: "Client | None" = None,
    *,
    checkpoint_dir: AnyPath | None = None,
) -> Model:
    """Fit `model` to data that stays on the workers, and return it.

    The same shards give the same model on any number of workers, and on none.

    Parameters
    ----------
    model
        A `TopicModel` or `Vectorizer`, for texts; an estimator of `latens.topics`, for counts; or
        a hidden Markov model, for sequences.
    shards
        A Dask array, bag or series; a list of files that the workers can read, or a pattern; or a
        list of pieces of data, each of which may be a Dask future or be delayed.
    client : distributed.Client, optional
        Without one, the shards are worked on in this process.
    checkpoint_dir : path, optional
        For LDA, PLSA and the mixture: a folder from which a killed fit goes on.
    """
    if not isinstance(model, TopicModel | Vectorizer | TopicEstimator | HiddenMarkovModel):
        raise TypeError(
            "model must be a TopicModel, a Vectorizer, an estimator of latens.topics or a hidden "
            f"Markov model, not a {type(model).__name__}."
        )
    sources = sources_of(shards)
    if isinstance(model, TopicModel | Vectorizer):
        check_are_not_token_lists(sources)
    spread = partial(_spread, sources, client, model.n_jobs)
    if isinstance(model, TopicModel):
        model._fit(lambda tokenizer: spread(partial(split_documents, tokenizer)), checkpoint_dir)
        return model
    checkpoint = checkpoint_for(model, checkpoint_dir)
    if isinstance(model, Vectorizer):
        learn_sharded_vocabulary(model, spread(partial(split_documents, model.tokenizer)))
    elif isinstance(model, TopicEstimator):
        model._fit(ShardedCounts(spread(partial(split_counts, isinstance(model, LSA)))), checkpoint)
    else:
        model._kept()  # checks the settings before the data is read
        fit_shards(model, spread(partial(split_series, model)))
    return model


def _spread(
    sources: list[Any], client: "Client | None", n_jobs: int | None, split: Split
) -> Shards:
    threads = thread_count(n_jobs)
    if client is None:
        return LocalShards((source.computed() for source in sources), split, threads)
    if not isinstance(client, optional("distributed", "latens[dask]").Client):
        raise TypeError(f"client must be a distributed.Client or None, not {client!r:.40}.")
    from latens.distributed._cluster import ClusterShards

    return ClusterShards(client, sources, split, n_jobs)
