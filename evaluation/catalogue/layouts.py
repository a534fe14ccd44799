"""Published files that are not tables, or not ones that the table reader could tell."""

import re
from collections.abc import Callable, Iterable, Sequence
from xml.etree import ElementTree

from composes_web.tables import Table, build_table, decode


def _table(*rows: Sequence[str]) -> Table:
    return build_table(enumerate(map(list, rows), 1))


def unquoted(data: bytes) -> Table:
    """Pairs of sentences with a tab between, in which a quotation mark is only ever punctuation."""
    return _table(("first", "second"), *(line.split("\t") for line in decode(data).split("\n")))


def fracas(data: bytes) -> Table:
    """A problem's premises become one text."""

    def text(parts: Iterable[ElementTree.Element]) -> str:
        return " ".join(word for part in parts for word in "".join(part.itertext()).split())

    rows = (
        (each.attrib["id"], text(each.iter("p")), text(each.iter("h")), each.attrib["fracas_answer"])
        for each in ElementTree.fromstring(data).iter("problem")
    )
    return _table(("id", "premises", "hypothesis", "label"), *rows)


def relpron(data: bytes) -> Table:
    """Every term with every property, which is how the task ranks them."""
    lines = re.findall(r"(SBJ|OBJ) (\S+): (.*\S)", re.sub(r"_[NV]\b", "", decode(data)))
    terms = dict.fromkeys(term for _, term, _ in lines)
    rows = ((term, clause, gap, str(int(own == term))) for term in terms for gap, own, clause in lines)
    return _table(("term", "property", "gap", "fits"), *rows)


LAYOUTS: dict[str, Callable[[bytes], Table]] = {"unquoted": unquoted, "fracas": fracas, "relpron": relpron}
