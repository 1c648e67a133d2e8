"""The shards that one process holds."""

import copy
import threading
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias, TypeVar

from latens import _core
from latens._shards._scratch import Scratch
from latens._shards._tally import Tally

# A shard's source, and its position among the shards of that source.
Key: TypeAlias = tuple[int, int]
# Cuts a source into shards, each given as its first values by name. The value "mark" is a small
# one that would differ if the source gave other data.
Split: TypeAlias = Callable[[Any], Iterable[Mapping[str, Any]]]
Estimator = TypeVar("Estimator")

# Working on several shards at once hides the time that each takes to load, but takes memory.
SHARDS_AT_ONCE = 4


class Job(NamedTuple):
    work: Callable[["Shard", Tally], Any]
    table_shape: tuple[int, int] = (0, 0)
    # Values that no shard needs any longer.
    forget: tuple[str, ...] = ()


@dataclass(frozen=True)
class Shard:
    """Named values on disk. `threads` is how many the work on this shard may use."""

    number: int
    threads: int
    _site: "Site"
    _key: Key

    @property
    def source(self) -> int:
        return self._key[0]

    def __contains__(self, name: str) -> bool:
        return self._key in self._site.files.get(name, ())

    def __getitem__(self, name: str) -> Any:
        return self._site.files[name].get(self._key)

    def __setitem__(self, name: str, value: object) -> None:
        self._site.file(name).put(self._key, value)

    def with_threads(self, estimator: Estimator) -> Estimator:
        """A copy that keeps to this shard's threads; other shards share the original."""
        own = copy.copy(estimator)
        vars(own)["n_jobs"] = self.threads
        return own

    def held(self, name: str) -> Any:
        """What `hold` has taken, or None."""
        return self._site.held.get(name, {}).get(self._key, (None, 0))[0]

    def hold(self, name: str, value: object, n_bytes: int) -> bool:
        """Keeps a value in memory, if the site has room for it."""
        return self._site.hold(name, self._key, value, n_bytes)

    def digests(self, name: str) -> list[int]:
        return self._site.files[name].digests(self._key)


class Site:
    def __init__(self, folder: str, threads: int, spare_bytes: int = 0) -> None:
        # One for each name, so that forgetting a value frees its room.
        self.files: dict[str, Scratch] = {}
        self.held: dict[str, dict[Key, tuple[object, int]]] = {}
        self.sources: set[int] = set()
        self._folder, self._threads, self._spare_bytes = folder, threads, spare_bytes
        self._lock, self._one_job = threading.Lock(), threading.Lock()

    def file(self, name: str) -> Scratch:
        with self._lock:
            if name not in self.files:
                self.files[name] = Scratch(self._folder)
            return self.files[name]

    def hold(self, name: str, key: Key, value: object, n_bytes: int) -> bool:
        with self._lock:
            if n_bytes > self._spare_bytes:
                return False
            self._spare_bytes -= n_bytes
            self.held.setdefault(name, {})[key] = value, n_bytes
            return True

    def load(self, index: int, source: Any, split: Split) -> list[object]:
        """Returns the marks of the source's shards."""
        marks = []
        for part, values in enumerate(split(source)):
            marks.append(values["mark"])
            for name in values.keys() - {"mark"}:
                self.file(name).put((index, part), values[name])
        self.sources.add(index)
        return marks

    def run(self, job: Job, keys: Mapping[int, Key]) -> Tally:
        """Does the job on the shards that `keys` has, by their numbers."""
        tally, lanes = Tally(job.table_shape), max(min(self._threads, len(keys), SHARDS_AT_ONCE), 1)
        shards = (Shard(n, -(-self._threads // lanes), self, key) for n, key in keys.items())
        with self._one_job:
            if lanes == 1:
                for shard in shards:
                    tally.add(shard.number, job.work(shard, tally))
            else:
                _run_in_lanes(job, shards, lanes, tally)
            for name in job.forget:
                self.files.pop(name, None)
                self._spare_bytes += sum(size for _, size in self.held.pop(name, {}).values())
        return tally


def _run_in_lanes(job: Job, shards: Iterable[Shard], lanes: int, tally: Tally) -> None:
    begun: deque[tuple[int, Future[Any]]] = deque()

    def finish_all_but(n: int) -> None:
        while len(begun) > n:
            number, future = begun.popleft()
            tally.add(number, future.result())

    pool = ThreadPoolExecutor(lanes, "latens-shard", _core.recycle_on_this_thread)
    try:
        for shard in shards:
            begun.append((shard.number, pool.submit(job.work, shard, tally)))
            finish_all_but(2 * lanes)
        finish_all_but(0)
    finally:
        pool.shutdown(cancel_futures=True)
