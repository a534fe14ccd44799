"""Filters for a mixed model's `to_dict()`: `{% load fits %}`."""

from django import template

from evaluation.analyses import display

register = template.Library()
register.filter(display.description)
register.filter(display.main_grids)
register.filter(display.condition_grids)
register.filter("family_name", lambda fit: display.FAMILY_NAMES[fit["family"]])
