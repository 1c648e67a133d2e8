"""A fit's state between two iterations, in a folder, so that the fit can go on after a crash.

The file is a zip archive of NumPy arrays. It holds no pickle.
"""

import hashlib
import itertools
import json
import secrets
import time
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from latens import _core
from latens._atomic import discard_unfinished, replacing
from latens._persistence import decode, encode
from latens._types import AnyPath

FILE_NAME = "checkpoint.npz"
LEAST_SECONDS = 1.0
# A fit runs for at least this many times as long as its last checkpoint took to write.
WORK_OVER_WRITING = 20


class Checkpoint:
    def __init__(self, folder: AnyPath) -> None:
        self._path = Path(folder) / FILE_NAME
        self._path.parent.mkdir(parents=True, exist_ok=True)
        discard_unfinished(self._path)
        self._header = json.loads(self._read("header").tobytes()) if self._path.exists() else None
        # For a fit that was given none, and must still repeat itself.
        self.seed: int = self._header["seed"] if self._header else secrets.randbits(63)
        self._due = 0.0

    def claim(self, description: object) -> None:
        """Say which fit this is. The state of any other is neither used nor overwritten."""
        tree, arrays = encode([_core.VERSION, description])
        digest = hashlib.sha256(json.dumps(tree).encode())
        for array in arrays.values():
            digest.update(array.data)
        self._identity = digest.hexdigest()
        if self._header and self._header["identity"] != self._identity:
            raise ValueError(
                f"{self._path} belongs to another fit: the corpus, the settings, the version of "
                "latens or the kind of processor differ. Delete it, or name another folder."
            )

    def load(self) -> tuple[Any, Iterator[NDArray[Any]]] | None:
        """What `save` was last given, if anything."""
        if not self._header:
            return None
        arrays = {name: self._read(f"state-{name}") for name in self._header["arrays"]}
        tables = (self._read(f"table-{number}") for number in itertools.count())
        return decode(self._header["state"], arrays), tables

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    def save(self, state: object, tables: Iterable[NDArray[Any]]) -> None:
        """`tables` may be larger than memory, taken together."""
        began = time.monotonic()
        tree, arrays = encode(state)
        header = {"identity": self._identity, "seed": self.seed, "state": tree, "arrays": [*arrays]}
        members = itertools.chain(
            [("header", np.frombuffer(json.dumps(header).encode(), np.uint8))],
            ((f"state-{name}", array) for name, array in arrays.items()),
            ((f"table-{number}", table) for number, table in enumerate(tables)),
        )
        with replacing(self._path) as file, zipfile.ZipFile(file, "w") as archive:
            for name, array in members:
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.lib.format.write_array(member, array, allow_pickle=False)
        now = time.monotonic()
        self._due = now + max(LEAST_SECONDS, WORK_OVER_WRITING * (now - began))

    def _read(self, name: str) -> NDArray[Any]:
        try:
            with zipfile.ZipFile(self._path) as archive, archive.open(f"{name}.npy") as member:
                return np.asarray(np.lib.format.read_array(member, allow_pickle=False))
        except (EOFError, KeyError, NotImplementedError, ValueError, zipfile.BadZipFile) as error:
            raise ValueError(
                f"{self._path} is damaged, or is not a checkpoint. Delete it to start afresh."
            ) from error
