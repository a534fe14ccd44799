"""A text's words, and the brackets and word classes that a researcher gave for them."""

from dataclasses import dataclass, field

import regex

from composes_web.errors import UserError
from modeling import text
from modeling.grammar.lexicon import CLASSES

_CLITIC = regex.compile(r"(.+?)(n't|'(?:s|re|ve|ll|d|m))", regex.IGNORECASE)
MARK = regex.compile(rf"([()\[\]]|/[{''.join(CLASSES)}](?![\w'-]))")


@dataclass
class Bracketing:
    """`spans` are (start, end) in `words`. `commas` holds each word that follows a comma."""

    words: list[str]
    commas: set[int] = field(default_factory=set)
    spans: list[tuple[int, int]] = field(default_factory=list)
    classes: dict[int, str] = field(default_factory=dict)

    def allows(self, start: int, end: int) -> bool:
        return not any(a < start < b < end or start < a < end < b for a, b in self.spans)


def split(sentence: str) -> list[str]:
    """Words, with "isn't" and "dog's" as two each."""
    words: list[str] = []
    for word in text.words(sentence):
        clitic = "'" in word and _CLITIC.fullmatch(word)
        words += clitic.groups() if clitic else [word]
    return words


def read(sentence: str, written: str = "") -> Bracketing:
    found = Bracketing([])
    for piece in regex.split(r",(?!\d)", sentence):
        found.commas.add(len(found.words))
        found.words += split(piece)
    if not written.strip():
        return found
    words: list[str] = []
    opened: list[int] = []
    for piece in MARK.split(written):
        if not MARK.fullmatch(piece):
            words += split(piece)
        elif piece in "([":
            opened.append(len(words))
        elif piece.startswith("/"):
            found.classes[len(words) - 1] = piece[1]
        elif opened:
            found.spans.append((opened.pop(), len(words)))
        else:
            raise UserError("the bracketing closes a bracket that it never opened")
    if opened:
        raise UserError("the bracketing leaves a bracket open")
    if [word.lower().lstrip("'") for word in words] != [word.lower().lstrip("'") for word in found.words]:
        raise UserError("the bracketing's words are not the text's")
    return found
