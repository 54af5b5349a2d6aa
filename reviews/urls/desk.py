"""The desk: a revision's evidence, its cases and its rubric."""

from django.urls import path

from reviews.desk import (
    bindings,
    cases,
    corrections,
    files,
    findings,
    grade_import,
    grading,
    leads,
    pane_tabs,
    removing,
    revision_changes,
    revisions,
    styles,
    traces,
    turning,
    verdicts,
)

revision_routes = [
    path("", revisions.show_overview, name="revision"),
    path("gate/", revisions.show_completion_gate, name="gate"),
    path("anchors/", revisions.show_anchors, name="fidelity"),
    path("anchors/<int:anchor_pk>/", bindings.bind_anchor, name="bind"),
    path("notes/", revisions.show_notes, name="notes"),
    path("claims/new/", corrections.make_claim, name="claim-make"),
    path("write-up/", corrections.choose_write_up, name="write-up"),
    path("findings/dismiss/", findings.dismiss_or_restore, name="dismiss"),
    path("changes/", revision_changes.show_changes, name="changes"),
    path("changes/file/", revision_changes.diff_tab, name="diff"),
    path("search/", pane_tabs.search_tab, name="search"),
    path("rubric/", grading.show_rubric_item, name="grading"),
    path("rubric/grade/", grading.give_grade, name="grade"),
    path("rubric/grade-all/", grading.grade_all_listed, name="grade-all"),
    path("rubric/undo/", grading.undo_grade, name="grade-undo"),
    path("rubric/import/", grade_import.load_model_grades, name="grades-load"),
    path("rubric/models/<int:grading_pk>/remove/", removing.remove_model_grades, name="grades-remove"),
    path("open/", pane_tabs.source_tab, name="open"),
    path("files/", pane_tabs.files_tab, name="files"),
    path("runs/", pane_tabs.runs_tab, name="runs"),
    path("trace/", pane_tabs.trace_tab, name="trace"),
    path("trace/text/", traces.download_event_text, name="trace-text"),
    path("paper/", pane_tabs.paper_tab, name="paper-pane"),
    path("raw/", files.serve_raw_file, name="raw"),
    path("frame/", files.serve_figure_frame, name="frame"),
    path("coloured/", pane_tabs.coloured_source, name="coloured"),
]
case_routes = [
    path("", cases.show_case, name="case"),
    path("verdict/", verdicts.give_verdict, name="verdict"),
    path("ahead/", turning.prepare_next_page, name="case-ahead"),
    path("withdraw/", verdicts.withdraw_verdict, name="verdict-withdraw"),
    path("links/", cases.save_links, name="links"),
    path("leads/<uuid:lead_id>/", leads.answer_lead, name="lead-answer"),
    path("wording/", corrections.reword_claim, name="claim-reword"),
    path("targets/", corrections.add_target, name="target-add"),
    path("set-aside/", corrections.set_aside, name="case-set-aside"),
    path("bring-back/", corrections.bring_back, name="case-bring-back"),
]
site_routes = [
    path("submissions/<int:pk>/", revisions.go_to_latest_revision, name="submission"),
    path("submissions/<int:pk>/paper/", revisions.set_paper, name="submission-paper"),
    path(
        "submissions/<int:pk>/traces/<int:attachment_pk>/remove/",
        removing.remove_attachment,
        name="trace-remove",
    ),
    path("desk.css", styles.serve_desk_styles, name="desk-styles"),
]
