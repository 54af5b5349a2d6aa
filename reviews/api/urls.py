from django.urls import path, re_path

from reviews.api import (
    cases,
    challenges,
    errors,
    files,
    jobs,
    leaderboard,
    manual,
    papers,
    reports,
    rubrics,
    schema,
    submissions,
    traces,
    verdicts,
)

app_name = "api"

# The reference page lists them in this order.
ENDPOINTS = {
    "me/": challenges.Me,
    "challenges/": challenges.Challenges,
    "challenges/<str:slug>/": challenges.OneChallenge,
    "challenges/<str:slug>/papers/": papers.Papers,
    "papers/<int:id>/": papers.OnePaper,
    "challenges/<str:slug>/claims/": papers.Claims,
    "challenges/<str:slug>/anchors/": papers.Anchors,
    "challenges/<str:slug>/uploads/": jobs.Uploads,
    "challenges/<str:slug>/jobs/": jobs.Jobs,
    "jobs/<int:id>/": jobs.OneJob,
    "challenges/<str:slug>/submissions/": submissions.Submissions,
    "submissions/<int:id>/": submissions.OneSubmission,
    "submissions/<int:id>/revisions/": submissions.Revisions,
    "revisions/<int:id>/": submissions.OneRevision,
    "revisions/<int:id>/findings/": submissions.Findings,
    "revisions/<int:id>/files/": files.Files,
    "revisions/<int:id>/files/text/": files.FileText,
    "revisions/<int:id>/files/raw/": files.FileBytes,
    "revisions/<int:id>/traces/": traces.Traces,
    "revisions/<int:id>/traces/<int:number>/events/": traces.Events,
    "revisions/<int:id>/traces/<int:number>/events/<int:sequence>/text/": traces.EventText,
    "challenges/<str:slug>/cases/": cases.Cases,
    "cases/<int:id>/": cases.OneCase,
    "cases/<int:id>/verdicts/": verdicts.Verdicts,
    "cases/<int:id>/verdicts/withdraw/": verdicts.Withdrawals,
    "submissions/<int:id>/results/": verdicts.Results,
    "papers/<int:id>/rubric/": rubrics.Rubric,
    "revisions/<int:id>/grades/": rubrics.Grades,
    "revisions/<int:id>/score/": rubrics.OneScore,
    "submissions/<int:id>/reports/": reports.Reports,
    "reports/<uuid:id>/": reports.OneReport,
    "reports/<uuid:id>/pdf/": reports.ReportPdf,
    "challenges/<str:slug>/leaderboard/": leaderboard.Leaderboard,
}

urlpatterns = [
    *(path(f"v1/{route}", endpoint.as_view()) for route, endpoint in ENDPOINTS.items()),
    path("v1/schema/", schema.serve, name="schema"),
    path("v1/docs/", manual.page, name="docs"),
    re_path("", errors.no_such_route),
]
