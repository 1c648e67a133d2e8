"""The Dirichlet priors of LDA: checking those that are given, and learning the others."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from scipy.special import digamma

from latens._checks import is_auto
from latens._types import Floats
from latens.topics._sharded_counts import AnyCounts

LOWEST, HIGHEST = 1e-8, 1e8
# Learning begins here, and a corpus too small to say otherwise stays near.
USUAL_ALPHA, USUAL_ETA = 0.1, 0.01
# The weight of those usual values, in tokens.
USUAL_DRAWS = 10.0


@dataclass(frozen=True)
class Priors:
    """α and η as given, or where learning them begins."""

    alpha: Floats
    eta: Floats
    learns_alpha: bool = False
    learns_eta: bool = False
    is_symmetric: bool = False

    def pooled(self, by_topic: Floats) -> Floats:
        """A statistic of α, averaged over the topics if they share one value."""
        return np.full_like(by_topic, by_topic.mean()) if self.is_symmetric else by_topic

    def export(self, order: list[int], alpha: Floats, eta: float) -> dict[str, Any]:
        """The fitted attributes, given the topics' order and the values reached."""
        by_word = self.eta[order] if self.eta.ndim == 2 else self.eta
        return {
            "doc_topic_prior_": alpha[order],
            "topic_word_prior_": by_word if by_word.ndim else eta,
        }


def checked_priors(alpha: Any, eta: Any, counts: AnyCounts, n_topics: int) -> Priors:
    is_symmetric = isinstance(alpha, str) and alpha == "symmetric"
    learns_alpha, learns_eta = is_symmetric or is_auto(alpha), is_auto(eta)
    weight = token_weight(counts) if learns_alpha or learns_eta else 1
    alpha = USUAL_ALPHA * weight if learns_alpha else _given("doc_topic_prior", alpha, (n_topics,))
    if learns_eta or is_zero(eta):
        eta = np.array(USUAL_ETA * weight * learns_eta)
    else:
        eta = _given("topic_word_prior", eta, (counts.n_words,), (n_topics, counts.n_words))
    can_learn = weight == 1
    return Priors(
        np.full(n_topics, alpha),
        eta,
        learns_alpha and can_learn,
        learns_eta and can_learn,
        is_symmetric,
    )


def is_zero(prior: Any) -> bool:
    return isinstance(prior, Real) and not prior


def _given(name: str, prior: Any, *shapes: tuple[int, ...]) -> Floats:
    values = np.asarray(prior)
    if values.dtype.kind not in "iuf":
        raise TypeError(f'{name} must be a number, an array or "auto", not {prior!r}.')
    if values.shape not in ((), *shapes):
        allowed = " or ".join(map(str, shapes))
        raise ValueError(f"{name} must be a number or have shape {allowed}, not {values.shape}.")
    if not ((values >= LOWEST) & (values <= HIGHEST)).all():
        raise ValueError(f"{name} must be positive, from {LOWEST:g} to {HIGHEST:g}.")
    return values.astype(np.float64)


def token_weight(counts: AnyCounts) -> float:
    """One for counts. For weights such as TF-IDF, mostly below one, the size of a typical entry.

    Weights do not tell how often a topic repeats, so priors cannot be learned from them.
    """
    are_weights = 2 * counts.n_below_one > counts.n_entries
    return max(float(np.median(counts.sample.values)), LOWEST / USUAL_ETA) if are_weights else 1


def next_prior(draws: Any, opportunities: float, usual: float) -> Any:
    """One step of Minka's fixed point, under a Gamma hyperprior around `usual`."""
    return (draws + USUAL_DRAWS) / (opportunities + USUAL_DRAWS / usual)


def opportunities(sizes: Floats, prior_total: float, repeats: Any = 1) -> float:
    """Σ ψ(n + A) - ψ(A) over multinomials of n tokens: the draws expected of a prior of one.

    As for the draws themselves, a size below one is read as the chance of a single token.
    """
    later = digamma(np.maximum(sizes, 1) + prior_total) - digamma(1 + prior_total)
    return float(np.sum(repeats * (np.minimum(sizes, 1) / prior_total + later)))
