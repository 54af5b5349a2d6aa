"""Draw the rows of a long list from a Jinja template, in a tenth of the time that Django's own take.

Such a template has the page's variables and this project's filters. Everything else is a Django template.
"""

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any

from django import template
from django.conf import settings
from django.template import defaultfilters
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.safestring import SafeString, mark_safe

from reviews.templatetags import reproof, traces

if TYPE_CHECKING:
    import jinja2

register = template.Library()


@register.simple_tag(takes_context=True, name="rows")
def draw_rows(context: template.Context, template_name: str) -> SafeString:
    return mark_safe(_environment().get_template(template_name).render(context.flatten()))


@cache
def _environment() -> "jinja2.Environment":
    import jinja2  # noqa: PLC0415 - slow to load, and only these lists need it

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(settings.ASSETS_DIR / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        auto_reload=settings.DEBUG,
    )
    environment.filters |= reproof.register.filters | traces.register.filters
    environment.filters |= {"date": defaultfilters.date, "truncatechars": defaultfilters.truncatechars}
    environment.globals |= {"url": _reverse, "addresses_by_id": _addresses_by_id, "partial": _draw_partial}
    return environment


def _reverse(route_name: str, *arguments: object) -> str:
    return reverse(route_name, args=arguments)


def _addresses_by_id(route_name: str, *first_arguments: str) -> Callable[[int], str]:
    """Return a function that gives a route's address for an id, which must be its last argument.

    That is far quicker than reversing the route for each row.
    """
    start, _, end = _reverse(route_name, *first_arguments, 0).rpartition("/0/")
    return lambda pk: f"{start}/{pk}/{end}"


def _draw_partial(template_name: str, **variables: Any) -> SafeString:
    """Draw a Django template that other pages share. It is slow, so keep it for what few rows have."""
    return render_to_string(template_name, variables)
