"""The tags behind every form. As a builtin, this library's `csrf_token` takes the place of Django's."""

from django import template
from django.forms import BoundField
from django.template.defaulttags import CsrfTokenNode
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from reviews.web import form_keys, unsent_forms

register = template.Library()

_HIDDEN_INPUT = '<input type="hidden" name="{}" value="{}">'


@register.simple_tag(takes_context=True, name="csrf_token")
def hidden_form_fields(context: template.Context) -> str:
    """Return Django's CSRF field, and the fields that `reviews.web.form_keys` reads."""
    fields = CsrfTokenNode().render(context)
    request = getattr(context, "request", None)
    if request is None:
        return fields
    user = getattr(request, "user", None)
    key = form_keys.new_form_key(user.pk if user else None)
    fields += format_html(_HIDDEN_INPUT, form_keys.KEY_FIELD, key)
    if request.method == "POST" and not request.headers.get("HX-Request"):
        fields += format_html(_HIDDEN_INPUT, form_keys.PAGE_FIELD, form_keys.envelope_of(request).page)
    return fields


@register.simple_tag(takes_context=True)
def unsent_forms_to_offer(context: template.Context) -> list[unsent_forms.UnsentForm]:
    """Return the forms that the visitor sent while they were signed out."""
    request = getattr(context, "request", None)
    return unsent_forms.unsent_forms_of(request) if request else []


@register.filter("options")
def list_options(field: BoundField) -> SafeString:
    """Return the options of a choice field that has no groups."""
    chosen = field.value()
    choices = field.field.choices  # type: ignore[attr-defined]
    options = ((value, " selected" if value == chosen else "", label) for value, label in choices)
    return format_html_join("", '<option value="{}"{}>{}</option>', options)
