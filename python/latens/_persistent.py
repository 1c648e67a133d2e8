"""The base of everything that can be saved. It imports nothing heavy until then."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    from latens._types import AnyPath


class Persistent:
    """Gives `save` to a class that has `get_params`."""

    # The attributes that make up a fit. Each has a type or, if it is an array of finite floats,
    # its axes: one letter an axis, and the same letter for the same length.
    _state: ClassVar[Mapping[str, Any]]
    # The same for those with a row for each document, which a fit in shards does not have.
    _document_state: ClassVar[Mapping[str, Any]] = {}
    # Other attributes that only some fits have.
    _optional_state: ClassVar[tuple[str, ...]] = ("feature_names_in_",)
    get_params: Callable[..., dict[str, Any]]

    def save(self, path: "AnyPath") -> None:
        """Write the fitted model to one file, atomically. `latens.load` reads it."""
        from latens._persistence import save

        self._require_fit()
        save(self, path)

    @classmethod
    def _state_names(cls) -> list[str]:
        return [*cls._state, *cls._document_state, *cls._optional_state]

    def __sklearn_is_fitted__(self) -> bool:
        return self._state.keys() <= vars(self).keys()

    def _require_fit(self) -> None:
        if not self.__sklearn_is_fitted__():
            from sklearn.exceptions import NotFittedError

            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")

    def _check_state(self) -> None:
        """Raise ValueError unless the loaded attributes make a model."""
        import numpy as np

        lengths: dict[str, int] = {}
        has_documents = not vars(self).keys().isdisjoint(self._document_state)
        for name, kind in {
            **self._state,
            **(self._document_state if has_documents else {}),
        }.items():
            value = getattr(self, name)
            if isinstance(kind, str):
                is_valid = (
                    isinstance(value, np.ndarray)
                    and (value.dtype, value.ndim) == (np.float64, len(kind))
                    and value.shape == tuple(map(lengths.setdefault, kind, value.shape))
                    and np.isfinite(value).all()
                )
            else:
                is_valid = isinstance(value, kind)
            if not is_valid:
                raise ValueError(f"{name} has the wrong type, shape or values")
