import math
import pickle
import random

import pytest
from hypothesis import given

from latens.distance import edit_script, error_rate, levenshtein
from tests.distance.strings import LONG, SHORT, SPECIAL, mutated, pair, seeded


def cost_of(script, weights):
    """Each edit priced alone. In a cheapest script, none has a cheaper way round."""
    return sum(levenshtein(edit.old or "", edit.new or "", weights=weights) for edit in script)


@pytest.mark.parametrize("weights", [None, (1, 1, 2), (0.3, 0.7, 0.9), (0, 2, math.inf), SPECIAL])
@given(rng=seeded)
def test_a_script_gives_the_target_at_the_stated_cost(simd_level, weights, rng):
    a, b = pair(rng, SHORT + LONG)
    script = edit_script(a, b, weights=weights)
    assert script.apply(a) == b
    assert script.distance == pytest.approx(levenshtein(a, b, weights=weights))
    assert script.distance == pytest.approx(cost_of(script, weights))
    for edit in script:
        assert edit.old is None or a[edit.source_position] == edit.old
        assert edit.new is None or b[edit.target_position] == edit.new


@pytest.mark.parametrize("weights", [None, (1, 1, 2), (2, 3, 4)])
def test_long_scripts(simd_level, weights):
    rng = random.Random(0)
    a = "".join(rng.choices("ACGT", k=6000))
    for b in (
        mutated(rng, a, 30, "AC"),
        mutated(rng, a, 900, "AC"),
        a[900:] + a[:800],
        a[:300][::-1],
    ):
        script = edit_script(a, b, weights=weights)
        assert script.apply() == b
        assert cost_of(script, weights) == levenshtein(a, b, weights=weights)


def test_scripts_keep_the_kind_of_sequence():
    assert edit_script(b"abc", b"xbcd").apply() == b"xbcd"
    assert edit_script(iter([1, None]), (None, 2)).apply() == [None, 2]
    assert edit_script("a🇫🇷", "🇩🇪a", graphemes=True).apply("a🇫🇷") == "🇩🇪a"
    assert edit_script("Cat", "CUT", ignore_case=True).apply("Cat") == "cut"
    assert pickle.loads(pickle.dumps(edit_script("cat", "cut"))).apply("cat") == "cut"
    with pytest.raises(ValueError, match="not the sequence"):
        edit_script("cat", "cut").apply("bag")
    assert not edit_script("acgt" * 30, "acgt" * 30, weights=(0, 0, 1))


def test_alignments_line_up():
    assert str(edit_script("a中文\x1b", "ab文")) == "a中文\\x1b\nab 文----\n S   D"
    words = edit_script(["the", "big", "cat"], ["a", "cat", "sat"], weights=(1, 1, 1.5))
    assert words.alignment(12) == "the big cat\n--- a   cat\nD   S\n\n---\nsat\nI"
    assert str(edit_script("", "")) == ""


def test_error_rates_pool_over_utterances():
    found = error_rate(["a b c d", "e", ""], ["a x c", "e f", "g"])
    assert (found, float(found)) == ((0.8, 1, 1, 2, 5), 0.8)
    assert error_rate("今天天气", "今天气", unit="character") == (0.25, 0, 1, 0, 4)
    assert error_rate([["New York", "is"]], [["new york", "is"]], ignore_case=True).rate == 0
    for references, hypotheses, message in [
        (" ", "a", "references is empty"),
        (["a"], ["a", "b"], "1 references and 2 hypotheses"),
        (["a"], [None], r"hypotheses\[0\] is None"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            error_rate(references, hypotheses)


@pytest.mark.parametrize("options", [{}, {"weights": (1, 1, 0.5), "graphemes": True}])
def test_a_script_pickles(options):
    script = edit_script("kitten", "sitting", **options)
    copy = pickle.loads(pickle.dumps(script))
    assert (list(copy), copy.distance, copy.apply()) == (list(script), script.distance, "sitting")


@pytest.mark.parametrize("length", [3, 100, 200])
def test_a_short_string_against_a_very_long_one(length):
    short, long = ("abx" * 70)[:length], "cab" * 50_000
    script = edit_script(short, long)
    assert (script.apply(), len(script)) == (long, levenshtein(short, long))
