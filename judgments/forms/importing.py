"""The two steps of an import: giving a table, and saying how to read it."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from composes_web.errors import UserError
from composes_web.fields import encoding_field
from composes_web.stimuli import Task
from composes_web.tables import Table
from composes_web.tables.table import MAX_BYTES
from judgments.forms.fields import marks_target_field
from judgments.importing.mapping import Mapping
from judgments.importing.sources import join_files
from judgments.importing.vocabulary import OTHER_USES

MAX_SHOWN_COLUMNS = 300
_SEPARATORS = {"": "", "comma": ",", "semicolon": ";", "tab": "\t", "space": " ", "none": "\n"}


class _FilesInput(forms.FileInput):
    allow_multiple_selected = True


class _FilesField(forms.FileField):
    widget = _FilesInput

    def clean(self, data: Any, initial: Any = None) -> list[UploadedFile]:
        return [forms.FileField.clean(self, file) for file in data or ()]


class UploadForm(forms.Form):
    file = _FilesField(
        label="Upload a file",
        required=False,
        help_text=f"Excel, CSV, TSV, JSON, JSON Lines or plain text, up to {MAX_BYTES >> 20} MB. "
        "Several text files with the same columns are joined.",
    )
    pasted = forms.CharField(
        label="Or paste cells from a spreadsheet, or type",
        required=False,
        strip=False,
        widget=forms.Textarea({"rows": 8, "dir": "auto", "spellcheck": "false", "wrap": "off"}),
    )

    def clean(self) -> None:
        files, pasted = self.cleaned_data.get("file", []), self.cleaned_data.get("pasted", "").strip()
        if not self.errors and bool(files) == bool(pasted):
            raise forms.ValidationError(f"Choose a file or paste some text{', not both' if files else ''}.")
        if sum(file.size for file in files) > MAX_BYTES:
            raise forms.ValidationError(
                f"That is more than {MAX_BYTES >> 20} MB. Remove columns, or split it."
            )
        if len(files) > 1:
            try:
                self.joined = join_files([(file.name, file.read()) for file in files])
            except UserError as error:
                raise forms.ValidationError(str(error)) from None

    def pieces(self) -> Iterable[bytes]:
        files = self.cleaned_data["file"]
        if len(files) == 1:
            return files[0].chunks()
        return [self.joined if files else self.cleaned_data["pasted"].encode()]


class ReadingForm(forms.Form):
    """How bytes become a table."""

    sheet = forms.CharField(required=False, strip=False, widget=forms.Select)
    encoding = encoding_field()
    separator = forms.ChoiceField(
        label="Between cells",
        required=False,
        choices=[
            ("", "Find out"),
            *((n, n.title()) for n in list(_SEPARATORS)[1:-1]),
            ("none", "Nothing: a line is one text"),
        ],
    )
    header = forms.ChoiceField(
        label="First row",
        required=False,
        choices=[("", "Find out"), ("yes", "Names the columns"), ("no", "Is data")],
    )

    def options(self) -> dict[str, Any]:
        chosen = self.cleaned_data if self.is_valid() else dict.fromkeys(self.fields, "")
        header = {"yes": True, "no": False}.get(chosen["header"])
        return {**chosen, "header": header, "separator": _SEPARATORS[chosen["separator"]]}

    def offer_sheets(self, sheets: list[str]) -> None:
        if len(sheets) > 1:
            self.fields["sheet"].widget.choices = [("", "Find out"), *((name, name) for name in sheets)]
        else:
            del self.fields["sheet"]


class ColumnsForm(forms.Form):
    """A use for each column, and templates for texts that span several."""

    text = forms.CharField(
        label="Text", required=False, widget=forms.TextInput({"placeholder": "{subject} {verb} {object}"})
    )
    text2 = forms.CharField(label="Second text", required=False)

    def __init__(self, data: Any, *, table: Table, guess: Mapping, uses: dict[str, tuple[str, str]]) -> None:
        super().__init__(data)
        self.table, self.guess = table, guess
        self.shown = {f"use{i}": column for i, column in enumerate(table.columns[:MAX_SHOWN_COLUMNS])}
        choices = [*((use, label) for use, (label, _) in uses.items()), *OTHER_USES.items()]
        for name, column in self.shown.items():
            self.fields[name] = forms.ChoiceField(label=column, choices=choices, initial=guess.uses[column])

    def mapping(self) -> Mapping:
        if not self.is_valid():
            return self.guess
        chosen = {column: self.cleaned_data[name] for name, column in self.shown.items()}
        mapping = Mapping(self.guess.uses | chosen, self.cleaned_data["text"], self.cleaned_data["text2"])
        for use in ("text", "text2"):
            if self.cleaned_data[use]:
                mapping.assign(use, [])
        return mapping

    def columns(self) -> list[tuple[forms.BoundField, list[str]]]:
        """Each column's control, with a few of its cells."""
        return [
            (self[name], list(dict.fromkeys(filter(None, self.table[column][:100])))[:3])
            for name, column in self.shown.items()
        ]


class StimuliDetailsForm(forms.Form):
    name = forms.CharField(label="Name of the stimulus set", max_length=200)
    marks_target = marks_target_field()


class RatingsDetailsForm(forms.Form):
    name = forms.CharField(label="Title of the study", max_length=200)
    task = forms.ChoiceField(label="What was rated", choices=[(task.value, task.title()) for task in Task])
    scale = forms.CharField(required=False, help_text="Such as 1-7. Leave it empty to infer it.")
    recode = forms.CharField(label="Recode answers", required=False, help_text="Such as agree=1, disagree=0.")
    credit = forms.CharField(required=False, help_text="Whose data this is, and its licence.")
