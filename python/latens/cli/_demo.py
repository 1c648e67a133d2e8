"""Real text that every Python has: the docstrings of its standard library."""

import re
import sysconfig
from pathlib import Path

DOCSTRING = re.compile(r'^[ \t]*r?"""(.*?)"""', re.DOTALL | re.MULTILINE)
EXAMPLE = re.compile(r"^[ \t]*(>>>|\.\.\.).*$", re.MULTILINE)
NOT_THE_LIBRARY = {"site-packages", "dist-packages", "test", "tests", "idlelib", "lib2to3"}
MIN_CHARACTERS = 100


def standard_library_docstrings() -> list[str]:
    """Read from the source files, since importing modules would run them."""
    root = Path(sysconfig.get_path("stdlib"))
    packages = (path for path in root.iterdir() if path.name not in NOT_THE_LIBRARY)
    files = [*root.glob("*.py"), *(file for package in packages for file in package.glob("*.py"))]
    docstrings = (
        EXAMPLE.sub("", docstring)
        for file in sorted(files)
        for docstring in DOCSTRING.findall(file.read_text("utf-8", errors="replace"))
    )
    return list(dict.fromkeys(text for text in docstrings if len(text) >= MIN_CHARACTERS))
