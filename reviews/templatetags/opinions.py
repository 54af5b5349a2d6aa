"""The tags that put a model's opinions on the desk."""

from django import template

from reviews.domain import shown_opinions

register = template.Library()

register.simple_tag(shown_opinions.on_case, name="opinions_on_case")
register.simple_tag(shown_opinions.on_revision, name="opinions_on_revision")
