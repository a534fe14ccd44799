"""Upload, preview and import: one path for stimuli and for ratings."""

import hashlib
from pathlib import PurePath
from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from composes_web.counting import counted
from composes_web.errors import UserError
from composes_web.pages import page, render_page
from composes_web.projects.access import current_project, get_scoped, switch_project
from composes_web.projects.models import Project, Role
from composes_web.stimuli import Task
from composes_web.tables import Table
from composes_web.tables.encodings import ENCODINGS, EncodingError
from judgments.forms.importing import (
    ColumnsForm,
    RatingsDetailsForm,
    ReadingForm,
    StimuliDetailsForm,
    UploadForm,
)
from judgments.importing.mapping import Mapping, guess_rating_mapping, guess_stimulus_mapping, guess_task
from judgments.importing.ratings import read_ratings
from judgments.importing.sources import open_source
from judgments.importing.stimuli import (
    declares_marks,
    merge_lists,
    read_stimuli,
)
from judgments.importing.vocabulary import RATING_USES, STIMULUS_USES
from judgments.models import StimulusSet
from judgments.services import rating_import, stimulus_sets, studies, uploads
from judgments.views import import_previews


class StimulusImport:
    title = "New stimulus set"
    uses = STIMULUS_USES
    details: type[forms.Form] = StimuliDetailsForm

    def __init__(self, request: HttpRequest, project: Project, upload: dict[str, Any]) -> None:
        self.request, self.project = request, project
        self.into = (
            get_scoped(request, StimulusSet, Role.EDITOR, pk=upload["into"]) if upload["into"] else None
        )

    def initial(self, table: Table) -> dict[str, Any]:
        return {"marks_target": declares_marks(table)}

    def guess(self, table: Table, details: dict[str, str]) -> Mapping:
        return guess_stimulus_mapping(table)

    def read(self, table: Table, mapping: Mapping, details: dict[str, str]) -> dict[str, Any]:
        """Read the table, and return what the preview shows."""
        self.stimuli = read_stimuli(
            table, mapping, taken=stimulus_sets.item_names(self.into) if self.into else ()
        )
        merge_lists(self.stimuli)
        self.stimuli.marks_target = bool(details["marks_target"])
        return import_previews.of_stimuli(self.stimuli)

    def store(self, details: dict[str, str]) -> str:
        """Store what was read, and return the address to go on to."""
        if stimulus_set := self.into:
            stimulus_sets.add_stimuli(stimulus_set, self.stimuli)
        else:
            stimulus_set = stimulus_sets.create_set(
                project=self.project, name=details["name"], stimuli=self.stimuli
            )
        added = counted(len(self.stimuli.rows), "stimulus", "stimuli")
        messages.success(self.request, f'Imported {added} into "{stimulus_set}".')
        if self.request.POST["import"] == "study":
            return f"{reverse('study-new')}?set={stimulus_set.pk}"
        return reverse("stimulus-set", args=[stimulus_set.pk])


class RatingImport(StimulusImport):
    title = "Import ratings"
    uses = RATING_USES
    details = RatingsDetailsForm

    def initial(self, table: Table) -> dict[str, Any]:
        return {"task": guess_task(table).value}

    def guess(self, table: Table, details: dict[str, str]) -> Mapping:
        return guess_rating_mapping(table, Task(details["task"]))

    def read(self, table: Table, mapping: Mapping, details: dict[str, str]) -> dict[str, Any]:
        task = Task(details["task"])
        self.ratings = read_ratings(
            table, mapping, task, scale=details.get("scale", ""), recode=details.get("recode", "")
        )
        return import_previews.of_ratings(self.ratings, rating_import.scale_of(self.ratings, task))

    def store(self, details: dict[str, str]) -> str:
        study = rating_import.import_ratings(
            project=self.project,
            slug=studies.free_slug(self.project, details["name"]),
            task=Task(details["task"]),
            ratings=self.ratings,
            title=details["name"],
            credit=details["credit"],
            actor=self.request.user,
        )
        messages.success(self.request, f"Imported {rating_import.describe(self.ratings)}.")
        return study.get_absolute_url()


_IMPORTS = {"stimuli": StimulusImport, "ratings": RatingImport}


@page
def upload(request: HttpRequest, kind: str, pk: int | None = None) -> HttpResponse:
    into = get_scoped(request, StimulusSet, Role.EDITOR, pk=pk) if pk else None
    project = current_project(request, Role.EDITOR)
    if into and into.frozen:
        return redirect("stimulus-set", into.pk)
    form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
    if form.is_valid():
        files = form.cleaned_data["file"]
        token = uploads.keep(form.pieces())
        about = {"kind": kind, "name": files[0].name if files else "", "project": project.pk, "into": pk}
        request.session[f"upload-{token}"] = about
        return redirect("import-preview", token)
    title = f"Add stimuli to {into}" if into else _IMPORTS[kind].title
    return render_page(request, f"judgments/import_{kind}.html", title, form=form)


@page
def preview(request: HttpRequest, token: str) -> HttpResponse:
    upload = request.session.get(f"upload-{token}")
    if not upload or not uploads.path_of(token).exists():
        raise UserError("This upload has been imported already, or has expired. Upload the file again.")
    switch_project(request, upload["project"])
    project = current_project(request, Role.EDITOR)
    if project.pk != upload["project"]:
        raise PermissionDenied
    importer = _IMPORTS[upload["kind"]](request, project, upload)
    posted = request.POST or None
    accepted = request.POST.get("read_as")  # the button beside a reading of text that is not UTF-8
    reading = ReadingForm(request.POST.dict() | {"encoding": accepted} if accepted else posted)
    context: dict[str, Any] = {"upload": upload, "into": importer.into, "reading": reading}
    sheets: list[str] = []
    try:
        source = open_source(uploads.path_of(token), upload["name"], **reading.options())
        table, sheets = source.table, source.table.sheets
        name = str(
            importer.into or PurePath(upload["name"].removesuffix(".gz")).stem or f"Pasted {upload['kind']}"
        )
        initial = {"name": name, **importer.initial(table)}
        details = importer.details(posted if "name" in request.POST else None, initial=initial)
        ready = details.is_valid()
        chosen = initial | (details.cleaned_data if details.is_bound else {})
        # The choices hold only for the columns, and the task, that they were made for.
        layout = hashlib.sha256(repr((table.columns, chosen.get("task"))).encode()).hexdigest()
        same = request.POST.get("layout") == layout
        columns = ColumnsForm(
            posted if same else None, table=table, guess=importer.guess(table, chosen), uses=importer.uses
        )
        context |= {"tool": source.tool, "details": details, "columns": columns, "layout": layout}
        if columns.mapping().columns("option"):
            del details.fields["scale"], details.fields["recode"]
        context["result"] = importer.read(table, columns.mapping(), chosen)
        if "import" in request.POST and ready and columns.is_valid():
            with uploads.claimed(token):
                onward = importer.store(chosen)
            del request.session[f"upload-{token}"]
            return redirect(onward)
    except UserError as error:
        context["problem"] = str(error)
        if isinstance(error, EncodingError):
            context["readings"] = [(name, ENCODINGS[name], text) for name, text in error.readings.items()]
    reading.offer_sheets(sheets)
    return render_page(request, "judgments/import_preview.html", "Check the import", **context)
