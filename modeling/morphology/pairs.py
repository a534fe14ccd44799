"""Stems and derivatives in a space's own vocabulary."""

from typing import NamedTuple

from modeling import text
from modeling.corpora.tagger import lexicon
from modeling.morphology.spelling import SHORT_STEMS, analyse
from modeling.spaces.store import VectorSpace

MOST_WORDS = 100_000


class Pair(NamedTuple):
    stem: str
    affix: str
    derivative: str


def label(space: VectorSpace, word: str) -> str:
    """The word's own row, as written or lower-cased; empty if it has none. Its lemma's will not do."""
    found = space.resolve([word]).get(word, "")
    return found if found in (word, word.lower()) else ""


def commonness(space: VectorSpace, stem: str, *, strict: bool = True) -> float | None:
    """None unless the stem is a content word with a vector.

    With `strict` the tagger's lexicon must have it, which keeps out names and scraps, but new words too.
    """
    if text.is_function_word(stem) and stem not in SHORT_STEMS:
        return None
    known = stem in lexicon() and label(space, stem) if strict else stem in space.index
    return space.probabilities.get(stem, 0.0) if known else None


def found_in(space: VectorSpace) -> list[Pair]:
    """Spelling alone decides, so a few pairs are false, as "corn" and "corner" are."""

    def stored(stem: str) -> float | None:
        return commonness(space, stem) if stem in space.index else None

    words = [word for word in space.words[:MOST_WORDS] if stored(word) is not None]
    readings = ((word, analyse(word, stored, most=1)) for word in words)
    return [Pair(each.stem, each.affixes[0], word) for word, each in readings if each]
