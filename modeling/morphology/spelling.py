"""English derivation by its spelling. A suffix is written `-able`, and a prefix `un-`."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

_SUFFIXES = """able al ance ant ary ate ation dom ee en ence ent er ery esque ess ful hood ian ic ify ion
    ish ism ist ity ive ize less like ly ment ness ous ship ure y"""
_PREFIXES = "anti co counter de dis fore in inter mis multi non out over post pre re semi sub super un under"
SUFFIXES, PREFIXES = _SUFFIXES.split(), _PREFIXES.split()
# Other spellings of the same affix.
_VARIANTS = {"able": ["ible"], "al": ["ial", "ical"], "er": ["or"], "ize": ["ise"], "ous": ["ious"]}
_ENDINGS = {spelt: suffix for suffix in SUFFIXES for spelt in [suffix, *_VARIANTS.get(suffix, [])]}
_BEGINNINGS = {prefix: prefix for prefix in PREFIXES} | dict.fromkeys(
    ["imp", "imm", "imb", "ill", "irr"], "in"
)
# Where more than the join changes: a derivative's ending, its stem's, and the suffix.
_CHANGES = [
    *[("bility", "ble", "ity"), ("bly", "ble", "ly"), ("ically", "ic", "ly"), ("osity", "ous", "ity")],
    *[("ication", "y", "ation"), ("ssion", "t", "ion"), ("sion", "de", "ion"), ("sive", "de", "ive")],
    *[("able", "ate", "able"), ("ance", "ant", "ance"), ("ence", "ent", "ence")],
]
_DOUBLES = re.compile(r"(qu|[^aeiou])*[aeiou][^aeiouwxy]")
_VOWELS = tuple("aeiouy")
NEGATIONS = ("un-", "in-", "non-")  # They apply last: "unsketchable" is not from "unsketch".
SHORTEST_STEM = 3
SHORT_STEMS = ("do", "go")
MOST_AFFIXES = 3


class Derivation(NamedTuple):
    """A stem, and its affixes from the innermost out."""

    stem: str
    affixes: tuple[str, ...]

    def __str__(self) -> str:
        return " + ".join([self.stem, *self.affixes])


def _stems(base: str, ending: str) -> Iterator[str]:
    """The words that are spelt `base` before this ending."""
    vowel = ending.startswith(_VOWELS)
    if not (vowel and _DOUBLES.fullmatch(base)):  # "hoper" is not from "hop".
        yield base
    if vowel:
        yield base + "e"
        if base[-1:] == base[-2:-1]:
            yield base[:-1]
    if base.endswith("i"):
        yield base[:-1] + "y"
    elif ending.startswith("i"):
        yield base + "y"


def splits(word: str) -> Iterator[tuple[str, str]]:
    """Every (stem, affix) that the word could be spelt from, whether or not the stem is a word."""
    found = [
        (stem, f"-{suffix}")
        for ending, suffix in _ENDINGS.items()
        if word.endswith(ending)
        for stem in _stems(word.removesuffix(ending).removesuffix("-"), ending)
    ]
    found += [(word.removesuffix(a) + b, f"-{suffix}") for a, b, suffix in _CHANGES if word.endswith(a)]
    found += [
        (word[len(prefix) :].removeprefix("-"), f"{prefix}-")
        for beginning, prefix in _BEGINNINGS.items()
        if word.startswith(beginning)
    ]
    return (each for each in found if len(each[0]) >= SHORTEST_STEM or each[0] in SHORT_STEMS)


def affix_label(written: str) -> str:
    """`ABLE` is `-able`. An affix that the rules do not know keeps its name."""
    name = written.lower()
    return f"-{name}" if name in SUFFIXES else f"{name}-" if name in PREFIXES else name


def uninflected(word: str) -> list[str]:
    """The word, then what it may be an inflection of. No dictionary has the singular of "windowists"."""
    ending = next((each for each in ("'s", "es", "s", "ed", "ing") if word.endswith(each)), "")
    return [word, *_stems(word.removesuffix(ending), ending)] if ending else [word]


def affix_between(stem: str, derivative: str) -> str:
    """Empty if no rule spells the one from the other."""
    return next((affix for found, affix in splits(derivative) if found == stem), "")


def analyse(
    word: str,
    commonness: Callable[[str], float | None],
    usable: Callable[[str], bool] = bool,
    most: int = MOST_AFFIXES,
) -> Derivation | None:
    """The reading with the fewest `usable` affixes, then the longest stem, then the commonest.

    `commonness` is None for what is not a word. A final e or y adds no length: "singer" is not from "singe".
    """

    def preference(each: Derivation) -> tuple[bool, int, float | None, bool]:
        productive = "-ess" not in each.affixes  # "crumbless" is not from "crumble".
        length = len(re.sub("[ey]$", "", each.stem))
        return productive, length, commonness(each.stem), each.affixes[-1] in NEGATIONS

    readings = [Derivation(word, ())]
    for _ in range(most):
        readings = [
            Derivation(stem, (affix, *each.affixes))
            for each in readings
            for stem, affix in splits(each.stem)
            if usable(affix)
        ]
        if known := [each for each in readings if commonness(each.stem) is not None]:
            return max(known, key=preference)
    return None
