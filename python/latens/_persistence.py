"""Models as trees of plain values and arrays, and back. Loading never runs code from the file."""

import json
from collections.abc import Callable, Iterable, Mapping
from importlib import import_module
from typing import Any

import numpy as np

from latens import _model_file
from latens._persistent import Persistent
from latens._types import AnyPath

# The only classes that a file can name, and where they live.
MODULES = {
    "Classifier": "latens.auto",
    "TextClassifier": "latens.auto",
    "CategoricalHMM": "latens.hmm",
    "GaussianHMM": "latens.hmm",
    "GMMHMM": "latens.hmm",
    "MultinomialHMM": "latens.hmm",
    "PoissonHMM": "latens.hmm",
    "LDA": "latens.topics",
    "LSA": "latens.topics",
    "MixtureOfUnigrams": "latens.topics",
    "Unigram": "latens.topics",
    "PLSA": "latens.topics",
    "EntityRecognizer": "latens.tagging",
    "PosTagger": "latens.tagging",
    "Segmenter": "latens.tagging",
    "TopicModel": "latens",
    "Vectorizer": "latens.text",
}


def save(model: Persistent, path: AnyPath) -> None:
    _model_file.write(path, *encode(model))


def encode(value: object) -> tuple[Any, _model_file.Arrays]:
    """A tree for JSON, and the arrays that it refers to."""
    arrays: _model_file.Arrays = {}
    return _encode(value, arrays), arrays


def decode(tree: Any, arrays: _model_file.Arrays) -> Any:
    return _Decoder(arrays, None).value(tree)


def load(path: AnyPath, *, tokenizer: Callable[[str], Iterable[str]] | None = None) -> Any:
    """Read a model that `save` wrote.

    A file holds no code, so a model that was fitted with a `tokenizer` needs it again here.
    """
    tree, arrays = _model_file.read(path)
    decoder = _Decoder(arrays, tokenizer)
    try:
        model = decoder.model(tree["model"])
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        TypeError,
        ValueError,
        RecursionError,
    ) as error:
        raise ValueError(f"{path} does not hold a valid model: {error}.") from error
    if decoder.met_tokenizer and tokenizer is None:
        raise ValueError(
            f"{path} was fitted with a tokenizer, which a file cannot hold. "
            "Load it with latens.load(path, tokenizer=...)."
        )
    if tokenizer is not None and not decoder.met_tokenizer:
        raise ValueError(f"{path} was fitted without a tokenizer. Load it without one.")
    return model


def _class_named(name: str) -> Any:
    return getattr(import_module(MODULES[name]), name) if name in MODULES else None


def _encode(value: Any, arrays: _model_file.Arrays) -> Any:
    """JSON's own scalars stay as they are. Anything else becomes `{kind: content}`."""

    def by_name(items: Mapping[str, Any]) -> dict[str, Any]:
        return {name: _encode(item, arrays) for name, item in items.items()}

    def store(array: np.ndarray[Any, Any]) -> str:
        name = str(len(arrays))
        arrays[name] = np.asarray(array, order="C")
        return name

    match value:
        case np.generic():
            return value.item()
        case None | bool() | int() | float() | str():
            return value
        case bytes():
            return {"bytes": store(np.frombuffer(value, np.uint8))}
        case np.random.Generator() | np.random.RandomState():
            return None
        case Persistent() if type(value) is _class_named(type(value).__name__):
            fitted = [name for name in value._state_names() if name in vars(value)]
            content = {
                "class": type(value).__name__,
                "settings": by_name(value.get_params(deep=False)),
                "state": by_name({name: getattr(value, name) for name in fitted}),
            }
            return {"model": content}
        case np.ndarray() if value.dtype.kind in "biuf":
            is_transposed = np.isfortran(value)
            return {"transposed": store(value.T)} if is_transposed else {"array": store(value)}
        case np.ndarray() if value.dtype.kind == "O":
            return {"objects": [_encode(item, arrays) for item in value]}
        case Mapping() if value and _is_numbering(value):
            # A vocabulary could outgrow the header, which safetensors limits to 100 MB.
            return {"numbering": store(np.frombuffer(json.dumps(list(value)).encode(), np.uint8))}
        case Mapping():
            return {"dict": by_name(value)}
        case tuple():
            return {"tuple": [_encode(item, arrays) for item in value]}
        case set() | frozenset():
            return {"frozenset" if isinstance(value, frozenset) else "set": sorted(value)}
        case Iterable():
            return {"list": [_encode(item, arrays) for item in value]}
        case _ if callable(value):
            return {"tokenizer": None}
    raise TypeError(f"A model file cannot hold a {type(value).__name__}. Use pickle for it.")


def _is_numbering(mapping: Mapping[str, Any]) -> bool:
    return all(type(number) is int and number == i for i, number in enumerate(mapping.values()))


class _Decoder:
    def __init__(self, arrays: _model_file.Arrays, tokenizer: object) -> None:
        self.arrays = arrays
        self.tokenizer = tokenizer
        self.met_tokenizer = False

    def model(self, content: Any) -> Any:
        cls = _class_named(content["class"])
        if cls is None:
            raise ValueError(f"this latens has no class {content['class']!r}, but a later one may")
        model = cls(**self.by_name(content["settings"]))
        if state := content["state"]:
            names = [name for name in cls._state_names() if name in cls._state or name in state]
            vars(model).update({name: self.value(state[name]) for name in names})
            model._check_state()
        return model

    def by_name(self, content: Any) -> dict[str, Any]:
        return {name: self.value(node) for name, node in content.items()}

    def value(self, node: Any) -> Any:
        if not isinstance(node, dict):
            return node
        [(kind, content)] = node.items()
        match kind:
            case "model":
                return self.model(content)
            case "dict":
                return self.by_name(content)
            case "array":
                return self.arrays[content]
            case "bytes":
                return self.arrays[content].tobytes()
            case "transposed":
                return self.arrays[content].T
            case "objects":
                return np.fromiter(map(self.value, content), object)
            case "numbering":
                return {key: i for i, key in enumerate(json.loads(self.arrays[content].tobytes()))}
            case "tokenizer":
                self.met_tokenizer = True
                return self.tokenizer
        collection = {"tuple": tuple, "list": list, "set": set, "frozenset": frozenset}[kind]
        return collection(map(self.value, content))
