from django.contrib import admin

from composes_web.projects.admin_base import ProjectAdmin
from composes_web.projects.models import AuditEntry


@admin.register(AuditEntry)
class AuditEntryAdmin(ProjectAdmin):
    title = "Audit trail"
    list_display = ["at", "actor", "action", "subject", "detail"]
    list_display_links = None
    list_filter = ["action"]
    search_fields = ["actor", "subject", "detail"]
