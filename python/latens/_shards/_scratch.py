"""Values kept in a file that has no name, so that nothing is left behind however a process ends."""

import itertools
import mmap
import os
import pickle
import tempfile
import threading
import weakref
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from latens import _core

ALIGNMENT = 64
# Where there is one, this is on a disk. /tmp is often in memory.
LARGE_FILES = "/var/tmp"
ELSEWHERE = "set TMPDIR (on a cluster, the workers' local directory) to another disk"


class _Record(NamedTuple):
    position: int
    sizes: list[int]
    digests: list[int]


def default_folder() -> str:
    is_free_to_choose = "TMPDIR" not in os.environ and os.access(LARGE_FILES, os.W_OK)
    return LARGE_FILES if is_free_to_choose else tempfile.gettempdir()


class Scratch:
    """Arrays come back as read-only maps of the file.

    They are written by plain calls: a write to a map would kill the process if the disk were full.
    """

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._file = tempfile.TemporaryFile(prefix="latens-", dir=folder, buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._records: dict[Hashable, _Record] = {}
        self._end = 0
        self._lock = threading.Lock()

    def __contains__(self, key: Hashable) -> bool:
        return key in self._records

    def put(self, key: Hashable, value: object) -> None:
        """A value of the same size as the last takes its place."""
        buffers: list[pickle.PickleBuffer] = []
        outline = pickle.dumps(value, protocol=5, buffer_callback=buffers.append)
        parts = [memoryview(outline), *(buffer.raw() for buffer in buffers)]
        sizes, digests = list(map(len, parts)), list(map(_digest, parts))
        *starts, length = _starts(sizes)
        with self._lock:
            last = self._records.pop(key, None)
            position = last.position if last and last.sizes == sizes else self._end
            for start, part in zip(starts, parts, strict=True):
                self._write(position + start, part)
            self._write(position + length, memoryview(b"\0"))
            self._end = max(self._end, position + length + ALIGNMENT)
            self._records[key] = _Record(position, sizes, digests)

    def get(self, key: Hashable) -> Any:
        position, sizes, digests = self._records[key]
        *starts, length = _starts(sizes)
        if os.fstat(self._file.fileno()).st_size < position + length:
            raise self._damaged()
        lead = position % mmap.ALLOCATIONGRANULARITY
        mapped = mmap.mmap(
            self._file.fileno(), lead + length, offset=position - lead, access=mmap.ACCESS_READ
        )
        content = memoryview(mapped)[lead:]
        parts = [content[start : start + size] for start, size in zip(starts, sizes, strict=True)]
        if list(map(_digest, parts)) != digests:
            raise self._damaged()
        return pickle.loads(parts[0], buffers=parts[1:])

    def digests(self, key: Hashable) -> list[int]:
        """Those of the value's arrays."""
        return self._records[key].digests[1:]

    def _write(self, position: int, content: memoryview) -> None:
        try:
            self._file.seek(position)
            while content:
                content = content[self._file.write(content) :]
        except OSError as error:
            remedy = f"Scratch files need more room. Free some, or {ELSEWHERE}."
            raise OSError(error.errno, f"{error.strerror}. {remedy}", self._folder) from None

    def _damaged(self) -> OSError:
        return OSError(
            f"A shard in {self._folder} is damaged: it does not read back as it was written. "
            f"Check that disk, or {ELSEWHERE}."
        )


def _starts(sizes: list[int]) -> list[int]:
    return list(itertools.accumulate((size + -size % ALIGNMENT for size in sizes), initial=0))


def _digest(content: memoryview) -> int:
    return _core.digest(np.frombuffer(content, np.uint8))
