from random import Random
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from composes_web.downloads import download
from composes_web.errors import UserError
from composes_web.pages import form_errors, page, render_page
from composes_web.projects.access import current_project, get_scoped, user_of
from composes_web.projects.models import Role
from composes_web.tables import clean_text
from judgments.design.trials import group
from judgments.forms.panels import PanelForm
from judgments.models import Panel
from judgments.services import panels

PAGE_SIZE = 10
VIEWS = {"disputed": "Disagreements", "ruled": "Settled", "all": "Everything"}


@page
def new(request: HttpRequest) -> HttpResponse:
    project = current_project(request, Role.EDITOR)
    form = PanelForm(request.POST or None, project=project, set_id=request.GET.get("set", ""))
    if form.is_valid():
        with form_errors(form):
            return redirect(panels.create_panel(project=project, **form.cleaned_data))
    return render_page(request, "judgments/panel_new.html", "New expert panel", form=form)


@page
def overview(request: HttpRequest, pk: int) -> HttpResponse:
    panel = get_scoped(request, Panel, pk=pk)
    counts, total = panels.labelled_counts(panel), panel.targets.count()
    return render_page(
        request,
        "judgments/panel.html",
        panel.title,
        panel=panel,
        counts=counts,
        total=total,
        own=counts.get(user_of(request)),
        unfinished=sum(count < total for count in counts.values()),
        standing=panel.opened_at and panels.standing(panel),
        agreement=panel.opened_at and panels.blind_agreement(panel),
    )


def _listed(panel: Panel, request: HttpRequest, view: str) -> list[int]:
    if view != "all":
        return getattr(panels.standing(panel), view)
    ids = list(panel.targets.values_list("pk", flat=True))
    if not panel.opened_at:
        # The set's own order would hint at the conditions.
        Random(f"{panel.pk}/{request.user.pk}").shuffle(ids)
    return ids


def _save(request: HttpRequest, panel: Panel) -> None:
    post, member = request.POST, user_of(request)
    ids = [int(pk) for pk in post.getlist("stimulus")[:PAGE_SIZE] if pk.isdecimal() and len(pk) < 19]
    entries = {
        pk: panels.Entry(post.get(f"label-{pk}", ""), clean_text(post.get(f"comment-{pk}", ""))) for pk in ids
    }
    panels.vote(panel, member, entries)
    # Only what this member changed is written, so an old tab cannot undo a colleague's ruling.
    changed = [pk for pk in ids if post.get(f"ruling-{pk}", "") != post.get(f"ruled-{pk}", "")]
    if changed:
        panels.rule(panel, member, {pk: post.get(f"ruling-{pk}", "") for pk in changed})


def _cards(panel: Panel, request: HttpRequest, ids: list[int]) -> list[dict[str, Any]]:
    votes = panel.votes.filter(stimulus__in=ids).select_related("member").order_by("member__username")
    visible = group(
        votes if panel.opened_at else votes.filter(member=user_of(request)), lambda v: v.stimulus_id
    )
    rulings = {
        ruling.stimulus_id: ruling
        for ruling in panel.rulings.filter(stimulus__in=ids).select_related("member")
    }
    stimuli = panel.targets.in_bulk(ids)
    return [
        {
            "stimulus": stimuli[pk],
            "votes": visible.get(pk, []),
            "own": next((vote for vote in visible.get(pk, []) if vote.member == request.user), None),
            "ruling": rulings.get(pk),
        }
        for pk in ids
    ]


@page
def label(request: HttpRequest, pk: int) -> HttpResponse:
    panel = get_scoped(request, Panel, pk=pk)
    view = request.GET.get("view", "disputed") if panel.opened_at else "all"
    view = view if view in VIEWS else "all"
    if request.method == "POST":
        _save(request, panel)
        messages.success(request, "Saved.")
        number = request.POST.get("page", "")
        return redirect(f"{request.path}?view={view}&page={number}" if number.isdecimal() else panel)
    ids = _listed(panel, request, view)
    done = set(
        panel.votes.filter(member=user_of(request)).exclude(label="").values_list("stimulus", flat=True)
    )
    first_gap = next((index for index, id in enumerate(ids) if id not in done), 0)
    sheet = Paginator(ids, PAGE_SIZE).get_page(request.GET.get("page", first_gap // PAGE_SIZE + 1))
    return render_page(
        request,
        "judgments/panel_label.html",
        panel.title,
        panel=panel,
        sheet=sheet,
        cards=_cards(panel, request, list(sheet)),
        options=[(str(option.value), option.label) for option in panel.scale.options],
        is_member=panel.members.filter(pk=user_of(request).pk).exists(),
        view=view,
        views=VIEWS,
        leave_out=panels.LEAVE_OUT,
    )


@page
@require_POST
def act(request: HttpRequest, pk: int) -> HttpResponse:
    panel = get_scoped(request, Panel, Role.EDITOR, pk=pk)
    match request.POST.get("action"):
        case "open":
            panels.open_labels(panel, actor=request.user)
        case "publish":
            messages.success(request, f'"{panels.publish(panel, actor=request.user)}" is ready for runs.')
        case "delete":
            current_project(request, Role.OWNER)
            panels.delete_panel(panel, actor=request.user)
            return redirect("admin:judgments_panel_changelist")
        case _:
            raise UserError("That is not something a panel can do.")
    return redirect(panel)


@page
def export(request: HttpRequest, pk: int) -> HttpResponseBase:
    panel = get_scoped(request, Panel, pk=pk)
    return download(panels.export_labels(panel, "csv", actor=request.user), f"panel-{pk}-labels", "csv")
