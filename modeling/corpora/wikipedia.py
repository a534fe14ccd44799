"""The prose of a MediaWiki XML dump."""

import re
from collections.abc import Iterator
from xml.etree import ElementTree

from gensim.corpora.wikicorpus import filter_wiki

from composes_web.errors import UserError

EMPHASIS = re.compile(r"'{2,}")
SPACE = re.compile(r"\s")
# Headings, lists, indents and what is left of tables.
NOT_PROSE = ("=", "*", "#", ":", ";", "|", "!", "{", "}", "__")


def articles(xml: str) -> Iterator[str]:
    """Each article's paragraphs, one a line. Redirects, talk pages and the like are left out."""
    for rest in xml.split("<page>")[1:]:
        inside, closed, _ = rest.partition("</page>")
        if not closed:  # A dump that was cut short ends like this.
            continue
        try:
            page = ElementTree.fromstring(f"<page>{inside}</page>")
        except ElementTree.ParseError as error:
            raise UserError(f"A page of the Wikipedia dump is not valid XML: {inside[:80]}") from error
        revisions = page.findall("revision/text")
        if revisions and page.findtext("ns", "0") == "0" and page.find("redirect") is None:
            lines = map(str.strip, EMPHASIS.sub("", filter_wiki(revisions[-1].text or "")).splitlines())
            yield "\n".join(line for line in lines if SPACE.search(line) and not line.startswith(NOT_PROSE))
