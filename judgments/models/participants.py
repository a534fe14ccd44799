import secrets

from django.db import models
from django.utils import timezone

from composes_web.projects.models import Scoped
from judgments.design.spec import Trial
from judgments.models.studies import Study, StudyList


def new_pseudonym() -> str:
    return f"p{secrets.token_hex(6)}"


class ParticipantQuerySet(models.QuerySet["Participant"]):
    def included(self) -> "ParticipantQuerySet":
        """Those whose ratings the statistics use."""
        return self.filter(finished_at__isnull=False, excluded=False)


class Participant(Scoped):
    project_path = "study__project"

    study = models.ForeignKey(Study, models.PROTECT, related_name="participants")
    pseudonym = models.CharField(max_length=20, default=new_pseudonym)
    study_list = models.ForeignKey(StudyList, models.PROTECT, null=True, related_name="participants")
    stored_trials = models.JSONField(default=list)
    questionnaire = models.JSONField(default=dict)
    simulated = models.BooleanField(default=False)
    excluded = models.BooleanField(default=False)
    started_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    objects = ParticipantQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "pseudonym"], name="one_pseudonym")]

    def __str__(self) -> str:
        return self.pseudonym

    @property
    def trials(self) -> list[Trial]:
        """In the order shown: a rating's position is an index into this."""
        return [Trial(*stored) for stored in self.stored_trials]


class RecruiterId(Scoped):
    """The only place where a participant's id at a recruiter, or in an imported file, is kept."""

    project_path = "study__project"

    study = models.ForeignKey(Study, models.CASCADE, related_name="recruiter_ids")
    participant = models.OneToOneField(Participant, models.CASCADE, related_name="recruiter_id")
    external_id = models.CharField(max_length=200)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "external_id"], name="one_place_for_an_id")]

    def __str__(self) -> str:
        return f"Recruiter id of participant {self.participant_id}"
