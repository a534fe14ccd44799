from typing import Any

from django import template
from django.conf import settings

from judgments.models import Fielding, Study
from judgments.services import links, places

register = template.Library()


@register.simple_tag(takes_context=True)
def link_of(context: template.RequestContext, study: Study) -> dict[str, Any]:
    return {
        "link": links.participant_link(study, context.request),
        "public": bool(settings.COMPOSES_PUBLIC_URL),
        "settings": Fielding.of(study),
    }


register.simple_tag(places.occupancy)


@register.filter
def plain_number(number: float) -> str:
    return f"{number:.12g}"
