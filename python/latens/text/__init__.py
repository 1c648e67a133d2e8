"""Reading corpora, and turning text into counts."""

from typing import TYPE_CHECKING

from latens._lazy import lazy_attributes

if TYPE_CHECKING:
    from latens.text._corpus import Corpus
    from latens.text._reading import read_corpus, scan_corpus
    from latens.text._vectorizer import Vectorizer

__all__ = ["Corpus", "Vectorizer", "read_corpus", "scan_corpus"]

__getattr__, __dir__ = lazy_attributes(
    globals(),
    Corpus="_corpus",
    Vectorizer="_vectorizer",
    read_corpus="_reading",
    scan_corpus="_reading",
)
