"""Tags and filters that every researcher page has without loading them."""

from typing import Any

from django import template
from django.urls import reverse
from django.utils.safestring import SafeString, mark_safe

from composes_web import navigation
from composes_web.projects import access
from composes_web.projects.models import Role

register = template.Library()


@register.simple_tag(takes_context=True)
def study_tabs(context: template.RequestContext, study: Any) -> list[dict[str, Any]]:
    tabs = [
        {"title": title, "url": reverse(route, args=[study.pk])}
        for title, route, always in navigation.STUDY_TABS
        if always or study.is_collected
    ]
    here = max((tab["url"] for tab in tabs if context.request.path.startswith(tab["url"])), default="")
    return [
        {**tab, "current": tab["title"] == context["tab"] if "tab" in context else tab["url"] == here}
        for tab in tabs
    ]


@register.filter
def can_edit(request: Any) -> bool:
    return access.has_role(request, Role.EDITOR)


@register.filter
def is_owner(request: Any) -> bool:
    return access.has_role(request, Role.OWNER)


@register.filter
def markdown(text: str) -> SafeString:
    """Render Markdown with raw HTML shown as text, and no image, which would call a third party."""
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
    # A link opens beside the study, so that following it never costs a participant their page.
    return mark_safe(parser.render(text).replace("<a href=", '<a target="_blank" rel="noreferrer" href='))
