"""What the options of several commands have in common."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

AT_LEAST_ONE = validators.Number(gte=1)
Flag = Annotated[bool, Parameter(negative=())]
Count = Annotated[int, Parameter(validator=AT_LEAST_ONE)]
SeedOption = Annotated[int, Parameter(validator=validators.Number(gte=0))]


def check_destination(path: Path, source: Path, noun: str, option: str = "--save") -> None:
    """Fail before the fit, not after it."""
    from latens.text._paths import expand
    from latens.text._workbooks import workbook_of

    if path.is_dir() or not path.parent.is_dir():
        raise ValueError(f"{option} {path} must name a file in a folder that exists.")
    sources = ((workbook_of(file) or file).resolve() for file in expand(source))
    if any(map(path.resolve().is_relative_to, sources)):
        raise ValueError(f"{option} {path} would overwrite the {noun}, or join it. Save elsewhere.")
