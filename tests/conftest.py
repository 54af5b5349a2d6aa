import shutil

import pytest
from django.conf import settings as django_settings
from hypothesis import HealthCheck, settings

from reviews.challenges import challenges
from reviews.people import memberships
from tests.support import acting, listings, making
from tests.support.commanding import commands  # noqa: F401
from tests.support.databases import (
    django_db_setup,  # noqa: F401
    run_folder,  # noqa: F401
    sqlite_template,  # noqa: F401
)
from tests.support.reruns.sandbox import package_index, sandbox_settings  # noqa: F401
from tests.support.running import Site
from tests.support.servers.forge import forge  # noqa: F401
from tests.support.servers.hub import hub  # noqa: F401
from tests.support.servers.mailing import smtp  # noqa: F401
from tests.support.servers.model_server import model  # noqa: F401
from tests.support.servers.provider import provider  # noqa: F401
from tests.support.servers.services import (
    at_scale,  # noqa: F401
    bucket,  # noqa: F401
    database,  # noqa: F401
    migrated_database,  # noqa: F401
    postgres,  # noqa: F401
    redis,  # noqa: F401
    s3,  # noqa: F401
)
from tests.support.tiers import (
    _keep_processes_out_of_the_quick_loop,  # noqa: F401
    pytest_collection_modifyitems,  # noqa: F401
)

settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=60,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile("long", settings.get_profile("seeded"), max_examples=1000)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _drop_kept_uploads():
    """An upload outlasts a job that fails, and would outlast its test."""
    yield
    shutil.rmtree(django_settings.UPLOADS_DIR, ignore_errors=True)


@pytest.fixture
def owner(transactional_db):
    """The site's owner, who organizes `challenge`. Whatever a test does, the listing must have followed."""
    yield memberships.site_owner()
    listings.assert_in_step()


@pytest.fixture
def challenge(owner):
    return challenges.create_challenge(owner, "Spring")


@pytest.fixture
def reviewer(challenge):
    return acting.member(challenge, "reviewer")


@pytest.fixture
def submitter(challenge):
    return acting.member(challenge, "submitter")


@pytest.fixture
def submission(owner, challenge):
    """Two official claims. The first passes its own rule at 4.8% and misses an anchor of 1%."""
    acting.load(owner, challenge, "claims", acting.CLAIMS)
    acting.load(owner, challenge, "anchors", acting.ANCHORS)
    return acting.submit(owner, challenge, making.replication())


@pytest.fixture
def case(submission):
    return acting.case_of(submission)


@pytest.fixture
def as_user():
    from django.test import Client

    def signed_in(user, **options):
        client = Client(**options)
        client.force_login(user)
        return client

    return signed_in


@pytest.fixture
def site(tmp_path, sqlite_template):  # noqa: F811
    return Site(tmp_path).starting_from(sqlite_template)


@pytest.fixture
def new_site(tmp_path):
    """Nothing has run here yet, so it has no data folder."""
    return Site(tmp_path)
