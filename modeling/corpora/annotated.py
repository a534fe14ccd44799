"""Readers for text that arrives with its annotation: CoNLL-U and WaCky's vertical files."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from composes_web.errors import UserError
from modeling import text
from modeling.corpora import tags
from modeling.corpora.shards import Token

NO_LEMMA = frozenset({"_", "", "<unknown>", "@card@", "@ord@"})
SNIFFED_LINES = 2000

Sentences = Iterator[list[Token] | None]
Row = tuple[str, str, tags.Tag, str, str, str]  # Form, lemma, tag, number, head's number, relation.


def read_conllu(lines: Iterable[str], language: str) -> Sentences:
    rows: list[Row] = []
    for line in chain(lines, [""]):
        if line.startswith("#") or not line.strip():
            if rows:
                yield _sentence(rows, language)
                rows = []
            if line.startswith("# newdoc"):
                yield None
            continue
        fields = line.split("\t")
        if len(fields) < 10:
            raise UserError(f"A CoNLL-U line needs ten tab-separated fields, unlike: {line[:80].strip()}")
        number, form, lemma, pos, fine, features, head, relation = fields[:8]
        if (number := number.strip("\ufeff ")).isdigit():
            rows.append((form, lemma, tags.from_universal(pos, fine, features), number, head, relation))
        elif not re.fullmatch(r"\d+[-.]\d+", number):  # A range of words (3-4), or an empty node (8.1).
            raise UserError(f"A CoNLL-U line begins with its word's number, unlike: {line[:80].strip()!r}")


def read_vertical(lines: Iterable[str], language: str) -> Sentences:
    """ukWaC has word, tag, lemma; WaCkypedia and PukWaC have word, lemma, tag, number, head, relation."""
    lines = iter(lines)
    start = list(islice(lines, SNIFFED_LINES))
    sample = [fields for line in start if len(fields := line.split("\t")) > 2]
    tag_at = max((1, 2), key=lambda at: sum(fields[at][:2].isupper() for fields in sample))
    rows: list[Row] = []
    for line in chain(start, lines, ["</s>"]):
        fields = line.rstrip().split("\t")
        if len(fields) > 1:
            fields += [""] * (6 - len(fields))
            tag = tags.from_fine(fields[tag_at], language)
            rows.append((fields[0], fields[3 - tag_at], tag, fields[3], fields[4], fields[5]))
        elif line.startswith(("<s>", "<s ", "</s>", "<text", "<doc")):
            yield _sentence(rows, language)
            rows = []
            if line.startswith(("<text", "<doc")):
                yield None


def _sentence(rows: list[Row], language: str) -> list[Token]:
    places = {row[3]: place for place, row in enumerate(rows) if row[3]}
    return [
        Token(
            text.normalise(form),
            text.lemma(form, language) if lemma in NO_LEMMA else text.normalise(lemma),
            tag,
            places.get(head, place) - place,
            relation,
        )
        for place, (form, lemma, tag, _, head, relation) in enumerate(rows)
    ]
