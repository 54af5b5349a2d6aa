"""The Results tab, signed reports, and their keys."""

from django.urls import URLPattern, path

from reviews.challenges.views import challenges
from reviews.reports.views import reports, signing_keys, verification
from reviews.results.views import agreement, comparison, exports, hiding, leaderboard, published, stage_scores


def _export_routes() -> list[URLPattern]:
    """Return a route for each table in each format: "cases.csv", "cases.json" and so on."""
    routes = []
    for kind in ("cases", "leaderboard", "grades", "leads"):
        for file_format, name in (("csv", f"export-{kind}"), ("json", f"export-{kind}-json")):
            arguments = {"kind": kind, "file_format": file_format}
            routes.append(path(f"{kind}.{file_format}", exports.download_table, arguments, name=name))
    return routes


challenge_routes = [
    path("leaderboard/", leaderboard.leaderboard_page, name="leaderboard"),
    path("leaderboard/<int:pk>/", leaderboard.participant_sheets_page, name="leaderboard-participant"),
    path("attempts/", comparison.attempted_papers_page, name="attempts"),
    path("charts/", comparison.challenge_charts_page, name="charts"),
    path("agreement/", agreement.agreement_page, name="agreement"),
    path("agreement/cases/", agreement.agreement_cases_page, name="agreement-cases"),
    path("stages/", stage_scores.stage_scores_page, name="stage-scores"),
    path("results/", published.published_results_page, name="results"),
    path("results/participants/<int:pk>/", published.published_participant_page, name="results-participant"),
    path("results/papers/", published.published_papers_page, name="results-papers"),
    path("results/papers/<int:pk>/", published.published_paper_page, name="results-paper"),
    path("release/texts/<int:pk>/", hiding.released_texts_page, name="released-texts"),
    path("exports/", exports.exports_page, name="exports"),
    path("reports/", reports.issue_all_reports, name="reports-issue"),
    path("reports.zip", reports.download_all_reports, name="reports-zip"),
    path("summaries/", reports.issue_summary, name="summary-issue"),
    path("summaries/<int:number>.pdf", reports.download_summary, name="summary-pdf"),
    *_export_routes(),
    path("settings/key/", challenges.change_signing_key, name="signing-key"),
]
paper_routes = [
    path("grid/", comparison.paper_grid_page, name="paper-grid"),
    path("charts/", comparison.paper_charts_page, name="paper-charts"),
]
site_routes = [
    path("submissions/<int:pk>/reports/", reports.issue_report, name="report-issue"),
    path("reports/<uuid:uuid>.pdf", reports.download_report, name="report-pdf"),
    path("site/keys/", signing_keys.site_keys_page, name="site-keys"),
    path("verify/", verification.verify_page, name="verify"),
    path("verify/<uuid:uuid>/", verification.report_status_page, name="report"),
    path("verify/certificates/<slug:key>.pem", verification.download_certificate, name="certificate"),
]
