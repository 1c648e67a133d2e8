"""Data in shards on disk, and work over them whose result does not depend on where they are."""

from latens._shards._collection import LocalShards, Shards
from latens._shards._site import Shard
from latens._shards._tally import Tally

__all__ = ["LocalShards", "Shard", "Shards", "Tally"]
