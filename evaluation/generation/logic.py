"""Entailment labels by rule (Barwise and Cooper 1981). An ambiguous case gets an empty label.

The nouns are taken to be non-empty, as the instructions tell participants. Implicatures are not counted.
"""

import re

from composes_web.errors import UserError

AMBIGUOUS = "ambiguous"
POSITIONS = ("noun", "predicate")
CHANGES = {"general": "up", "specific": "down"}
# In the noun, then the predicate. "Many" and "few" are monotone in the noun only when they count.
MONOTONICITY = {
    **dict.fromkeys(["every", "each", "all"], ("down", "up")),
    **dict.fromkeys(["some", "a", "an", "several", "at least n", "more than n"], ("up", "up")),
    **dict.fromkeys(["no", "at most n", "fewer than n"], ("down", "down")),
    **dict.fromkeys(["not all", "not every"], ("up", "down")),
    **dict.fromkeys(["most", "the", "both"], ("none", "up")),
    "many": (AMBIGUOUS, "up"),
    "few": (AMBIGUOUS, "down"),
    "exactly n": ("none", "none"),
}
_SAME = {"every": "all", "each": "all", "not every": "not all"}
_WEAKER = {
    "all": {"most", "some"},
    "most": {"some"},
    "many": {"some"},
    "some": set(),
    "no": {"not all"},
    "not all": set(),
}
_NEGATION = {"some": "no", "no": "some", "all": "not all", "not all": "all"}
# Whether all or most are many depends on how "many" is read.
_UNDECIDED = ({"all", "many"}, {"most", "many"})


def _among(word: str, known: list[str], what: str) -> str:
    if word not in known:
        raise UserError(f"“logic:” cannot take “{word[:40]}” as {what}. It knows: {', '.join(known)}.")
    return word


def monotonicity(determiner: str, position: str) -> str:
    name = re.sub(r"^(at least|at most|more than|fewer than|exactly) [\w-]+$", r"\1 n", determiner)
    cells = MONOTONICITY[_among(name, list(MONOTONICITY), "a determiner")]
    return cells[POSITIONS.index(_among(position, list(POSITIONS), "a position"))]


def word_swapped(determiner: str, position: str, change: str) -> str:
    """The label when the second text has a more general, or more specific, word in this position."""
    licensed, needed = monotonicity(determiner, position), CHANGES[_among(change, list(CHANGES), "a change")]
    return "" if licensed == AMBIGUOUS else "entailment" if licensed == needed else "neutral"


def determiner_swapped(first: str, second: str) -> str:
    """The label when the two texts differ in their determiner alone."""
    known = [*_WEAKER, *_SAME]
    first, second = (_SAME.get(word) or _among(word, known, "a determiner") for word in (first, second))
    follows, would_follow = ({word, *_WEAKER[word]} for word in (first, second))
    if second in follows:
        return "entailment"
    if any(_NEGATION.get(word) in would_follow for word in follows):
        return "contradiction"
    return "" if {first, second} in _UNDECIDED else "neutral"


def label(words: list[str]) -> tuple[str, dict[str, str]]:
    """The label for what follows "logic:", and the columns that explain it."""
    words = [word.lower() for word in words]
    if len(words) == 2:
        return determiner_swapped(*words), {}
    if len(words) == 3:
        return word_swapped(*words), {"monotonicity": monotonicity(*words[:2])}
    raise UserError("After “logic:”, give two determiners, or a determiner, a position and a change.")
