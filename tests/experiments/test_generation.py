"""Decomposition and translation, in spaces whose phrases are planted."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import orthogonal_procrustes

from composes_web.errors import UserError
from evaluation.experiments.running import run
from modeling.composition.examples import unit_rows
from modeling.phrases.candidates import Candidates
from modeling.phrases.translation import rotation
from modeling.spaces.store import write_space
from tests.experiments.test_phrases import section

DIMS = 60
ADJECTIVES, NOUNS, OTHERS = (
    [f"{kind}{n}" for n in range(size)] for kind, size in (("a", 8), ("n", 12), ("v", 80))
)
WORDS = [*ADJECTIVES, *NOUNS, *OTHERS, "of", "in"]
RNG = np.random.default_rng(0)
VECTORS = dict(zip(WORDS, unit_rows(RNG.normal(size=(len(WORDS), DIMS))), strict=True))
A, B, P, Q, TURN = np.linalg.qr(RNG.normal(size=(5, DIMS, DIMS)))[0]
VECTORS["blend"] = VECTORS["a3"] @ A + VECTORS["n5"] @ B
VECTORS["coastal"] = (VECTORS["in"] @ P + VECTORS["n7"] @ Q) @ A.T


@pytest.fixture(scope="module")
def english(tmp_path_factory):
    """An adjective-noun phrase is A a + B n, and a noun with a prepositional phrase B n + P p + Q m."""
    v, phrases = VECTORS, {}
    for adjective, noun in itertools.product([*ADJECTIVES, "coastal"], NOUNS):
        phrases["adjective-noun", adjective, noun] = v[adjective] @ A + v[noun] @ B
    for preposition, noun in itertools.product(("of", "in"), NOUNS):
        phrases["preposition-noun", preposition, noun] = marked = v[preposition] @ P + v[noun] @ Q
        for head in set(NOUNS) - {noun}:
            phrases["noun-preposition-noun", head, preposition, noun] = v[head] @ B + marked
    parts = {
        "phrases": sorted(phrases),
        "phrase_vectors": np.array([phrases[each] for each in sorted(phrases)]),
        "phrase_counts": np.ones(len(phrases)),
    }
    folder = tmp_path_factory.mktemp("en") / "space"
    return write_space(folder, words=list(v), vectors=np.array(list(v.values())), parts=parts)


def foreign(folder, language):
    """The same words with an x after them, turned, in more dimensions, and with no phrases."""
    vectors = np.pad(np.array([VECTORS[word] for word in WORDS]) @ TURN, ((0, 0), (0, 5)))
    return write_space(folder / language, words=[f"{w}x" for w in WORDS], vectors=vectors, language=language)


DICTIONARY = pd.DataFrame([(w, f"{w}x", w[0]) for w in WORDS], columns=["source", "target", "pos"])


def test_held_out_phrases_are_recovered_and_paraphrases_found(english):
    rows = [("blend", "a3 n5"), ("coastal n2", "n2 in the n7"), ("blend", "n2 of n3"), ("a1 a2 n3", None)]
    outcome = run(
        "decomposition", space=english, phrases=pd.DataFrame(rows, columns=["phrase", "paraphrase"])
    )
    each, held_out = section(outcome, "Each phrase"), section(outcome, "Held-out phrases")

    assert each["generated"][:2].tolist() == ["a3 n5", "n2 in n7"]
    assert each["not_covered"][2:].tolist() == [
        "the paraphrase: has 3 words, not 2",
        "has 3 words, not 1 or 2",
    ]
    assert section(outcome, "Your paraphrases")["all_words_right"][::2].tolist() == [1, 1]
    assert held_out["phrases"].tolist() == [10, 10, 26, 26]
    assert held_out["all_words_right"][::2].tolist() == [1, 1]
    assert held_out["all_words_right"][1::2].max() < 0.2


@given(st.integers(0, 1000))
def test_a_search_agrees_with_sorting(english, seed):
    rng = np.random.default_rng(seed)
    vector, (skipped, wanted) = rng.normal(size=DIMS), rng.permutation(NOUNS)[:2].tolist()
    ranking = sorted(set(NOUNS) - {skipped}, key=lambda word: -VECTORS[word] @ vector)

    found = Candidates(english, NOUNS).search(vector[None], [[skipped]], [wanted])
    assert (found.words, found.ranks.tolist()) == (ranking[:1], [ranking.index(wanted) + 1])


def test_the_map_is_scipys_procrustes_solution():
    x, y = np.random.default_rng(0).normal(size=(2, 30, 6))

    assert rotation(x, y).matrix == pytest.approx(orthogonal_procrustes(x, y)[0])


def test_phrases_are_translated_into_a_language_that_puts_the_noun_first(english, tmp_path):
    rows = [("a0 n1", "n1x a0x"), ("a1 n2", "n3x a1x"), ("a1 n2", "a1x n2x"), ("a2 n3", "n4x a2x")]
    phrases = pd.DataFrame([*rows, ("a3 n9", None), ("a0 n0", "wug a0x")], columns=["phrase", "translation"])
    spaces = {"source": english, "target": foreign(tmp_path, "it")}
    outcome = run("translation", **spaces, dictionary=DICTIONARY, phrases=phrases)
    each, curve = section(outcome, "Each phrase"), section(outcome, "Accuracy against coverage")

    assert each["translation"][:4].tolist() == ["n1x a0x", "n2x a1x", "n3x a2x", "n9x a3x"]
    assert each["not_covered"][4] == "the translation: not in the space: wug"
    assert outcome.figures == pytest.approx(
        {
            "accuracy": 2 / 3,
            "word_by_word": 2 / 3,
            "chance": 4 / 3 / (8 * 12),
            "coverage": 4 / 5,
            "pairs_in_the_map": len(WORDS) - 7,  # Less a0 to a2, and n1 to n4.
        }
    )
    assert curve.iloc[0].tolist() == ["Composed", 0, 3, 1, 2 / 3, 1]
    sure = run("translation", **spaces, dictionary=DICTIONARY, phrases=phrases[["phrase"]], threshold=1.0)
    assert sure.conclusion == "0 of 5 phrases are translated."


def test_two_spaces_without_phrases_need_only_word_classes(tmp_path):
    spaces = {"source": foreign(tmp_path, "it"), "target": foreign(tmp_path, "de")}
    dictionary = DICTIONARY.assign(source=DICTIONARY["target"])
    phrases = pd.DataFrame({"phrase": ["n1x a0x", "a0x n1x"]})

    outcome = run("translation", **spaces, dictionary=dictionary, phrases=phrases)
    assert section(outcome, "Each phrase")["translation"].tolist() == ["a0x n1x"] * 2
    with pytest.raises(UserError, match="Give the dictionary a column “class”"):
        run("translation", **spaces, dictionary=dictionary.drop(columns="pos"), phrases=phrases)
    with pytest.raises(UserError, match="Only 0 of the dictionary's pairs"):
        run("translation", **spaces, dictionary=DICTIONARY, phrases=phrases)
    with pytest.raises(UserError, match="the same space"):
        run("translation", **dict.fromkeys(spaces, spaces["source"]), dictionary=dictionary, phrases=phrases)
