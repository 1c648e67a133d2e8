"""What can be asked of a collection of shards, wherever they are."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, ClassVar, TypeVar

from latens._shards._scratch import default_folder
from latens._shards._site import Job, Key, Shard, Site, Split
from latens._shards._tally import Tally

Result = TypeVar("Result")


class Shards(ABC):
    """Work is a function of one shard. On a cluster, it and its results must pickle."""

    is_local: ClassVar[bool]
    keys: list[Key]

    @abstractmethod
    def run(self, job: Job, numbers: Iterable[int]) -> Tally: ...

    def __len__(self) -> int:
        return len(self.keys)

    def tally(self, work: Callable[[Shard, Tally], Any], table_shape: tuple[int, int]) -> Tally:
        return self.run(Job(work, table_shape), range(len(self)))

    def sum(self, work: Callable[[Shard], Result]) -> Result:
        total: Result = self.tally(partial(_value, work), (0, 0)).total
        return total

    def map(self, work: Callable[[Shard], Result]) -> list[Result]:
        return self.sum(partial(_listed, work))

    def at(self, number: int, work: Callable[[Shard], Result]) -> Result:
        result: Result = self.run(Job(partial(_value, work)), [number]).total
        return result

    def each(self, work: Callable[[Shard], Result]) -> Iterator[Result]:
        """Like `map`, with one result in memory at a time."""
        return (self.at(number, work) for number in range(len(self)))

    def prepare(self, work: Callable[[Shard], object]) -> None:
        """Work that leaves values in every shard, and is done again on one that was lost."""
        job = Job(partial(_nothing, work))
        self.run(job, range(len(self)))
        self._remember(job)

    def forget(self, *names: str) -> None:
        self.run(Job(partial(_nothing, id), forget=names), range(len(self)))

    @abstractmethod
    def _remember(self, job: Job) -> None: ...


class LocalShards(Shards):
    is_local = True

    def __init__(self, sources: Iterable[Any], split: Split, threads: int) -> None:
        self._site = Site(default_folder(), threads)
        self.keys = keys_of(len(self._site.load(*source, split)) for source in enumerate(sources))

    def run(self, job: Job, numbers: Iterable[int]) -> Tally:
        return self._site.run(job, {number: self.keys[number] for number in numbers})

    def _remember(self, job: Job) -> None:
        """Nothing here is ever lost."""


def keys_of(shards_by_source: Iterable[int]) -> list[Key]:
    keys = [(source, part) for source, n in enumerate(shards_by_source) for part in range(n)]
    if not keys:
        raise ValueError("The shards hold no data.")
    return keys


def _value(work: Callable[[Shard], Result], shard: Shard, _: Tally) -> Result:
    return work(shard)


def _listed(work: Callable[[Shard], Result], shard: Shard) -> list[Result]:
    return [work(shard)]


def _nothing(work: Callable[[Shard], object], shard: Shard, _: Tally) -> int:
    work(shard)
    return 0
