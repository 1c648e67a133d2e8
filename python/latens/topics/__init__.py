"""Topic models over a matrix of counts, as scikit-learn estimators, and their measures."""

from latens.topics._coherence import coherence, diversity
from latens.topics._dirichlet import fit_dirichlet
from latens.topics._lda import LDA
from latens.topics._lsa import LSA
from latens.topics._mixture import MixtureOfUnigrams
from latens.topics._plsa import PLSA
from latens.topics._unigram import Unigram

__all__ = [
    "LDA",
    "LSA",
    "PLSA",
    "MixtureOfUnigrams",
    "Unigram",
    "coherence",
    "diversity",
    "fit_dirichlet",
]
