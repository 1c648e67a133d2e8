"""The four kinds of covariance, and their compact and full forms.

Means have shape (..., components, columns). A tied matrix is shared by those components.
"""

import numpy as np

from latens._checks import one_of
from latens._types import Floats, Integers
from latens.hmm._inference import wrong_shape
from latens.hmm._trellis import Family

KINDS = ("spherical", "diag", "full", "tied")
FORMS = {
    "spherical": "with one value along the diagonal and zeros off it",
    "diag": "with zeros off the diagonal",
    "tied": "that are all the same",
}


def compact_shape(kind: str, means_shape: tuple[int, ...]) -> tuple[int, ...]:
    d = means_shape[-1]
    if one_of("covariance_type", kind, KINDS) in ("spherical", "diag"):
        return means_shape if kind == "diag" else means_shape[:-1]
    return (*means_shape, d) if kind == "full" else (*means_shape[:-2], d, d)


def n_free(kind: str, means_shape: tuple[int, ...]) -> int:
    size, d = int(np.prod(compact_shape(kind, means_shape))), means_shape[-1]
    return size // d * (d + 1) // 2 if kind in ("full", "tied") else size


def expand(kind: str, compact: Floats, means_shape: tuple[int, ...]) -> Floats:
    """A matrix for each component."""
    d = means_shape[-1]
    if kind == "tied":
        return np.broadcast_to(compact[..., None, :, :], (*means_shape, d)).copy()
    if kind == "full":
        return compact
    return (compact[..., None] if kind == "diag" else compact[..., None, None]) * np.eye(d)


def compact(kind: str, covariances: Floats, means_shape: tuple[int, ...]) -> Floats:
    """The free values of `covariances`, which may also be given as a matrix for each component."""
    shape = compact_shape(kind, means_shape)
    if covariances.shape == shape:
        return covariances
    if kind == "spherical" and covariances.shape in (means_shape, (*shape, 1)):
        values = covariances[..., 0]
        is_of_kind = (covariances == values[..., None]).all()
    elif covariances.shape == (*means_shape, means_shape[-1]):
        diagonals = covariances.diagonal(axis1=-2, axis2=-1)
        by_kind = {
            "tied": covariances[..., 0, :, :],
            "diag": diagonals,
            "spherical": diagonals[..., 0],
        }
        values = by_kind[kind]
        is_of_kind = (expand(kind, values, means_shape) == covariances).all()
    else:
        raise wrong_shape("covars_", covariances, f"{shape} for covariance_type={kind!r}")
    if not is_of_kind:
        raise ValueError(
            f"For covariance_type={kind!r}, covars_ must hold finite matrices {FORMS[kind]}. "
            "Correct it, or use covariance_type='full'."
        )
    return values


def family(kind: str, means: Floats, covariances: Floats) -> Family:
    if kind == "diag" and covariances.shape == means.shape:
        return "diagonal", means, covariances
    covariances = compact(kind, covariances, means.shape)
    if kind in ("spherical", "diag"):
        return "diagonal", means, covariances
    return "full", means, expand(kind, covariances, means.shape)


def draw(
    kind: str, means: Floats, covariances: Floats, components: Integers, random: np.random.Generator
) -> Floats:
    """One point from each of `components`, which number the rows of `means` laid flat."""
    name, _, spreads = family(kind, means, covariances)
    d = means.shape[-1]
    means = means.reshape(-1, d)
    noise = random.standard_normal((len(components), d))
    if name == "diagonal":
        noise *= np.sqrt(spreads).reshape(len(means), -1)[components]
    else:
        for component, factor in enumerate(np.linalg.cholesky(spreads.reshape(-1, d, d))):
            rows = np.flatnonzero(components == component)
            noise[rows] = np.einsum("ij,tj->ti", factor, noise[rows])
    return means[components] + noise
