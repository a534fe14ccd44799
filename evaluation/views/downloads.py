from typing import Any

from django.http import HttpRequest, StreamingHttpResponse

from composes_web.projects import audit
from composes_web.tables import write_table
from judgments.models import Study
from judgments.views.exports import download


def download_table(
    request: HttpRequest, study: Study, name: str, table: dict[str, Any]
) -> StreamingHttpResponse:
    """A stored table, in the format that `?format=` names."""
    chosen = request.GET.get("format", "csv")
    pieces = write_table(table["columns"], table["data"], chosen)
    audit.record(
        project=study.project, actor=request.user, action="exported", subject=study.slug, detail=name
    )
    return download(pieces, f"{study.slug}-{name}", chosen)
