"""The base of models that keep their tables as bytes, and run on a core object built from them."""

import functools
from typing import Any, Generic, TypeVar

from latens._persistent import Persistent

Core = TypeVar("Core")


class Compiled(Persistent, Generic[Core]):
    @functools.cached_property
    def _core(self) -> Core:
        self._require_fit()
        return self._compile()

    def _compile(self) -> Core:
        raise NotImplementedError

    def _adopt(self, **state: Any) -> None:
        self.__dict__.update(state)
        self.__dict__["_core"] = self._compile()

    def _check_state(self) -> None:
        super()._check_state()
        self._adopt()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_core"}

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in self.get_params().items())
        return f"{type(self).__name__}({settings})"
