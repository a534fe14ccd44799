from typing import Any

from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.text import capfirst
from unfold.admin import ModelAdmin

from composes_web.projects import access
from composes_web.projects.models import Role


class ProjectAdmin(ModelAdmin):
    """A list of the current project's rows. It changes nothing unless a subclass says so.

    A row opens at its `get_absolute_url`, if it has one. `add_route` names the page that makes one.
    """

    title = ""
    add_route = ""
    actions: Any = None
    list_per_page = 50
    list_filter_sheet = True

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return (
            super().get_queryset(request).filter(**{self.model.project_path: access.current_project(request)})
        )

    def get_object(self, request: HttpRequest, object_id: str, from_field: str | None = None) -> Any:
        if not object_id.isdecimal():
            raise Http404
        return access.get_scoped(request, super().get_queryset(request), pk=object_id)

    def has_module_permission(self, request: HttpRequest) -> bool:
        return False  # The sidebar is the only index.

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return access.has_role(request, Role.VIEWER)

    def has_edit_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        """For `@admin.action(permissions=["edit"])`."""
        return access.has_role(request, Role.EDITOR)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return bool(self.add_route) and self.has_edit_permission(request)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        title = self.title or capfirst(self.opts.verbose_name_plural)
        return super().changelist_view(request, {"title": title, **(extra_context or {})})

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return redirect(self.add_route) if self.add_route else super().add_view(request, *args, **kwargs)

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        if hasattr(self.model, "get_absolute_url"):
            return redirect(self.get_object(request, object_id))
        return super().change_view(request, object_id, *args, **kwargs)
