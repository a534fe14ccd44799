"""The steps of a study's set-up, and the check that ends them."""

from typing import Any, NamedTuple

from django.contrib import messages
from django.forms import BaseFormSet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect

from composes_web.errors import UserError
from composes_web.pages import page, render_page
from composes_web.projects.access import get_scoped, has_role
from composes_web.projects.models import Role
from judgments.forms import setup as forms
from judgments.models import Study
from judgments.services import studies


class Step(NamedTuple):
    title: str
    form: Any
    advice: str = ""


STEPS = {
    "scale": Step("Scale", forms.ScaleForm),
    "design": Step("Lists and order", forms.DesignForm),
    "texts": Step(
        "Consent and instructions",
        forms.TextsForm,
        "Consent, instructions and debrief take Markdown: **bold**, *italics*, lists and links.",
    ),
    "questionnaire": Step(
        "Questionnaire",
        forms.QuestionnaireForm,
        "Ask only what you need: these answers can identify people.",
    ),
    "wording": Step(
        "Buttons and messages",
        forms.WordingForm,
        "Type your own words or a translation under any of these. An empty box keeps the English.",
    ),
}


@page
def step(request: HttpRequest, pk: int, name: str) -> HttpResponse:
    if name not in STEPS:
        raise Http404
    posted = request.method == "POST"
    study = get_scoped(request, Study, Role.EDITOR if posted else Role.VIEWER, pk=pk)
    form, problem = STEPS[name].form(request.POST if posted else None, study), ""
    if form.is_valid():
        try:
            form.apply()
            studies.save_study(study)
        except UserError as error:
            problem = str(error)
        else:
            messages.success(request, f"Saved: {STEPS[name].title.lower()}.")
            return redirect(request.path if "add-another" in request.POST else study)
    return render_page(
        request,
        "judgments/study_step.html",
        study.title,
        study=study,
        step=STEPS[name],
        form=form,
        is_formset=isinstance(form, BaseFormSet),
        problem=problem,
        editable=study.is_draft and has_role(request, Role.EDITOR),
    )


@page
def check(request: HttpRequest, pk: int) -> HttpResponse:
    study = get_scoped(request, Study, pk=pk)
    if not study.is_collected:
        return redirect(study)
    report, _ = studies.check_study(study)
    places = studies.wanted_places(study, report.lists)
    pay = report.minutes / 60 * float(study.hourly_pay)
    return render_page(
        request,
        "judgments/study_check.html",
        study.title,
        study=study,
        report=report,
        places=places,
        pay=pay,
        cost=round(pay, 2) * places,
        previews=range(1, min(report.lists, 8) + 1),
    )
