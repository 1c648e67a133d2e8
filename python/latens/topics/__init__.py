"""Topic models over a matrix of counts, as scikit-learn estimators."""

from latens.topics._lda import LDA
from latens.topics._plsa import PLSA

__all__ = ["LDA", "PLSA"]
