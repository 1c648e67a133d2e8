"""From a `TopicModel`'s settings to the estimator that it fits."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from latens._checks import is_auto, one_of, whole_number
from latens._types import Seed
from latens.auto._search import Budget, Leaderboard
from latens.topics import LDA, LSA, PLSA, MixtureOfUnigrams, Unigram
from latens.topics._base import MAX_TOPICS, TopicEstimator
from latens.topics._sharded_counts import ShardedCounts

if TYPE_CHECKING:
    from latens._topic_model import TopicModel

MODELS: dict[str, type[TopicEstimator]] = {
    "lda": LDA,
    "plsa": PLSA,
    "lsa": LSA,
    "mixture": MixtureOfUnigrams,
    "unigram": Unigram,
}
SEARCHED = ("lda", "mixture", "plsa")


def candidates(settings: "TopicModel", random_state: Seed) -> list[TopicEstimator]:
    """One unfitted estimator for each family that is in question."""
    given = {} if settings.model_params is None else settings.model_params
    if not isinstance(given, Mapping) or "n_components" in given:
        raise TypeError("model_params must be a dict of settings other than n_components.")
    name = one_of("model", settings.model, [*MODELS, "auto"])
    shared = {
        "random_state": random_state,
        "n_jobs": settings.n_jobs,
        "progress": settings.progress,
    }
    if not is_auto(settings.n_topics):
        shared["n_components"] = whole_number("n_topics", settings.n_topics, 1, MAX_TOPICS)
    models = [MODELS[name]() for name in (SEARCHED if name == "auto" else [name])]
    for model in models:
        if settings.seed_words is not None and not hasattr(model, "seed_words"):
            raise ValueError('seed_words needs model="lda", "plsa" or "mixture".')
        own = {name: value for name, value in shared.items() if hasattr(model, name)}
        # A setting that only some of the searched families have is for those.
        fitting = {
            key: value
            for key, value in given.items()
            if hasattr(model, key) or not any(hasattr(other, key) for other in models)
        }
        model.set_params(**{**own, **fitting})
    return models


def chosen(
    models: list[TopicEstimator], n_topics: int | str, counts: Any
) -> tuple[TopicEstimator, Leaderboard | None]:
    first, sizes = models[0], None if is_auto(n_topics) else [int(n_topics)]
    if isinstance(first, Unigram) or (sizes and len(models) == 1):
        return first, None
    from latens.auto._topics import choose

    if not isinstance(first, LSA):
        return choose(counts, models, sizes, Budget(None))
    # LSA predicts no words, so it takes the size that LDA would, by which words occur.
    stand_in = LDA(random_state=first.random_state, n_jobs=first.n_jobs, progress=first.progress)
    matrix = counts.sample.matrix() if isinstance(counts, ShardedCounts) else counts
    best, trials = choose(matrix > 0, [stand_in], None, Budget(None))
    return first.set_params(n_components=min(best.n_components, *counts.shape)), trials
