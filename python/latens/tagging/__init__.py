"""Chinese word segmentation, parts of speech and named entities."""

from typing import TYPE_CHECKING

from latens._lazy import lazy_attributes

if TYPE_CHECKING:
    from latens.tagging._entities import EntityRecognizer
    from latens.tagging._reading import read_tagged
    from latens.tagging._segmenter import Segmenter, cut, tag_text
    from latens.tagging._tagger import PosTagger

__all__ = ["EntityRecognizer", "PosTagger", "Segmenter", "cut", "read_tagged", "tag_text"]

__getattr__, __dir__ = lazy_attributes(
    globals(),
    EntityRecognizer="_entities",
    PosTagger="_tagger",
    Segmenter="_segmenter",
    cut="_segmenter",
    read_tagged="_reading",
    tag_text="_segmenter",
)
