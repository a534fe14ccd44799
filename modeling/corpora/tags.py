"""One description of a token's grammar, whichever tag set it came in."""

import re
from functools import cache
from typing import NamedTuple


class Tag(NamedTuple):
    """`pos` is a Universal Dependencies class, `fine` the source's own tag; the rest use UD's values."""

    pos: str
    fine: str = ""
    number: str = ""
    tense: str = ""


# Penn's tags, and TreeTagger's for English, German, French and Italian. The first match wins.
_CLASSES = {
    "PROPN": r"NNPS?|NPS?|NPR|NE|NAM",
    "NOUN": r"NNS?|NOUN|NOM",
    "AUX": r"MD|AUX.*|V[AM](FIN|INF|IMP|PP)",
    "VERB": r"V.*",
    "ADJ": r"JJ.?|ADJ.?",
    "ADV": r"W?RB.?|ADV.*",
    "SCONJ": r"IN/that|KOU.",
    "ADP": r"IN|TO|PRE|ARTPRE|APP.*|PRP:det",
    "DET": r"[PW]?DT|ART|DET.*",
    "PRON": r"PRP.?|PP.*|WP.?|EX|PRO.*",
    "NUM": r"CD|NUM|CARD",
    "CCONJ": r"CC|CON|KON",
    "PART": r"POS|RP",
    "PUNCT": r"SENT|PUN.*|HYPH|-[LR]RB-|\W+",
}
_NUMBERS = {"Sing": r"NNP?|NP", "Plur": r"NNP?S|NPS"}
_TENSES = {"Past": r"V[BHV][DN]", "Pres": r"V[BHV][PZG]"}


@cache
def from_fine(fine: str, language: str = "en") -> Tag:
    def first(patterns: dict[str, str]) -> str:
        return next((name for name, pattern in patterns.items() if re.fullmatch(pattern, fine)), "")

    pos = first(_CLASSES) or "X"
    return Tag(pos, fine, first(_NUMBERS), first(_TENSES)) if language == "en" else Tag(pos, fine)


@cache
def from_universal(pos: str, fine: str, features: str) -> Tag:
    """From CoNLL-U's UPOS, XPOS and FEATS columns, where `_` is a gap."""
    if pos in ("_", ""):
        return from_fine(fine) if fine not in ("_", "") else Tag("X")
    values = dict(feature.partition("=")[::2] for feature in features.split("|"))
    number = values.get("Number", "") if pos in ("NOUN", "PROPN") else ""
    return Tag(pos, "" if fine == "_" else fine, number, values.get("Tense", ""))
