from typing import Any

from django import forms

from judgments.forms.fields import marks_target_field
from judgments.importing.stimuli import FIELDS
from judgments.models import Stimulus, StimulusSet


def _text_box(rows: int = 1) -> forms.Textarea:
    return forms.Textarea({"rows": rows, "dir": "auto", "class": "t-grow"})


class StimulusForm(forms.Form):
    """Every field of one stimulus, then its factors and other columns."""

    def __init__(self, data: Any, *, stimulus: Stimulus, extras: list[str]) -> None:
        super().__init__(data)
        self.names = {name: name for name in FIELDS} | {f"extra{i}": name for i, name in enumerate(extras)}
        self.fields |= forms.fields_for_model(
            Stimulus, FIELDS, widgets={n: _text_box() for n in FIELDS if n != "role"}
        )
        self.fields["item"].required = bool(stimulus.pk)
        self.fields["item"].help_text = "Stimuli with the same item are versions of each other."
        for key, name in self.names.items():
            if name in FIELDS:
                self.initial[key] = getattr(stimulus, name)
            else:
                self.fields[key] = forms.CharField(label=name, required=False, widget=_text_box())
                self.initial[key] = stimulus.extra.get(name, "")

    def changes(self) -> dict[str, str]:
        return {self.names[key]: self.cleaned_data[key] for key in self.changed_data}


class SettingsForm(forms.Form):
    name = forms.CharField(max_length=200)
    factors = forms.MultipleChoiceField(
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="The columns that the conditions cross, within or between items.",
    )
    marks_target = marks_target_field()

    def __init__(self, data: Any, *, stimulus_set: StimulusSet, extras: list[str]) -> None:
        super().__init__(data, initial={name: getattr(stimulus_set, name) for name in self.base_fields})
        self.fields["factors"].choices = [(name, name) for name in extras]  # type: ignore[attr-defined]
        if not extras:
            self.fields["factors"].help_text = "This set has no further columns that could be factors."
        self.fields["factors"].disabled = self.fields["marks_target"].disabled = stimulus_set.frozen
