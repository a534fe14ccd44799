from typing import Any

from django.contrib import admin
from django.contrib.humanize.templatetags.humanize import intcomma

from composes_web.projects.admin_base import ProjectAdmin
from modeling.models import Corpus, Space, Stored


def _fact(name: str, title: str) -> Any:
    @admin.display(description=title)
    def column(row: Stored) -> str:
        return intcomma(row.facts.get(name) or "–")

    return column


@admin.register(Corpus)
class CorpusAdmin(ProjectAdmin):
    add_route = "corpus-add"
    list_display = [
        "name",
        "state",
        "language",
        _fact("tokens", "words"),
        _fact("documents", "documents"),
        "created_at",
    ]
    list_select_related = ["job"]
    search_fields = ["name"]


@admin.register(Space)
class SpaceAdmin(ProjectAdmin):
    add_route = "space-build"
    list_display = [
        "name",
        "state",
        "origin",
        _fact("words", "rows"),
        _fact("dims", "dimensions"),
        "created_at",
    ]
    list_select_related = ["job"]
    search_fields = ["name"]
