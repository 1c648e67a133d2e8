"""The container of a saved model: a safetensors file with a version, a checksum and a JSON tree."""

import hashlib
import json
from pathlib import Path
from typing import Any

import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from latens import _core
from latens._atomic import replace
from latens._types import AnyPath

FORMAT = 1
METADATA_KEY = "latens"

Arrays = dict[str, NDArray[Any]]


def write(path: AnyPath, tree: object, arrays: Arrays) -> None:
    """Write C-contiguous `arrays` and the `tree` that refers to them."""
    header = {"format": FORMAT, "written_by": _core.VERSION, "model": tree}
    metadata = json.dumps(header | {"sha256": _checksum(header, arrays)})
    replace(path, safetensors.numpy.save(arrays, {METADATA_KEY: metadata}))


def read(path: AnyPath) -> tuple[Any, Arrays]:
    Path(path).open("rb").close()  # for Python's own errors about missing or unreadable files
    try:
        with safetensors.safe_open(path, "numpy") as file:
            header = json.loads((file.metadata() or {})[METADATA_KEY])
            is_newer = header["format"] > FORMAT
            names = [] if is_newer else file.keys()
            arrays = {name: file.get_tensor(name) for name in names}
            checksum = None if is_newer else header.pop("sha256")
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError, RecursionError) as error:
        raise ValueError(
            f"{path} is not a latens model file, or is damaged or cut short."
        ) from error
    if is_newer:
        raise ValueError(
            f"{path} has model format {header['format']}, which is newer than this latens "
            f"({_core.VERSION}) can read. Upgrade latens."
        )
    if checksum != _checksum(header, arrays):
        raise ValueError(f"{path} is damaged or was altered: its checksum does not match.")
    return header.get("model"), arrays


def _checksum(header: object, arrays: Arrays) -> str:
    digest = hashlib.sha256(json.dumps(header, sort_keys=True).encode())
    for name, array in sorted(arrays.items()):
        digest.update(json.dumps([name, array.dtype.name, array.shape]).encode())
        digest.update(array.data)
    return digest.hexdigest()
