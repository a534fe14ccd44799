from typing import Any

from django.http import HttpRequest, StreamingHttpResponse

from composes_web.projects import audit
from judgments.models import Study


def download_table(
    request: HttpRequest, study: Study, name: str, table: dict[str, Any]
) -> StreamingHttpResponse:
    """A stored table, in the format that `?format=` names."""
    from composes_web.tables import FORMATS, write_table

    chosen = request.GET.get("format", "csv")
    pieces = write_table(table["columns"], table["data"], chosen)
    audit.record(
        project=study.project, actor=request.user, action="exported", subject=study.slug, detail=name
    )
    headers = {"Content-Disposition": f'attachment; filename="{study.slug}-{name}{FORMATS[chosen].suffix}"'}
    return StreamingHttpResponse(pieces, content_type=FORMATS[chosen].content_type, headers=headers)
