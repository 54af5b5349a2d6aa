"""NUL, which PostgreSQL refuses, reaches neither database from any part of a request."""

import re
from pathlib import Path

import pytest
from django.conf import settings
from django.db import connection
from django.urls import get_resolver, reverse

from tests.support.calling import Caller

NUL_TEXT = "a\0b"


@pytest.fixture
def refusing_nul(owner):
    """Make SQLite as strict as PostgreSQL, beneath the site's own wrappers."""
    execute = type(connection.cursor())._execute

    def strict(cursor, sql, params, *more):
        texts = [param for param in params or () if isinstance(param, str)]
        assert not any("\0" in text for text in texts), sql
        return execute(cursor, sql, params, *more)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(type(connection.cursor()), "_execute", strict)
        yield


def field_names():
    """Return the names of the fields and parameters that the templates write by hand."""
    names = set()
    folder = Path(settings.ASSETS_DIR, "templates")
    for path in [*folder.rglob("*.html"), *folder.rglob("*.jinja")]:
        names.update(re.findall(r'(?:\bname="|\?|&amp;)([a-z_]+)[="]', path.read_text()))
    return names - {"form_key", "csrfmiddlewaretoken"}


def page_addresses(text, number):
    """Yield an address of each named page, with `text` and `number` in its path."""
    for name, (possibilities, _, _, converters) in get_resolver().reverse_dict.items():
        if isinstance(name, str):
            _, parameters = possibilities[0]
            samples = {"IntConverter": number, "UUIDConverter": "00000000-0000-0000-0000-000000000000"}
            values = {key: samples.get(type(converters.get(key)).__name__, text) for key in parameters}
            try:
                yield reverse(name, kwargs=values)
            except Exception:
                continue


def test_nul_in_a_path_is_not_found(challenge, owner, as_user, refusing_nul):
    client = as_user(owner)
    assert client.get("/challenges/c%00/").status_code == 404
    addresses = [address for address in page_addresses(NUL_TEXT, 1) if "%00" in address]
    assert len(addresses) > 20
    assert [address for address in addresses if client.get(address).status_code >= 500] == []


@pytest.mark.parametrize("method", ["get", "post"])
def test_nul_in_any_field_of_any_page_is_no_fault(submission, owner, as_user, refusing_nul, method):
    client = as_user(owner, raise_request_exception=False)
    fields = dict.fromkeys(field_names(), NUL_TEXT)
    failed = []
    for address in page_addresses("spring", submission.pk):
        client.force_login(owner)
        if getattr(client, method)(address, fields).status_code >= 500:
            failed.append(address)
    assert failed == []


def test_nul_in_the_apis_query_is_no_fault(submission, owner, refusing_nul):
    caller = Caller(owner)
    for name in ("paper", "participant", "q", "cursor"):
        assert caller.client.get("/api/v1/challenges/spring/submissions/", {name: NUL_TEXT}).status_code < 500
