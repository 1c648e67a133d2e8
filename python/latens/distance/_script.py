"""The edits that turn one sequence into another."""

import functools
import re
from collections.abc import Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple, overload

from latens import _core
from latens.distance._alignment import render
from latens.distance._options import Symbols, Weights

OPERATIONS = {b"X": "substitute", b"D": "delete", b"I": "insert"}
EDIT = re.compile(b"[XDI]")


class Edit(NamedTuple):
    """One edit. Each position counts the symbols before it. A missing side is None."""

    operation: str
    source_position: int
    target_position: int
    old: Any
    new: Any


class EditScript(_core.Alignment, Sequence[Edit]):
    """The edits of a cheapest alignment, from left to right. `print` shows the alignment.

    Attributes
    ----------
    distance : int or float
        What the edits cost.
    source, target : str, bytes or list
        The two sequences as they were compared: folded, and perhaps cut into graphemes.
    """

    # As they were given, unless the sequences are plain strings.
    _options: Mapping[str, Any] = MappingProxyType({})
    _is_text = True

    @functools.cached_property
    def _edits(self) -> list[Edit]:
        edits, inserted, deleted = [], 0, 0
        for found in EDIT.finditer(self._steps):
            step, row, column = found[0], found.start() - inserted, found.start() - deleted
            old = None if step == b"I" else self.source[row]
            new = None if step == b"D" else self.target[column]
            edits.append(Edit(OPERATIONS[step], row, column, old, new))
            inserted, deleted = inserted + (step == b"I"), deleted + (step == b"D")
        return edits

    def apply(self, source: Symbols | None = None) -> Any:
        """The result of making the edits in `source`, which must be the script's own."""
        metric = _core.Metric("levenshtein", **self._options)
        symbols = self.source if source is None else metric.units(source, "source")
        if list(symbols) != list(self.source):
            raise ValueError("source is not the sequence that the script was made from.")
        result: list[Any] = []
        done = 0
        for operation, position, _, _, new in self:
            result += symbols[done:position]
            done = position + (operation != "insert")
            if operation != "delete":
                result.append(new)
        result += symbols[done:]
        if self._is_text:
            return "".join(result)
        return bytes(result) if isinstance(self.target, bytes) else result

    def alignment(self, width: int = 80) -> str:
        """The source above the target, with a mark under each edit, in lines of `width`."""
        spacing = "" if self._is_text else " "
        return render(self.source, self.target, self._steps, spacing, width)

    @overload
    def __getitem__(self, index: int) -> Edit: ...
    @overload
    def __getitem__(self, index: slice) -> list[Edit]: ...
    def __getitem__(self, index: int | slice) -> Edit | list[Edit]:
        return self._edits[index]

    def __iter__(self) -> Iterator[Edit]:
        return iter(self._edits)

    def __reduce__(self) -> tuple[Any, ...]:
        return _script, (self.source, self.target, dict(self._options)), {"_is_text": self._is_text}

    def __str__(self) -> str:
        return self.alignment()

    def __repr__(self) -> str:
        return f"<EditScript of {len(self):,} edits, distance {self.distance}>"


def edit_script(
    a: Symbols,
    b: Symbols,
    *,
    weights: Weights = None,
    ignore_case: bool = False,
    normalize: bool | str | None = None,
    graphemes: bool = False,
) -> EditScript:
    """A cheapest list of edits that turns `a` into `b`. The keywords are as in `levenshtein`.

    Memory grows with the lengths, and not with their product.

    >>> script = edit_script("kitten", "sitting")
    >>> script[0]
    Edit(operation='substitute', source_position=0, target_position=0, old='k', new='s')
    >>> script.distance, script.apply("kitten")
    (3, 'sitting')
    >>> print(script)
    kitten-
    sitting
    S   S I
    """
    if (
        type(a) is str is type(b)
        and weights is None
        and not (ignore_case or normalize or graphemes)
    ):
        return EditScript(a, b)
    units = {"ignore_case": ignore_case, "normalize": normalize, "graphemes": graphemes}
    return _script(a, b, {"weights": weights, **units})


def _script(a: Symbols, b: Symbols, options: Mapping[str, Any]) -> EditScript:
    metric = _core.Metric("levenshtein", **options)
    script = EditScript(metric.units(a, "a"), metric.units(b, "b"), metric)
    script._options, script._is_text = options, isinstance(a, str) and isinstance(b, str)
    return script
