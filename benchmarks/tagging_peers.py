"""nltk's TnT, and an averaged perceptron in CRFsuite with window, affix and shape features."""

import re
import tempfile


def tnt(train):
    """A function from tokens to tags. Unknown words go to an affix tagger."""
    from nltk.tag import AffixTagger, DefaultTagger
    from nltk.tag.tnt import TnT

    tags = [tag for sentence in train for _, tag in sentence]
    fallback = DefaultTagger(max(set(tags), key=tags.count))
    tagger = TnT(
        AffixTagger(train, affix_length=-2, min_stem_length=0, backoff=fallback), Trained=True
    )
    tagger.train(train)
    return lambda tokens: [tag for _, tag in tagger.tag(tokens)]


def _shape(token):
    classes = re.sub(r"\d", "9", re.sub("[a-z]", "x", re.sub("[A-Z]", "X", token)))
    return re.sub(r"(.)\1+", r"\1", re.sub(r"[^\x00-\x7f]", "h", classes))


def _features(tokens):
    words = ["<s>", "<s>", *(token.lower() for token in tokens), "</s>", "</s>"]
    shapes = ["", *map(_shape, tokens), ""]
    return [
        [
            *(f"w{offset}={words[i + offset]}" for offset in range(5)),
            *(f"b{offset}={words[i + offset]}|{words[i + offset + 1]}" for offset in (1, 2)),
            *(f"h{offset}={shapes[i + offset]}" for offset in range(3)),
            *(f"p={token[:length]}" for length in (1, 2, 3)),
            *(f"s={token[-length:]}" for length in (1, 2, 3, 4)),
        ]
        for i, token in enumerate(tokens)
    ]


def crfsuite(train):
    """A function from tokens to tags, which extracts the features too."""
    import pycrfsuite

    trainer, tagger = (
        pycrfsuite.Trainer("ap", {"max_iterations": 15}, verbose=False),
        pycrfsuite.Tagger(),
    )
    for sentence in train:
        trainer.append(_features([token for token, _ in sentence]), [tag for _, tag in sentence])
    with tempfile.NamedTemporaryFile() as file:
        trainer.train(file.name)
        tagger.open(file.name)
    return lambda tokens: tagger.tag(_features(tokens))
