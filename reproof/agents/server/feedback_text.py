"""What came of an upload, and what reviewers said of it, in words for a model."""

from reproof.agents.server.case_text import finding_line
from reproof.agents.server.replies import fenced, joined, placed, reply, section
from reproof.agents.server.site import Json
from workspaces.evidence.outcomes import OUTCOME_WORDS
from workspaces.text.strings import format_count, one_line

_MAX_WORKS_NAMED = 50
_OUTCOMES_OF_IMPORT = {"imported": "is imported", "revised": "is revised", "duplicate": "was there already"}
_IF_IT_NEEDS_A_PAPER = "If a work needs a paper, submit it again with `paper`, whose id list_claims gives."


def has_ended(job: Json) -> bool:
    return job["state"] in ("done", "failed")


def describe_job(job: Json) -> str:
    if not has_ended(job):
        return f"Job {job['id']} is {job['state']}. Call get_job to wait for it."
    if job["state"] == "failed":
        advice = "Mend that, try check_workspace, and submit again."
        return reply(f"Job {job['id']} failed:", fenced([job["error"] or "No reason was recorded."]), advice)
    works = job["workspaces"]
    if not works:
        return f"Job {job['id']} is done."
    lines = [*map(_work_line, works[:_MAX_WORKS_NAMED]), *job["notes"]]
    failed_count = sum(1 for work in works if work["outcome"] == "failed")
    return reply(
        f"Job {job['id']} is done: {format_count(len(works), 'work')}, of which {failed_count} failed.",
        fenced(lines),
        f"The rest are listed at {job['url']}" if len(works) > _MAX_WORKS_NAMED else "",
        _IF_IT_NEEDS_A_PAPER if any(work["submission"] and work["message"] for work in works) else "",
        "get_feedback has what the site's checks found, and later the verdicts.",
    )


def _work_line(work: Json) -> str:
    if work["outcome"] == "failed":
        return f"{work['name']} failed: {work['message']}"
    filed_as = f"submission {work['submission']}, revision {work['revision_number']}"
    outcome = _OUTCOMES_OF_IMPORT[work["outcome"]]
    return joined(f"{work['name']} {outcome}: {filed_as}", work["url"], work["message"])


def describe_feedback(
    submission: Json, *, revision: Json, results: list[Json], messages: list[Json], findings: list[Json]
) -> str:
    anchors = [
        placed(
            joined(f"- {each['anchor']}: {OUTCOME_WORDS[each['result']]}", each["value"], each["why"]),
            each["at"],
        )
        for each in revision["observations"]
    ]
    lines = [
        f"{one_line(submission['title'])}, revision {revision['number']}",
        *section("Verdicts that were released", (_result_text(each, revision) for each in results)),
        *section("Questions and notices", map(_message_text, messages)),
        *section("Anchors", anchors),
        *section("Findings of the checks, which are no verdict", map(finding_line, findings)),
    ]
    released = (
        f"{format_count(len(results), 'verdict')} released" if results else "No verdict is released yet"
    )
    return reply(
        f"{released}. The submission's page is {submission['url']}",
        "It has no paper yet. Submit it again with `paper`." if submission["paper"] is None else "",
        fenced(lines),
        "Only a person can answer a question or a notice, on its page." if messages else "",
    )


def _result_text(result: Json, latest_revision: Json) -> str:
    lines = [f"- Claim {result['position']}: {result['value'].capitalize()}. {one_line(result['text'], 150)}"]
    if result["revision_number"] != latest_revision["number"]:
        lines.append(f"  This was released for revision {result['revision_number']}, not for the latest.")
    for grounds in result["grounds"]:
        places = ", ".join(citation["at"] for citation in grounds["citations"])
        reduced = grounds["reduced"] and f"Reduced: {grounds['reduced']}"
        lines.append(placed(joined(f"  {grounds['reasons']}", reduced), places))
    return "\n".join(lines)


def _message_text(message: Json) -> str:
    kind = "Question" if message["kind"] == "question" else "Notice of a Falsified"
    lines = [
        joined(
            f"- {kind} on claim {message['position']}: {message['text']}",
            "it no longer stands" if message["has_ended"] else "",
            message["due_at"] and f"answer by {message['due_at']}",
            message["url"],
        ),
        *(f"  Answer: {answer['text']}" for answer in message["answers"]),
    ]
    return "\n".join(lines)
