"""routes.txt as lines that can be sent. The benchmarks time the same lines."""

import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qsl

from django.conf import settings
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart
from django.urls import resolve

MEMBERS = ["viewer", "editor", "owner"]
EVERYONE = ["anonymous", "participant", "outsider", *MEMBERS]
ADMITTED = {
    "anyone": EVERYONE,
    "link": EVERYONE,
    "participant": ["participant"],
    "user": ["outsider", *MEMBERS],
    **{role: MEMBERS[rank:] for rank, role in enumerate(MEMBERS)},
    "nobody": [],
}
PLACEHOLDER = re.compile(r"\{(\w+)\}")


class Line(NamedTuple):
    method: str
    path: str
    who: str
    body: str = ""

    def match(self):
        urls = settings.COMPOSES_API if self.path.startswith("/api/") else None
        return resolve(PLACEHOLDER.sub("1", self.path).partition("?")[0], urls)

    def admits(self, visitor):
        at_home = (
            visitor == "outsider" and self.who in MEMBERS and not PLACEHOLDER.search(self.path + self.body)
        )
        return at_home or visitor in ADMITTED[self.who]


def admin_list(line):
    """The list, its rows, and the pages for changing them, which are all shut."""
    rows = line.path.rsplit("/", 2)[0] + "/"
    listing = Line("GET", rows, line.who)
    return [
        listing,
        Line("GET", line.path, "user"),  # It only adds "change/".
        Line("GET", line.path + "change/", line.who),
        Line("GET", line.path + "history/", line.who),
        Line("POST", line.path + "delete/", "nobody", "post=yes"),
        Line("GET", rows + "add/", "user" if listing.match().func.model_admin.add_route else "nobody"),
    ]


def table():
    text = Path(__file__).with_name("routes.txt").read_text()
    lines = [Line(*row.split(maxsplit=3)) for row in text.splitlines() if row and not row.startswith("#")]
    return [each for line in lines for each in (admin_list(line) if line.method == "LIST" else [line])]


def request(client, line, world):
    path, body = (PLACEHOLDER.sub(lambda name: str(world[name[1]]), part) for part in (line.path, line.body))
    kind = "application/json"
    if line.method == "POST" and not body.startswith("{"):
        body, kind = encode_multipart(BOUNDARY, dict(parse_qsl(body))), MULTIPART_CONTENT
    return client.generic(line.method, path, body, kind)
