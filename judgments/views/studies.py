from django.http import HttpRequest, HttpResponse

from composes_web.pages import page, render_page
from composes_web.projects.access import get_scoped
from judgments.models import Study


@page
def overview(request: HttpRequest, pk: int) -> HttpResponse:
    study = get_scoped(request, Study, pk=pk)
    return render_page(request, "judgments/study_base.html", study.title, study=study)
