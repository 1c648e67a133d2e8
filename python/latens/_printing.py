"""Keeps users' text from acting on a terminal or a spreadsheet."""

import re

# Where a spreadsheet parts cells at semicolons, one begins after each of them.
FORMULA = re.compile(r"""(?:^|(?<=;))(?=[\s"]*[=+\-@])|^(?=[\t\r])""")
NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")
# Control characters, line separators, marks that reorder text, and halves of surrogate pairs.
ACTIVE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """`text` on one line, with control characters spelled out so that a terminal ignores them."""
    return text if text.isprintable() else ACTIVE.sub(lambda match: ascii(match[0])[1:-1], text)


def spreadsheet_cell(text: str) -> str:
    """`text`, with an apostrophe wherever a spreadsheet would begin to run it as a formula."""
    return text if NUMBER.fullmatch(text) else printable(FORMULA.sub("'", text))
