"""The participants of a study: the live monitor, one person's record, and personal data."""

from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from composes_web.downloads import download
from composes_web.errors import UserError
from composes_web.pages import page, render_page
from composes_web.projects.access import get_scoped
from composes_web.projects.models import Role
from judgments.design.evidence import Given, is_right
from judgments.models import Fielding, Participant, Stimulus, Study
from judgments.services import monitor, places, privacy, quality, stopping

PAGE_SIZE = 50
MOST_LISTS_SHOWN = 24


def _is_graded(study: Study) -> bool:
    return study.scale.kind in quality.GRADED


@page
def participants(request: HttpRequest, pk: int) -> HttpResponse:
    study = get_scoped(request, Study, pk=pk)
    group, search = request.GET.get("group", ""), request.GET.get("search", "")
    found = monitor.find(study, group=group, search=search).select_related("study_list")
    shown = Paginator(found.defer("study_list__stored_trials"), PAGE_SIZE).get_page(request.GET.get("page"))
    sizes = monitor.group_sizes(study)
    context: dict[str, Any] = {
        "study": study,
        "fielding": Fielding.of(study),
        "shown": shown,
        "records": monitor.records(study, list(shown)),
        "graded": _is_graded(study),
        "group": group,
        "search": search,
        "sizes": sizes,
        "everyone": study.participants.count(),
        "ids": study.recruiter_ids.count(),
    }
    if study.launched_at:
        few = 1 < study.lists.count() <= MOST_LISTS_SHOWN
        context |= {
            "places": places.occupancy(study),
            "lists": places.occupancy_by_list(study) if few else {},
            "dropouts": sizes["dropped out"] + sizes["withdrew"],
            "minutes": monitor.median_minutes(study),
            "live": study.state == Study.State.OPEN or sizes["in progress"],
            "payments": dict(
                study.participants.exclude(payment="").values_list("payment").annotate(Count("pk"))
            ),
            "stopping": stopping.standing(study) if stopping.is_on(study) else None,
        }
    return render_page(request, "judgments/participants.html", study.title, **context)


@page
def participant(request: HttpRequest, pk: int) -> HttpResponse:
    person = get_scoped(request, Participant, pk=pk)
    study, answers = person.study, quality.answers_of([person])
    keys, scale = quality.keys_of(answers), study.scale
    stimuli = Stimulus.objects.in_bulk(keys)

    def others(given: Given) -> list[str]:
        return [str(stimuli[shown]) for shown in given.shown or () if shown != given.stimulus]

    context: dict[str, Any] = {
        "study": study,
        "tab": "Participants",
        "person": person,
        "record": monitor.records(study, [person])[0],
        "graded": _is_graded(study),
        "answers": [
            (own, stimuli[own.stimulus], others(own), is_right(own, keys, scale)) for own in answers[pk]
        ],
        "asked": [(entry["label"], person.questionnaire.get(entry["name"])) for entry in study.questionnaire],
    }
    return render_page(request, "judgments/participant.html", study.title, **context)


@page
@require_POST
def exclude(request: HttpRequest, pk: int) -> HttpResponse:
    person = get_scoped(request, Participant, Role.EDITOR, pk=pk)
    reason = request.POST.get("reason", "")
    quality.set_excluded(person, "include" not in request.POST, reason=reason, actor=request.user)
    return redirect("participant", pk)


@page
@require_POST
def erase(request: HttpRequest, pk: int) -> HttpResponse:
    person = get_scoped(request, Participant, Role.OWNER, pk=pk)
    privacy.erase_participant(person, actor=request.user)
    messages.success(request, f"Erased {person}. Exports and backups made earlier still hold their data.")
    return redirect("study-participants", person.study_id)


@page
def ids(request: HttpRequest, pk: int) -> HttpResponseBase:
    """Download the recruiter's ids or, on POST, erase them now or on a date."""
    study = get_scoped(request, Study, Role.OWNER, pk=pk)
    if request.method != "POST":
        return download(privacy.export_ids(study, actor=request.user), f"{study.slug}-ids", "csv")
    if "now" in request.POST:
        messages.success(request, f"Erased {privacy.erase_ids(study, actor=request.user):,} ids.")
        return redirect("study-participants", pk)
    try:
        date = forms.DateField(required=False).clean(request.POST.get("date"))
    except forms.ValidationError:
        raise UserError("Give the date as year-month-day.") from None
    privacy.schedule_erasure(study, date, actor=request.user)
    messages.success(request, f"The ids will be erased on {date}." if date else "No date is set.")
    return redirect("study-participants", pk)


@page
def labels(request: HttpRequest, pk: int) -> HttpResponseBase:
    study = get_scoped(request, Study, pk=pk)
    return download(stopping.export_labels(study, actor=request.user), f"{study.slug}-labels", "csv")
