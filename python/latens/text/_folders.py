"""A folder with one document a file."""

import warnings
from collections.abc import Iterator
from pathlib import Path

from latens.text._corpus import Corpus
from latens.text._decoding import NotTextError, detected_encoding
from latens.text._files import opened, read_text
from latens.text._paths import visible_files
from latens.text._workbooks import workbook_of

SAMPLE_BYTES = 4096


def _looks_like_text(path: Path) -> bool:
    with opened(path) as stream:
        sample = stream.read(SAMPLE_BYTES)
    return b"\0" not in sample or detected_encoding(sample) is not None


def read_folder(folder: Path, encoding: str | None, size: float) -> Iterator[Corpus]:
    """Parts of about `size` characters. If every text is in a subfolder, that is its label."""

    def read(name: tuple[str, ...]) -> str | None:
        path = folder.joinpath(*name)
        try:
            is_text = not workbook_of(path) and (encoding is None or _looks_like_text(path))
            return read_text(path, encoding) if is_text else None
        except NotTextError:
            return None

    def corpus(texts: dict[tuple[str, ...], str]) -> Corpus:
        labels = [name[0] for name in texts] if is_labelled else None
        return Corpus(texts=list(texts.values()), ids=list(map("/".join, texts)), labels=labels)

    names = sorted(file.relative_to(folder).parts for file in visible_files(folder))
    is_labelled = all(len(name) > 1 or read(name) is None for name in names)
    texts: dict[tuple[str, ...], str] = {}
    skipped, filled = [], 0
    for name in names:
        if (text := read(name)) is None:
            skipped.append("/".join(name))
            continue
        if filled >= size:
            yield corpus(texts)
            texts, filled = {}, 0
        texts[name] = text
        filled += len(text)
    if not texts:
        raise ValueError(f"{folder} holds no text files.")
    if skipped:
        message = f"Skipped {len(skipped)} file(s) in {folder} that are not text: {skipped[:3]}"
        warnings.warn(message, stacklevel=2)
    yield corpus(texts)
