"""Hidden structure in text and sequences."""

from typing import TYPE_CHECKING

from latens._core import VERSION as __version__
from latens._core import simd_level
from latens._lazy import lazy_attributes

if TYPE_CHECKING:
    from latens import (
        auto,
        distance,
        distributed,
        hmm,
        metrics,
        plot,
        tagging,
        text,
        topics,
        transport,
    )
    from latens._persistence import load
    from latens._topic_model import TopicModel

__all__ = [
    "TopicModel",
    "__version__",
    "auto",
    "distance",
    "distributed",
    "hmm",
    "load",
    "metrics",
    "plot",
    "simd_level",
    "tagging",
    "text",
    "topics",
    "transport",
]

__getattr__, __dir__ = lazy_attributes(
    globals(),
    TopicModel="_topic_model",
    auto="auto",
    distance="distance",
    distributed="distributed",
    hmm="hmm",
    load="_persistence",
    metrics="metrics",
    plot="plot",
    tagging="tagging",
    text="text",
    topics="topics",
    transport="transport",
)
