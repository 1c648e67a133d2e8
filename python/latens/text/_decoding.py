"""From bytes to text, in blocks."""

import codecs
import io
from itertools import islice
from typing import TypeAlias

import chardet

Candidates: TypeAlias = tuple[str, ...]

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
FEW_LINES = 200


class NotTextError(ValueError):
    """The file is binary."""


def detected_encoding(sample: bytes, candidates: Candidates = USUAL_ENCODINGS) -> str | None:
    """None if it is not text."""
    sample = _telling_lines(sample)
    found = chardet.detect(
        sample,
        max_bytes=len(sample) + 1,
        prefer_superset=True,
        include_encodings=candidates,
        no_match_encoding="utf-8",
    )
    is_east_asian = found["language"] in ("zh", "ja", "ko")
    is_guess = found["confidence"] < LEAST_CONFIDENCE and not is_east_asian
    return "cp1252" if found["encoding"] and is_guess else found["encoding"]


def _telling_lines(sample: bytes) -> bytes:
    """A header's few characters would count for nothing among thousands of lines of numbers."""
    if b"\0" in sample:  # binary, or UTF-16, which has no lines yet
        return sample
    lines = sample.split(b"\n")
    rows = list(islice((row for row, line in enumerate(lines) if not line.isascii()), FEW_LINES))
    if not 0 < len(rows) < FEW_LINES:
        return sample
    near = sorted({max(row + step, 0) for row in rows for step in range(-2, 3)})
    return b"\n".join(lines[row] for row in near if row < len(lines))


class Decoder:
    """Ends every line with a newline. The encoding is judged by the first block that shows it."""

    def __init__(self, name: str, encoding: str | None, candidates: Candidates) -> None:
        self._name, self._encoding, self._candidates = name, encoding, candidates
        self._codec: codecs.IncrementalDecoder | None = None
        self._newlines = io.IncrementalNewlineDecoder(None, translate=True)
        self._offset = 0

    def decode(self, block: bytes, *, is_last: bool) -> str:
        is_plain = block.isascii() and b"\0" not in block and b"\x1b" not in block
        if self._codec is None and (self._encoding or not is_plain):
            # A character that is cut in two would count against its encoding.
            whole_lines = block if is_last else block[: block.rfind(b"\n") + 1]
            self._codec = self._codec_for(block if whole_lines.isascii() else whole_lines)
        try:
            text = self._codec.decode(block, is_last) if self._codec else block.decode()
        except UnicodeError as error:
            position = self._offset + getattr(error, "start", 0)
            raise ValueError(
                f"{self._name} is not valid {self._encoding} at byte {position:,}. "
                "Name its real encoding (--encoding)."
            ) from None
        text = text if self._offset else text.removeprefix("\ufeff")
        self._offset += len(block)
        return self._newlines.decode(text, is_last)

    def _codec_for(self, sample: bytes) -> codecs.IncrementalDecoder:
        encoding = self._encoding = self._encoding or detected_encoding(sample, self._candidates)
        if encoding is None:
            raise NotTextError(
                f"{self._name} is not a text file. Save it as text, CSV or .xlsx; or, if it is "
                "text, give its encoding (--encoding)."
            )
        try:
            "".encode(encoding)  # refuses codecs such as base64, which are not for text
            return codecs.getincrementaldecoder(encoding)()
        except LookupError:
            raise ValueError(f"encoding {encoding!r} is unknown. Try utf-8 or cp1252.") from None
