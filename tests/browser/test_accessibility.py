import pytest
from axe_playwright_python.sync_playwright import Axe
from django.urls import reverse

from reproof.demo.challenge import load_demo
from reproof.demo.submissions import WAVES_LOGBOOK, WAVES_WORKSPACE
from reviews.models import Anchor, Job
from tests.support import acting


@pytest.mark.parametrize(("scheme", "width"), [("light", 1440), ("dark", 375)])
def test_no_page_has_a_serious_violation_or_scrolls_sideways(owner, page_of, scheme, width):
    challenge = load_demo(owner)
    workspace, logbook = WAVES_WORKSPACE.stored_in(challenge), WAVES_LOGBOOK.stored_in(challenge)
    case, anchor = acting.case_of(workspace, 2), Anchor.objects.get(key="schrodinger")
    urls = [
        "/",
        "/demo/",
        "/account/",
        "/account/tokens/",
        "/api/v1/docs/",
        "/verify/",
        "/sign-in/",
        Job.objects.first().get_absolute_url(),
    ]
    for names, arguments in (
        (("challenge", "upload", "papers", "load", "people", "policy"), [challenge.slug]),
        (("dashboard", "cases", "work", "plan", "disputes", "release", "audit-log"), [challenge.slug]),
        (("invite-list", "invitations", "imports", "jobs"), [challenge.slug]),
        (("paper", "claims-edit", "anchor-add"), [workspace.paper_id]),
        (("revision", "gate", "fidelity", "notes", "runs", "paper-pane"), [workspace.latest.pk]),
        (("leaderboard", "attempts", "agreement", "stage-scores", "exports"), [challenge.slug]),
        (("paper-grid", "paper-charts"), [workspace.paper_id]),
        (("bind",), [workspace.latest.pk, anchor.pk]),
    ):
        urls += [reverse(name, args=arguments) for name in names]
    urls += [
        shown.get_absolute_url() for shown in (case, acting.case_of(logbook), acting.case_of(logbook, 2))
    ]
    page, problems = page_of(owner), []
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 900})
    for url in urls:
        assert page.goto(url).ok
        problems += [
            (url, violation["id"], violation["nodes"][0]["html"][:150])
            for violation in Axe().run(page).response["violations"]
            if violation["impact"] in ("serious", "critical")
        ]
        if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
            problems.append((url, "scrolls sideways"))
    assert problems == []
