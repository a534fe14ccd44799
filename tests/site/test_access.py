"""Rules that hold for every researcher route, whichever app adds it."""

import re

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import URLResolver, get_resolver

from judgments.models import Fielding

OPEN_TO_ALL = {"login", "join"}


def routes(patterns=None, prefix="/"):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        path = prefix + str(pattern.pattern)
        if isinstance(pattern, URLResolver):
            yield from routes(pattern.url_patterns, path)
        elif path.startswith("/admin/") and "(?P" not in path:
            yield pattern.name, path


def filled(path, pk):
    return re.sub(r"<(int:)?[^>]+>", lambda part: str(pk) if part[1] else "scale", path)


def test_every_page_asks_a_stranger_to_sign_in(db):
    paths = [filled(path, 1) for name, path in routes() if name not in OPEN_TO_ALL]

    assert len(paths) > 50
    for path in paths:
        response = Client().get(path)
        assert (response.status_code, response.url[:7]) == (302, "/admin/"), path


@pytest.fixture
def study_paths(make_study):
    study = make_study(launch=True)
    Fielding.of(study)
    return [filled(path, study.pk) for _, path in routes() if path.startswith("/admin/studies/<int:")]


def test_an_outsider_finds_no_page_of_a_study(study_paths, sign_in):
    outsider = sign_in("outsider")

    assert len(study_paths) > 10
    for path in study_paths:
        replies = outsider.get(path), outsider.post(path, {}, "application/json")
        assert {reply.status_code for reply in replies} - {405} == {404}, path


def test_a_viewer_writes_nothing_to_a_study(study_paths, sign_in):
    viewer = sign_in("viewer")
    with CaptureQueriesContext(connection) as queries:
        for path in study_paths:
            assert viewer.post(path, {"action": "closed"}).status_code < 500

    written = {
        found[2] for q in queries if (found := re.match(r'(INSERT INTO|UPDATE|DELETE FROM) "(\w+)', q["sql"]))
    }
    assert written <= {"django_session", "projects_auditentry"}
