"""Every route against everyone, as routes.txt lists them."""

import io
import re
import zipfile
from collections import defaultdict

from django.conf import settings
from django.contrib.contenttypes.models import ContentType
from django.db import connection
from django.test import Client
from django.urls import URLResolver, get_resolver

from judgments.models import Study
from tests.access.table import EVERYONE, MEMBERS, request, table
from tests.support.world import RECRUITER_ID, SECRET, undone

WRITE = re.compile(r'(?:INSERT INTO|UPDATE|DELETE FROM) "(\w+)')
# What reading may write: the current project, a token's last use, the record of an export, and caches.
SIDE_EFFECTS = {"django_session", "tokens_token"}
OF_READING = {"projects_auditentry", "evaluation_humanresult"}


def routes(patterns, prefix=""):
    for pattern in patterns:
        route = URLResolver._join_route(prefix, str(pattern.pattern))
        if isinstance(pattern, URLResolver):
            yield from routes(pattern.url_patterns, route)
        else:
            yield route, set(getattr(pattern.callback, "actions", ())) - {"head"}


def unlisted(lines):
    listed = defaultdict(set)
    for line in lines:
        listed[line.match().route].add(line.method.lower())
    return [
        route
        for route, methods in routes(get_resolver(settings.COMPOSES_API).url_patterns)
        if route not in listed or methods - listed[route]
    ]


def test_the_table_lists_every_route():
    assert unlisted(table()) == [], "Add a line for each to tests/access/routes.txt"


def test_a_missing_route_or_method_is_noticed():
    gone = {("GET", "/admin/members/"), ("DELETE", "/api/v1/stimuli/{stimulus}/")}

    missing = unlisted(line for line in table() if line[:2] not in gone)

    assert {"admin/members/", "api/v1/stimuli/(?P<pk>[0-9]{1,15})/$"} <= set(missing)


def readable(response):
    content = b"".join(response.streaming_content) if response.streaming else response.content
    if zipfile.is_zipfile(io.BytesIO(content)):
        archive = zipfile.ZipFile(io.BytesIO(content))
        content = b"".join(map(archive.read, archive.namelist()))
    return content.decode(errors="replace") + str(response.headers)


def send(client, line, world):
    """The reply, its text, and the tables that were written to."""
    written = set()

    def note(execute, sql, *rest):
        written.update(WRITE.findall(sql))
        return execute(sql, *rest)

    with undone(), connection.execute_wrapper(note):
        response = request(client, line, world)
        return response, readable(response), written - SIDE_EFFECTS


def is_outsiders(row):
    return row.get("name") == "Elsewhere" or row.get("username") == "outsider"


def faults(line, visitor, response, text, written):
    status = response.status_code
    refused = status in (401, 403, 404, 405) or response.get("Location", "").startswith(
        ("/admin/login/", "/admin/?")
    )
    refused |= line.path == "/admin/logout/" and status == 302
    listed = response.json()["results"] if ',"results":[' in text[:300] else []
    checks = {
        "a server error": status >= 500,
        "refused": refused and line.admits(visitor),
        "let through": not refused and not line.admits(visitor),
        "told that the row exists": visitor == "outsider" and status == 403 and line.who in MEMBERS,
        f"refused, yet wrote to {written}": refused and written,
        f"wrote to {written} by GET": line.method == "GET" and written - OF_READING,
        "shown the project's data": visitor not in MEMBERS
        and line.who != "link"
        and SECRET.lower() in text.lower(),
        "shown rows": visitor == "outsider" and not all(map(is_outsiders, listed)),
        "shown a recruiter's id": visitor != "owner" and RECRUITER_ID in text,
    }
    return [
        f"{line.method} {line.path}: {visitor} {fault} ({status})" for fault, found in checks.items() if found
    ]


def test_each_route_admits_whom_the_table_says_and_leaks_nothing(world, sign_in, api):
    world["study_type"] = ContentType.objects.get_for_model(Study).pk
    strangers = {
        "anonymous": Client(),
        "participant": Client(headers={"Authorization": f"Bearer {world['participant_token']}"}),
    }
    browsers = strangers | {name: sign_in(name) for name in EVERYONE[2:]}
    scripts = strangers | {name: api(name) for name in EVERYONE[2:]}
    session = browsers["outsider"].session  # As if they had once been a member.
    session["project"] = world["project"]
    session.save()
    lines, found = table(), []

    for line in lines:
        for visitor, client in (scripts if line.path.startswith("/api/") else browsers).items():
            client.raise_request_exception = False
            found += faults(line, visitor, *send(client, line, world))

    # A page that is listed for reading alone must not take a viewer's changes either.
    posted = {line.match().route for line in lines if line.method == "POST"}
    for line in lines:
        if line.path.startswith("/admin/") and line.who in MEMBERS and line.match().route not in posted:
            response, _, written = send(browsers["viewer"], line._replace(method="POST"), world)
            if written - OF_READING or response.status_code >= 500:
                found.append(f"POST {line.path}: viewer wrote to {written} ({response.status_code})")

    assert not found, "\n".join(found)
