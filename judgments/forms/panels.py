from typing import Any

from django import forms
from django.contrib.auth.models import User

from composes_web.projects.models import Project
from composes_web.stimuli import Task
from judgments.design.scales import KIND_NAMES, Kind
from judgments.forms.fields import text_area
from judgments.forms.studies import StimuliAndTaskForm
from judgments.services.panels import KINDS


class PanelForm(StimuliAndTaskForm):
    kind = forms.TypedChoiceField(
        label="Scale", choices=[(kind.value, KIND_NAMES[kind]) for kind in KINDS], coerce=Kind
    )
    members: forms.ModelMultipleChoiceField = forms.ModelMultipleChoiceField(
        None, widget=forms.CheckboxSelectMultiple
    )
    guidelines = forms.CharField(
        widget=text_area(5), required=False, max_length=50_000, help_text="Shown while labelling. Markdown."
    )

    def __init__(self, data: Any, *, project: Project, set_id: str = "") -> None:
        super().__init__(data, project=project, set_id=set_id)
        members: Any = self.fields["members"]
        members.queryset = User.objects.filter(memberships__project=project).order_by("username")
        if self.initial.get("task") == Task.PLAUSIBILITY:
            self.initial["kind"] = Kind.LIKERT.value
        else:
            self.initial["task"] = Task.ENTAILMENT.value
