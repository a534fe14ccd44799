"""Who may see and change what. Every researcher page reaches its rows through this module.

Lists and new rows belong to the current project, which the session remembers. Opening a row of
another of the user's projects makes that project current, so links between colleagues work.
"""

from typing import Any, TypeVar, cast

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db.models import F, QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from composes_web.projects.models import Membership, Project, Role, Scoped

S = TypeVar("S", bound=Scoped)


def user_of(request: HttpRequest) -> User:
    """The signed-in user of a researcher page."""
    return cast(User, request.user)


def memberships(request: HttpRequest) -> dict[int, Membership]:
    """The user's memberships by project id, read once for each request."""
    if "_memberships" not in vars(request):
        rows = Membership.objects.filter(user_id=request.user.pk or 0).select_related("project")
        vars(request)["_memberships"] = {row.project_id: row for row in rows.order_by("pk")}
    return vars(request)["_memberships"]


def _current(request: HttpRequest) -> Membership | None:
    rows = memberships(request)
    return rows.get(request.session.get("project", 0)) or next(iter(rows.values()), None)


def current_project_name(request: HttpRequest) -> str:
    membership = _current(request)
    return membership.project.name if membership else ""


def has_role(request: HttpRequest, role: Role) -> bool:
    membership = _current(request)
    return membership is not None and membership.role >= role


def current_project(request: HttpRequest, role: Role = Role.VIEWER) -> Project:
    """The current project, in which the user must hold at least `role`."""
    membership = _current(request)
    if membership is None:
        raise PermissionDenied("You are not a member of any project.")
    if membership.role < role:
        raise PermissionDenied(f"This needs the {role.label.lower()} role in {membership.project}.")
    return membership.project


def switch_project(request: HttpRequest, project_id: int) -> None:
    if request.session.get("project") != project_id:
        request.session["project"] = project_id


def get_scoped(
    request: HttpRequest, rows: type[S] | QuerySet[S], role: Role = Role.VIEWER, **lookup: Any
) -> S:
    """One row of the user's projects: 404 for an outsider, 403 for a member below `role`."""
    queryset = rows if isinstance(rows, QuerySet) else rows._default_manager.all()
    path = queryset.model.project_path
    visible = queryset.filter(**{f"{path}__in": list(memberships(request))})
    row: Any = get_object_or_404(visible.annotate(scope_id=F(path)), **lookup)
    switch_project(request, row.scope_id)
    current_project(request, role)
    return row
