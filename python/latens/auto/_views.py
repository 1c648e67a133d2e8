"""The features that a classifier sees. A view is fitted on training rows, and is plain data."""

from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from latens.topics import LDA, LSA

# The matrices that views are made from, by name. Nothing in them has been fitted.
Sources: TypeAlias = dict[str, Any]
View: TypeAlias = dict[str, Any]

LSA_SIZE = 200
TOPICS = 50
# Counts of pairs and of letters are many, and those met only once are of no use.
FEWEST_DOCUMENTS = {"words": 1, "pairs": 2, "characters": 2}


def fit_view(name: str, sources: Sources, seed: int) -> View:
    """`name` is "numbers", "columns", "lsa", "topics", or sources of text joined by "+"."""
    if name == "numbers":
        return _scaling(sources["numbers"])
    if name == "columns":
        largest = abs(sources["numbers"]).max(axis=0).toarray().ravel()
        return {"centres": None, "scales": np.where(largest > 0, largest, 1), "gaps": None}
    if name not in ("lsa", "topics"):
        return {"parts": [_rarity(part, sources[part]) for part in name.split("+")]}
    counts = sources["words"]
    # The most frequent words are grammar, and would fill the topics.
    view = _rarity(
        "words", counts, fewest=3, most=counts.shape[0] // 4 if name == "topics" else None
    )
    shared: dict[str, Any] = {"random_state": seed, "n_jobs": 1, "progress": False}
    if name == "lsa":
        weighted = _weighted(view, sources)
        return {
            "parts": [view],
            "axes": LSA(min(LSA_SIZE, min(weighted.shape) - 1), **shared)
            .fit(weighted)
            .components_.T.astype(np.float32),
        }
    return {
        "columns": view["columns"],
        "topics": LDA(TOPICS, max_iter=40, n_init=1, **shared).fit(counts[:, view["columns"]]),
    }


def apply_view(view: View, sources: Sources) -> Any:
    if "scales" in view:
        return _scaled(view, sources["numbers"])
    if "topics" in view:
        return np.sqrt(
            view["topics"].transform(sources["words"][:, view["columns"]]), dtype=np.float32
        )
    parts = [_weighted(part, sources) for part in view["parts"]]
    weighted = (
        parts[0]
        if len(parts) == 1
        else sparse.hstack(parts, format="csr") * np.float32(len(parts) ** -0.5)
    )
    if "axes" not in view:
        return weighted
    points = weighted @ view["axes"]
    return points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-9)


def sources_of(name: str) -> set[str]:
    """Those that a view of text is made from."""
    return {"words"} if name in ("lsa", "topics") else set(name.split("+"))


def _rarity(source: str, counts: Any, fewest: int | None = None, most: int | None = None) -> View:
    documents = np.bincount(counts.indices, minlength=counts.shape[1])
    is_kept = documents >= (fewest or FEWEST_DOCUMENTS[source])
    [columns] = np.nonzero(is_kept if most is None else is_kept & (documents <= most))
    idf = 1 + np.log((1 + counts.shape[0]) / (1 + documents[columns]))
    return {"source": source, "columns": columns.astype(np.int32), "idf": idf.astype(np.float32)}


def _weighted(part: View, sources: Sources) -> Any:
    """Sublinear TF-IDF, in rows of length one."""
    matrix = sources[part["source"]][:, part["columns"]]
    if len(part["idf"]) != matrix.shape[1]:
        raise ValueError("its terms do not match their weights")
    values, sizes = (
        (1 + np.log(matrix.data, dtype=np.float32)) * part["idf"][matrix.indices],
        np.diff(matrix.indptr),
    )
    lengths = np.sqrt(np.add.reduceat(np.square(values), matrix.indptr[:-1][sizes > 0]))
    matrix.data = values / lengths.repeat(sizes[sizes > 0])
    return matrix


def _scaling(X: Any) -> View:
    if not isinstance(X, np.ndarray):
        # One scale for all, since the columns of sparse data are weighted on purpose.
        length = np.sqrt(np.square(X.data).sum() / X.shape[0])
        return {"centres": None, "scales": np.full(X.shape[1], length or 1.0), "gaps": None}
    present = np.ma.masked_invalid(X)
    centres, scales = present.mean(axis=0).filled(0), present.std(axis=0).filled(0)
    gaps = np.flatnonzero(np.isnan(X).any(axis=0))
    # What varies only by rounding is constant, and scaling it would magnify any later change.
    varies = scales > 1e-12 * np.abs(centres)
    return {
        "centres": centres,
        "scales": np.where(varies, scales, np.maximum(np.abs(centres), 1)),
        "gaps": gaps,
    }


def _scaled(view: View, X: Any) -> Any:
    is_dense = isinstance(X, np.ndarray)
    if view["centres"] is None:
        filled = np.nan_to_num(X) if is_dense else X
        return sparse.csr_matrix(filled @ sparse.diags(1 / view["scales"]), dtype=np.float32)
    X = X if is_dense else X.toarray()
    # A missing value becomes the mean, and a column of its own says that it was missing.
    scaled = np.nan_to_num(np.clip((X - view["centres"]) / view["scales"], -1e18, 1e18))
    return np.hstack([scaled, np.isnan(X[:, view["gaps"]])], dtype=np.float32)
