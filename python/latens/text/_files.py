"""From a file to its text."""

import codecs
import contextlib
import gzip
import io
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import chardet

from latens.text._workbooks import sheet_text, workbook_of

CHUNK_BYTES = 1 << 20
WHOLE = -1
# Characters in a line, or in a quoted cell.
LONGEST_LINE = 1 << 28
# Bytes of a file that is read whole, once it is decompressed.
LARGEST_FILE = 1 << 31
GZIP_MAGIC = b"\x1f\x8b"
UNICODE_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# Among all that chardet knows, one or two accents are too often taken for a rare code page.
USUAL_ENCODINGS = (
    *UNICODE_ENCODINGS,
    *(f"cp{number}" for number in (*range(1250, 1258), 866, 874, 932, 949)),
    *("ascii", "gb18030", "big5hkscs", "euc_jis_2004", "iso2022_jp_2", "koi8-r", "iso8859-2"),
)
# A line or two of Chinese could pass for many things, unless the choice is narrowed to these.
CHINESE_ENCODINGS = (*UNICODE_ENCODINGS, "gb18030", "big5hkscs", "cp1252")
# Below this, chardet has seen too few accents to tell one code page from another.
LEAST_CONFIDENCE = 0.03

Candidates = tuple[str, ...] | None


class NotTextError(ValueError):
    """The file is binary."""


class Chunk(NamedTuple):
    """Whole lines of a file. The last chunk has the last line that is not blank."""

    text: str
    first_line: int = 1
    is_last: bool = True


@contextlib.contextmanager
def decompressed(file: io.BufferedReader, name: str) -> Iterator[io.BufferedIOBase]:
    """The file's content, whether or not it is gzipped."""
    try:
        yield gzip.GzipFile(fileobj=file) if file.peek(2).startswith(GZIP_MAGIC) else file
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(f"{name} is a damaged gzip file: {error}.") from None


def read_text(path: Path, encoding: str | None, candidates: Candidates = None) -> str:
    """The decompressed, decoded content, with every line ending as a newline."""
    return "".join(text for text, _ in _decoded_blocks(path, encoding, candidates, WHOLE))


def read_chunks(path: Path, encoding: str | None, size: int) -> Iterator[Chunk]:
    """What `read_text` gives, from about `size` bytes at a time."""
    held, line = "", 1
    for text, is_last in _decoded_blocks(path, encoding, None, size):
        held += text
        cut = len(held) if is_last else held.rfind("\n", 0, len(held.rstrip())) + 1
        if cut or is_last:
            yield Chunk(held[:cut], line, is_last)
            held, line = held[cut:], line + held.count("\n", 0, cut * (not is_last))
        _check_line(str(path), len(held))


def rest_of(chunks: Iterator[Chunk]) -> str:
    """For a format that cannot be read in parts."""
    texts, size = [], 0
    for chunk in chunks:
        texts.append(chunk.text)
        _check_size("it", size := size + len(chunk.text))
    return "".join(texts)


def _check_line(name: str, length: int) -> None:
    if length > LONGEST_LINE:
        raise ValueError(f"{name} has a line of more than {LONGEST_LINE:,} characters, the limit.")


def _check_size(name: str, size: int) -> None:
    if size > LARGEST_FILE:
        raise ValueError(
            f"{name} has more than {LARGEST_FILE:,} bytes of text, which is the limit for a file "
            "that is read whole."
        )


@contextlib.contextmanager
def opened(path: Path) -> Iterator[io.BufferedIOBase]:
    """The file's content. That of a workbook is its sheet, in UTF-8."""
    if workbook_of(path):
        yield io.BytesIO(sheet_text(path).encode(errors="replace"))
    else:
        with path.open("rb") as file, decompressed(file, str(path)) as stream:
            yield stream


def _read_whole(stream: io.BufferedIOBase, path: Path) -> bytes:
    if not workbook_of(path):
        _check_size(str(path), path.stat().st_size)
    if not isinstance(stream, gzip.GzipFile):
        return stream.read()
    content, line_start = io.BytesIO(), 0
    while block := stream.read(CHUNK_BYTES):
        content.write(block)
        line_start = content.tell() if b"\n" in block or b"\r" in block else line_start
        _check_size(str(path), content.tell())
        _check_line(str(path), content.tell() - line_start)
    return content.getvalue()


def _decoded_blocks(
    path: Path, encoding: str | None, candidates: Candidates, size: int
) -> Iterator[tuple[str, bool]]:
    """With whether each is the last. The encoding is judged by the first that is not ASCII."""
    name, decoder, offset, is_last = str(path), None, 0, False
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    encoding = "utf-8" if workbook_of(path) else encoding
    with opened(path) as stream:
        while not is_last:
            block = _read_whole(stream, path) if size == WHOLE else stream.read(size)
            is_last = size == WHOLE or len(block) < size
            if decoder is None and (not offset or not block.isascii()):
                # A character that is cut in two would count against its encoding.
                whole_lines = block if is_last else block[: block.rfind(b"\n") + 1] or block
                judged = _decoder(name, whole_lines, encoding, candidates)
                is_settled = encoding or not block.isascii() or b"\0" in block or b"\x1b" in block
                decoder = judged if is_settled else None
            text = (
                _decode(name, decoder, block, offset, is_last=is_last)
                if decoder
                else block.decode()
            )
            yield newlines.decode(text if offset else text.removeprefix("\ufeff"), is_last), is_last
            offset += len(block)


def stream_lines(stream: io.BufferedIOBase, name: str, encoding: str | None) -> Iterator[list[str]]:
    """Batches of lines as they arrive. The encoding is judged by the first that is not ASCII."""
    decoder, offset, unfinished, length = None, 0, [""], 0
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    while True:
        chunk = stream.read1(CHUNK_BYTES)
        if decoder is None and (encoding or not chunk.isascii() or b"\0" in chunk):
            decoder = _decoder(name, chunk, encoding, CHINESE_ENCODINGS)
        text = (
            _decode(name, decoder, chunk, offset, is_last=not chunk) if decoder else chunk.decode()
        )
        *lines, rest = newlines.decode(
            text if offset else text.removeprefix("\ufeff"), not chunk
        ).split("\n")
        if lines:
            lines[0], unfinished = "".join([*unfinished, lines[0]]), []
            yield lines
        unfinished.append(rest)
        length = len(rest) + (0 if lines else length)
        _check_line(name, length)
        offset += len(chunk)
        if not chunk:
            break
    if last := "".join(unfinished):
        yield [last]


def detected_encoding(sample: bytes, candidates: Candidates = None) -> str | None:
    """None if it is not text."""
    found = chardet.detect(
        sample,
        max_bytes=len(sample) + 1,
        prefer_superset=True,
        include_encodings=candidates or USUAL_ENCODINGS,
        no_match_encoding="utf-8" if candidates else "cp1252",
    )
    return (
        "cp1252"
        if found["encoding"] and found["confidence"] < LEAST_CONFIDENCE
        else found["encoding"]
    )


def _decoder(
    name: str, sample: bytes, encoding: str | None, candidates: Candidates
) -> tuple[str, codecs.IncrementalDecoder]:
    encoding = encoding or detected_encoding(sample, candidates)
    if encoding is None:
        raise NotTextError(
            f"{name} is not a text file. Save it as text, CSV or .xlsx; or, if it is text, "
            "give its encoding (--encoding)."
        )
    try:
        "".encode(encoding)  # refuses codecs such as base64, which are not for text
        return encoding, codecs.getincrementaldecoder(encoding)()
    except LookupError:
        raise ValueError(f"encoding {encoding!r} is unknown. Try utf-8 or cp1252.") from None


def _decode(
    name: str,
    decoder: tuple[str, codecs.IncrementalDecoder],
    chunk: bytes,
    offset: int,
    *,
    is_last: bool,
) -> str:
    try:
        return decoder[1].decode(chunk, is_last)
    except UnicodeError as error:
        position = offset + getattr(error, "start", 0)
        raise ValueError(
            f"{name} is not valid {decoder[0]} at byte {position:,}. "
            "Name its real encoding (--encoding)."
        ) from None


def split_lines(text: str) -> list[str]:
    """Unlike `str.splitlines`, this does not split at form feeds or Unicode separators."""
    lines = text.split("\n")
    return lines if lines[-1] else lines[:-1]


def plain_name(path: Path) -> Path:
    """`path` without `.gz` or the name of a sheet."""
    path = workbook_of(path) or path
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path
