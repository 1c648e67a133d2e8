"""k-means, and the small tools of drawing and scaling that go with it."""

import numpy as np
from scipy import sparse

from latens._types import Floats, Integers
from latens.hmm._sequences import Matrix

MAX_DISTANCES = 1 << 23


def choose(distributions: Floats, rows: Integers, random: np.random.Generator) -> Integers:
    """One draw from the distribution in each of `rows`."""
    draws, order = np.empty(len(rows), np.int64), np.argsort(rows, kind="stable")
    chances, start = random.random(len(rows)), 0
    for row, size in enumerate(np.bincount(rows).tolist()):
        if size:
            group, totals = slice(start, start := start + size), distributions[row].cumsum()
            draws[order[group]] = (totals / totals[-1]).searchsorted(chances[group], "right")
    return draws


def standardised(values: Matrix) -> Floats:
    """Columns around 0 with a spread of about 1, which a few wild values do not change.

    Those are pulled in, and what is missing becomes 0.
    """
    filled = np.where(np.isnan(values).all(axis=0), 0, values)
    deviations = np.nan_to_num(filled - np.nanmedian(filled, axis=0))
    usual = np.quantile(abs(deviations), 0.99, axis=0, method="lower")
    tamed = np.minimum(abs(deviations), np.where(usual > 0, usual, np.inf))
    spreads = np.sqrt(np.mean(tamed**2, axis=0))
    return np.asarray(deviations / np.where(spreads > 0, spreads, 1)).clip(-1e3, 1e3)


def mean_of_present(values: Matrix) -> Floats:
    """Each column's mean, or 0 if all of it is missing."""
    is_present = ~np.isnan(values)
    return np.asarray(np.sum(values, axis=0, where=is_present) / is_present.sum(axis=0).clip(1))


def k_means(
    points: Floats, k: int, random: np.random.Generator, steps: int, known: Integers | None = None
) -> Integers:
    """Each point's cluster, after greedy k-means++ (Arthur and Vassilvitskii 2007) and `steps`
    of Lloyd's algorithm. Points whose cluster is `known` stay in it."""
    known = np.full(len(points), -1) if known is None else known
    norms = np.einsum("ij,ij->i", points, points)

    def distances(centres: Floats) -> Floats:
        # Not BLAS, whose sums can depend on its number of threads.
        products = np.einsum("ik,jk->ij", centres, points)
        return np.asarray((norms - 2 * products + np.sum(centres**2, axis=1)[:, None]).clip(0))

    def nearest() -> Integers:
        runs = np.array_split(centres, 1 + k * len(points) // MAX_DISTANCES)
        best, labels, first = np.full(len(points), np.inf), np.zeros(len(points), np.int64), 0
        for run in filter(len, runs):
            gaps = distances(run)
            least = gaps.min(axis=0)
            labels = np.where(least < best, first + gaps.argmin(axis=0), labels)
            best, first = np.minimum(best, least), first + len(run)
        return np.where(known >= 0, known, labels)

    def move_to_means(labels: Integers) -> Integers:
        rows = np.flatnonzero(labels >= 0)
        members = sparse.csr_array((np.ones(len(rows)), (labels[rows], rows)), (k, len(points)))
        sizes = np.bincount(labels[rows], minlength=k)
        np.divide(
            np.asarray(members @ points), sizes[:, None], out=centres, where=sizes[:, None] > 0
        )
        return sizes

    centres = np.zeros((k, points.shape[1]))
    is_placed = move_to_means(known) > 0
    # Only points that are free to move can found a cluster.
    gaps = np.where(known < 0, np.finfo(np.float32).max, 0.0).astype(np.float64)
    for centre in centres[is_placed]:
        gaps = np.minimum(gaps, distances(centre[None])[0])
    for cluster in np.flatnonzero(~is_placed):
        total = gaps.sum()
        odds = gaps / total if total > 0 else None
        candidates = points[random.choice(len(points), 3 if steps else 1, p=odds)]
        outcomes = np.minimum(gaps, distances(candidates))
        best = outcomes.sum(axis=1).argmin()
        centres[cluster], gaps = candidates[best], outcomes[best]
    labels = nearest()
    for _ in range(steps):
        move_to_means(labels)
        earlier, labels = labels, nearest()
        if np.array_equal(earlier, labels):
            break
    return labels
