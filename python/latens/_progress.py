"""The progress bar of a fit, on standard error."""

import sys
import time
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from rich.progress import Progress

LONG_FIT_SECONDS = 1.0


class ProgressBar:
    """Shown if `show`; if that is None, only on a terminal and once the fit has proved long."""

    def __init__(self, label: str, show: bool | None) -> None:
        self._label = label
        self._forced = bool(show)
        on_terminal = show is None and sys.stderr is not None and sys.stderr.isatty()
        delay = 0 if show else LONG_FIT_SECONDS if on_terminal else float("inf")
        self._due = time.monotonic() + delay
        self._bar: Progress | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.stop()

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    def update(self, fraction: float, status: str) -> None:
        self._bar = self._bar or self._open()
        self._bar.update(self._bar.task_ids[0], completed=fraction, status=status)

    def _open(self) -> "Progress":
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TimeElapsedColumn

        bar = Progress(
            "{task.description}",
            BarColumn(),
            "{task.fields[status]}",
            TimeElapsedColumn(),
            console=Console(stderr=True),
            transient=not self._forced,
            redirect_stdout=False,
        )
        bar.add_task(self._label, total=1, status="")
        bar.start()
        return bar
