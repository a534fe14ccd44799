from django.contrib import admin
from django.db.models import Count, OuterRef, QuerySet, Subquery
from django.http import HttpRequest

from composes_web.projects.admin_base import ProjectAdmin
from judgments.models import Participant, Study


@admin.register(Study)
class StudyAdmin(ProjectAdmin):
    add_route = "study-new"
    list_display = ["title", "task", "state", "origin", "participants_included", "created_at"]
    list_filter = ["state", "task", "origin"]
    search_fields = ["title", "slug"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Study]:
        included = Participant.objects.included().filter(study=OuterRef("pk")).values("study")
        return (
            super()
            .get_queryset(request)
            .annotate(included=Subquery(included.annotate(n=Count("pk")).values("n")))
        )

    @admin.display(description="participants", ordering="included")
    def participants_included(self, study: Study) -> str:
        included = vars(study)["included"] or 0
        return f"{included:,} of {study.places:,}" if study.launched_at else f"{included or '–'}"
