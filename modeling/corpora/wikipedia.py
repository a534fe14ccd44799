"""The prose of a MediaWiki XML dump."""

import re
from collections.abc import Iterator
from xml.etree import ElementTree

from gensim.corpora.wikicorpus import filter_wiki

from composes_web.errors import UserError

PAGE = re.compile(r"<page>.*?</page>", re.DOTALL)
EMPHASIS = re.compile(r"'{2,}")
# Headings, lists, indents and what is left of tables.
NOT_PROSE = ("=", "*", "#", ":", ";", "|", "!", "{", "}", "__")


def articles(xml: str) -> Iterator[str]:
    """Each article's paragraphs, one a line. Redirects, talk pages and the like are left out."""
    for match in PAGE.finditer(xml):
        try:
            page = ElementTree.fromstring(match[0])
        except ElementTree.ParseError as error:
            raise UserError(f"A page of the Wikipedia dump is not valid XML: {match[0][:80]}") from error
        revisions = page.findall("revision/text")
        if revisions and page.findtext("ns", "0") == "0" and page.find("redirect") is None:
            lines = map(str.strip, EMPHASIS.sub("", filter_wiki(revisions[-1].text or "")).splitlines())
            yield "\n".join(line for line in lines if " " in line and not line.startswith(NOT_PROSE))
