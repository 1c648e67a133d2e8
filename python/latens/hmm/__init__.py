"""Hidden Markov models, with the names that hmmlearn uses."""

from latens.hmm._categorical import CategoricalHMM
from latens.hmm._functions import forward_backward, likeliest, viterbi
from latens.hmm._gaussian import GaussianHMM
from latens.hmm._mixture import GMMHMM
from latens.hmm._multinomial import MultinomialHMM
from latens.hmm._poisson import PoissonHMM

__all__ = [
    "GMMHMM",
    "CategoricalHMM",
    "GaussianHMM",
    "MultinomialHMM",
    "PoissonHMM",
    "forward_backward",
    "likeliest",
    "viterbi",
]
