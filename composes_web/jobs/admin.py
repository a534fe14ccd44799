from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from composes_web.jobs.models import Job
from composes_web.projects.admin_base import ProjectAdmin


@admin.register(Job)
class JobAdmin(ProjectAdmin):
    list_display = ["title", "state", "done", "created_at", "finished_at"]
    list_filter = ["state"]
    search_fields = ["title"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Job]:
        return super().get_queryset(request).filter(parent=None).defer("params", "result")

    def done(self, job: Job) -> str:
        return f"{job.percent}%"
