"""Imports on first use, since scikit-learn alone takes a second to load."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def lazy_attributes(
    package: dict[str, Any], **modules: str
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """A package's `__getattr__` and `__dir__`, given its globals and each name's submodule."""

    def get(name: str) -> Any:
        if name not in modules:
            raise AttributeError(f"module {package['__name__']!r} has no attribute {name!r}")
        module = import_module(f"{package['__name__']}.{modules[name]}")
        package[name] = module if name == modules[name] else getattr(module, name)
        return package[name]

    return get, lambda: sorted({*package, *modules})
