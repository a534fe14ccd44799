from django.contrib.auth.models import AnonymousUser, User

from composes_web.projects.models import AuditEntry, Project

Actor = User | AnonymousUser | None  # `request.user`, or None for a command
AUTOMATIC = User(username="(automatic)")  # for what a rule or a date sets off


def record(*, project: Project, actor: Actor, action: str, subject: object, detail: str = "") -> None:
    """Add to the audit trail. Never pass a recruiter's id or a token."""
    name = actor.get_username() if actor else "(command line)"
    AuditEntry.objects.create(project=project, actor=name, action=action, subject=str(subject), detail=detail)
