from django.contrib import admin

from composes_web.projects.admin_base import ProjectAdmin
from judgments.models import Panel


@admin.register(Panel)
class PanelAdmin(ProjectAdmin):
    add_route = "panel-new"
    list_display = ["title", "task", "stage", "created_at"]
    search_fields = ["title"]

    def stage(self, panel: Panel) -> str:
        if panel.version:
            return f"Gold set {panel.version}"
        return "Settling" if panel.opened_at else "Labelling blind"
