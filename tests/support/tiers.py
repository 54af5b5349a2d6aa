"""Divide the tests into the quick loop and the end-to-end rest, and mark those that use Django's database.

A test is `e2e` if it asks for one of the fixtures below. One that starts a process by itself says so with
`@pytest.mark.e2e`.
"""

import pytest

from tests.support.running import Site

END_TO_END_FIXTURES = {
    "browser",
    "live_server",
    "new_site",
    "postgres",
    "redis",
    "s3",
    "sandbox_settings",
    "site",
}
DATABASE_FIXTURES = {"db", "live_server", "transactional_db"}


@pytest.hookimpl(tryfirst=True)  # before `-m` selects by these marks
def pytest_collection_modifyitems(items):
    for item in items:
        fixtures = set(item.fixturenames)
        if fixtures & END_TO_END_FIXTURES:
            item.add_marker("e2e")
        if fixtures & DATABASE_FIXTURES or item.get_closest_marker("django_db"):
            item.add_marker("uses_database")


@pytest.fixture(autouse=True)
def _keep_processes_out_of_the_quick_loop(request, monkeypatch):
    def refuse(*_, **__):
        pytest.fail("This test starts a process. Mark it `e2e`, or use the `commands` fixture.")

    if not request.node.get_closest_marker("e2e"):
        for method in ("run", "serving", "started"):
            monkeypatch.setattr(Site, method, refuse)
