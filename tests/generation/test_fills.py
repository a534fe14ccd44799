"""Slots that a space fills."""

import numpy as np
import pytest

from composes_web.errors import UserError
from evaluation.generation.generator import generate
from modeling.corpora.corpus import Annotation, annotate_corpus
from modeling.spaces.build import build_space
from modeling.spaces.recipe import Recipe
from modeling.spaces.store import write_space

# Each word's angle in degrees, and its count in a million tokens.
WORDS = {
    "dog": (0, 100),
    "dogs": (1, 100),
    "hairy": (2, 100),
    "wolf": (10, 20),
    "horse": (20, 900),
    "pen": (60, 110),
    "committee": (70, 100),
    "law": (170, 5000),
}


@pytest.fixture
def space(tmp_path):
    angles, counts = np.array(list(WORDS.values()), float).T
    vectors = np.column_stack([np.cos(np.radians(angles)), np.sin(np.radians(angles))])
    return write_space(
        tmp_path / "space",
        words=list(WORDS),
        vectors=vectors,
        facts={"tokens": 10**6},
        parts={"frequencies": counts},
    )


def filled(space, fill, words="dog"):
    return generate(f"text: {{y}}\nfill y: {fill}\nlist x: {words}", space=space).rows


@pytest.mark.parametrize(
    ("fill", "words"),
    [
        ("2 near x", ["wolf", "horse"]),
        ("near adjective x", ["hairy"]),
        ("near x among law, pen", ["pen"]),
        ("far x", ["law"]),
        ("matched x", ["pen"]),
    ],
)
def test_a_fill_keeps_to_the_words_class_and_to_dictionary_forms(space, fill, words):
    assert [row.text for row in filled(space, fill)] == words


def test_a_fill_records_its_figure(space):
    assert filled(space, "near x")[0].extra["y_cosine"] == "0.985"  # cos 10°
    assert filled(space, "matched x")[0].extra["y_zipf"] == "5.041"  # log10 of 110,000 in a billion


@pytest.mark.parametrize(
    ("fill", "words", "message"),
    [
        ("near x", "yak", "Line 2: “yak” is not covered"),
        ("9 near x", "dog", "only 5 such words"),
        ("matched x", "committee", "too few words come within a letter"),
        ("near x among yak", "dog", "the space lacks yak"),
        ("unattested adjective before x", "dog", "built from a corpus"),
        ("unattested x", "dog", "say what goes where"),
    ],
)
def test_a_fill_that_cannot_be_made_says_why(space, fill, words, message):
    with pytest.raises(UserError, match=message):
        filled(space, fill, words)


def test_a_phrase_seen_even_once_is_not_unattested(tmp_path):
    usual = "The hungry dog chased a rich lawyer. The honest lawyer signed a wild letter. "
    (tmp_path / "text.txt").write_text(usual * 30 + "The wild dogs signed a lawyer.")
    corpus = annotate_corpus(tmp_path / "corpus", [tmp_path / "text.txt"], Annotation())
    space = build_space(corpus, Recipe(dims=4, window=1), work=tmp_path / "work", target=tmp_path / "space")

    assert {row.text for row in filled(space, "2 unattested adjective before x")} == {"rich", "honest"}
    assert [
        row.text for row in filled(space, "unattested noun after x among lawyer, letter, dog", "chase")
    ] == ["letter"]
    with pytest.raises(UserError, match="only 2 such words"):
        filled(space, "3 unattested adjective before x")
