"""Forms that make a study and look after it."""

from typing import Any

from django import forms
from django.db.models.functions import Lower

from composes_web.projects.models import Project
from composes_web.stimuli import ENTAILMENT_LABELS, Task
from judgments.design.spec import MAX_PLACES
from judgments.forms.fields import text_area
from judgments.models import StimulusSet, Study

TASK_CHOICES = [
    (Task.PLAUSIBILITY.value, "Plausibility: does one sentence or phrase make sense?"),
    (Task.SIMILARITY.value, "Similarity: how close in meaning are two texts?"),
    (Task.ENTAILMENT.value, "Entailment: does the second text follow from the first?"),
]


def _likely_task(stimulus_set: StimulusSet) -> Task:
    if not stimulus_set.stimuli.exclude(text2="").exists():
        return Task.PLAUSIBILITY
    labelled = stimulus_set.stimuli.annotate(label=Lower("expected")).filter(label__in=ENTAILMENT_LABELS)
    return Task.ENTAILMENT if labelled.exists() else Task.SIMILARITY


class StimuliAndTaskForm(forms.Form):
    """It starts on the stimulus set that `set_id` names, or the newest, with a task that suits it."""

    title = forms.CharField(max_length=180)
    stimulus_set: forms.ModelChoiceField = forms.ModelChoiceField(None, empty_label=None)
    task = forms.TypedChoiceField(choices=TASK_CHOICES, coerce=Task, widget=forms.RadioSelect)

    def __init__(self, data: Any, *, project: Project, set_id: str = "") -> None:
        super().__init__(data)
        sets = project.stimulus_sets.all()
        field: Any = self.fields["stimulus_set"]
        field.queryset = sets
        self.chosen = (sets.filter(pk=set_id).first() if set_id.isdecimal() else None) or sets.first()
        if self.chosen:
            picked_for = self.chosen.selection.get("task")
            task = next((each for each in Task if each == picked_for), None) or _likely_task(self.chosen)
            self.initial = {"title": self.chosen.name[:180], "stimulus_set": self.chosen, "task": task.value}

    def clean(self) -> None:
        chosen, task = self.cleaned_data.get("stimulus_set"), self.cleaned_data.get("task")
        if chosen and task and chosen.stimuli.exclude(text2="").exists() != task.paired:
            has, wants = ("single texts", "pairs") if task.paired else ("pairs", "single texts")
            self.add_error("task", f'"{chosen}" holds {has}, and this task needs {wants}.')


class DetailsForm(forms.ModelForm):
    class Meta:
        model = Study
        fields = ["title", "slug", "stimulus_set", "credit", "hourly_pay"]
        labels = {"slug": "Short name", "hourly_pay": "Pay an hour"}
        help_texts = {
            "slug": "It stands in the participants' link and in commands, so do not give the design away.",
            "hourly_pay": "In your currency. It is used only to estimate the cost.",
        }
        widgets = {"credit": text_area(2)}

    def __init__(self, data: Any, *, instance: Study) -> None:
        super().__init__(data, instance=instance)
        field: Any = self.fields["stimulus_set"]
        field.queryset, field.empty_label = instance.project.stimulus_sets.all(), None
        field.disabled = self.fields["slug"].disabled = not instance.is_draft
        self.fields["hourly_pay"].widget.attrs["min"] = 0
        if not instance.is_collected:
            del self.fields["hourly_pay"]


class PlacesForm(forms.Form):
    count = forms.IntegerField(label="More places", min_value=1, max_value=MAX_PLACES)


class DeleteForm(forms.Form):
    ratings = forms.IntegerField(widget=forms.HiddenInput)
    slug = forms.CharField(label="Type the study's short name to confirm")

    def __init__(self, data: Any, *, study: Study, ratings: int) -> None:
        super().__init__(data, initial={"ratings": ratings})
        self.study = study

    def clean_slug(self) -> None:
        if self.cleaned_data["slug"] != self.study.slug:
            raise forms.ValidationError(f"The short name is {self.study.slug}.")


class ArchiveForm(forms.Form):
    archive = forms.FileField(widget=forms.FileInput({"accept": ".zip"}))
