from django.contrib.auth.models import User
from django.db import transaction
from django.utils.text import slugify

from composes_web.errors import UserError
from composes_web.projects import audit
from composes_web.projects.models import Membership, Project, Role


def first_project() -> Project:
    first = Project.objects.order_by("pk").first()
    return first or Project.objects.get_or_create(slug="main", defaults={"name": "My project"})[0]


def get_project(slug: str | None) -> Project:
    if slug is None:
        return first_project()
    try:
        return Project.objects.get(slug=slug)
    except Project.DoesNotExist:
        known = ", ".join(Project.objects.values_list("slug", flat=True))
        raise UserError(f'There is no project "{slug}". The projects are: {known}.') from None


@transaction.atomic
def create_project(*, name: str, owner: User) -> Project:
    stem = slugify(name)[:40] or "project"
    slug, number = stem, 1
    while Project.objects.filter(slug=slug).exists():
        number += 1
        slug = f"{stem}-{number}"
    project = Project.objects.create(name=name, slug=slug)
    Membership.objects.create(project=project, user=owner, role=Role.OWNER)
    return project


@transaction.atomic
def set_role(*, membership: Membership, role: Role | None, actor: audit.Actor) -> None:
    """Change a member's role, or remove them when `role` is None."""
    project = Project.objects.select_for_update().get(pk=membership.project_id)
    other_owners = project.memberships.filter(role=Role.OWNER).exclude(pk=membership.pk)
    if role != Role.OWNER and not other_owners.exists():
        raise UserError("A project needs an owner. Make someone else an owner first.")
    if role != Role.OWNER:
        project.invitations.filter(sender=membership.user).delete()
    if role is None:
        membership.delete()
        audit.record(project=project, actor=actor, action="removed member", subject=membership.user)
    else:
        membership.role = role
        membership.save()
        audit.record(
            project=project, actor=actor, action="set role", subject=membership.user, detail=role.label
        )
