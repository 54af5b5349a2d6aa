"""`reproof import`: run one import job for each source, in this process, and list what came of it."""

import sys
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote
from uuid import UUID, uuid4

from django.conf import settings

from reproof import home
from reproof.cli.lookups import existing_challenge, new_challenge
from reproof.cli.terminal import EXIT_FAILED, fail, progress_bar, read_file, say, say_status
from reviews.challenges import challenges
from reviews.errors import ActionError
from reviews.jobs import retries, running
from reviews.models import Challenge, Job
from reviews.people import memberships
from reviews.sheets.files import MAX_BYTES, SheetError, decode_text_file
from reviews.submissions import import_totals, imports, works
from reviews.submissions.import_records import WorkChoice, WorkPreview
from reviews.submissions.imports import NamedSource
from workspaces import parallel
from workspaces.files import git_addresses, hub
from workspaces.garbage import collect_garbage_seldom
from workspaces.text.strings import format_count

_OUTCOMES = ("imported", "revised", "duplicate", "failed")


class _StartedImport(NamedTuple):
    source_name: str  # the path, the repository or the Space
    job: Job


class _ImportTally:
    """How many workspaces had each outcome, and how many of the new ones came with warnings."""

    def __init__(self) -> None:
        self.outcomes = Counter[str]()
        self.with_warnings = 0

    def add(self, row: import_totals.ImportRow) -> None:
        self.outcomes[row.outcome] += 1
        if row.heading == "warned":
            self.with_warnings += 1


def read_sources(
    places: list[str], space_ids: list[str], spaces_file: Path | None, *, ref: str, folder: str
) -> list[NamedSource]:
    """Return the paths, repositories and Spaces that the command names. A bad address ends it at once."""
    if (ref or folder) and not any(_is_address(place) for place in places):
        fail("--ref and --folder go with the address of a git repository.")
    sources: list[NamedSource] = [
        imports.read_git_address(place, ref=ref, folder=folder) if _is_address(place) else Path(place)
        for place in places
    ]
    return [*sources, *_space_references(space_ids, spaces_file)]


def _is_address(place: str) -> bool:
    """Say whether an argument is a git address. One without its "https://" must not also be a path."""
    starts_with_host = place.partition("/")[0].casefold() in settings.GIT_HOSTS
    return git_addresses.looks_like_address(place) or (starts_with_host and not Path(place).exists())


def read_choice(only: list[str], skip: list[str], merge: list[str]) -> WorkChoice | None:
    groups = [[name.strip() for name in names.split(",") if name.strip()] for names in merge]
    return works.make_choice(only, skip, [group for group in groups if group])


def import_sources(
    challenge_name: str,
    sources: list[NamedSource],
    choice: WorkChoice | None,
    *,
    paper_id: str,
    participant: str,
    again: bool,
) -> None:
    """Import paths, repositories and Spaces into a challenge, which is created if it is new."""
    if choice and len(sources) > 1:
        fail("--only, --skip and --merge go with one path or address at a time.")
    challenge = challenges.find_challenge(challenge_name) or new_challenge(challenge_name)
    group = uuid4()
    start_import = partial(
        imports.start_import,
        memberships.site_owner(),
        challenge,
        paper_id=paper_id,
        participant=participant,
        group=group,
        here=True,
        choice=choice,
        again=again,
    )
    # Each job is made only when its turn has come.
    unreached = iter(sources)
    try:
        tally = _run_imports(_StartedImport(str(source), start_import(source)) for source in unreached)
    except KeyboardInterrupt:
        if spaces := [source for source in unreached if isinstance(source, hub.SpaceReference)]:
            say(
                f"Noting the Spaces that are left. To go on: reproof import {challenge.slug} --retry",
                err=True,
            )
            _record_as_interrupted(start_import(space) for space in spaces)
        raise
    _finish(tally, challenge, group)


def _record_as_interrupted(jobs: Iterator[Job]) -> None:
    """Fail jobs that never began, so that a list which takes hours need not start over."""
    for job in jobs:
        running.record_stop(job, running.JobStoppedError("It was interrupted."))


def preview_sources(sources: list[NamedSource], *, paper_id: str, participant: str) -> None:
    """List the works of each source, and store nothing."""
    for source in sources:
        with progress_bar() as progress:
            result = imports.preview_source(source, progress, paper_id=paper_id, participant=participant)
        for preview in result.previews:
            say(f"{preview.folder or works.TOP}: {preview.title or preview.format}")
            say(f"  {preview.message or _describe_preview(preview)}")
        _show_remarks(result.notes)
        say(f"{format_count(len(result.previews), 'work')} in {source}. Nothing was imported.")


def _describe_preview(preview: WorkPreview) -> str:
    facts = [
        preview.format,
        f"write-up {preview.write_up}" if preview.write_up else "no write-up",
        f"paper {preview.paper_id}" if preview.paper_id else "paper not named",
        format_count(preview.targets or 0, "target"),
        f"by {preview.participant}",
    ]
    return ", ".join(facts)


def retry_imports(challenge_name: str) -> None:
    """Run each of a challenge's failed imports again, as it was first given."""
    challenge = existing_challenge(challenge_name)
    tally = _run_imports(_restart_failed_imports(challenge))
    _finish(tally, challenge, group=None)


def _space_references(space_ids: list[str], spaces_file: Path | None) -> list[hub.SpaceReference]:
    """Return the Spaces of `--space` and then of `--spaces`, each once."""
    from_file = _read_spaces_file(spaces_file) if spaces_file else []
    from_options = hub.parse_space_references("\n".join(space_ids))
    return list(dict.fromkeys([*from_options, *from_file]))


def _read_spaces_file(file: Path) -> list[hub.SpaceReference]:
    try:
        references = hub.parse_space_references(decode_text_file(read_file(file, MAX_BYTES)))
    except SheetError:
        fail(f"{file}: a list of Spaces is plain text, one to a line.")
    if not references:
        fail(f"{file}: the list has no Space in it.")
    return references


def _restart_failed_imports(challenge: Challenge) -> Iterator[_StartedImport]:
    """Yield each failed import that can be tried again, restarting it only when its turn has come."""
    owner = memberships.site_owner()
    failed_jobs = list(challenge.jobs.failed().filter(kind=imports.IMPORT_JOB.name).order_by("pk"))
    for job in failed_jobs:
        source_name = imports.IMPORT_JOB.payload_of(job).path or job.title
        try:
            yield _StartedImport(source_name, retries.retry_job(owner, job, here=True))
        except ActionError as error:
            say_status("skipped", f"{source_name}: {error}", colour="yellow", err=True)


def _run_imports(started_imports: Iterator[_StartedImport]) -> _ImportTally:
    """Run the jobs one after another, and list each workspace that an earlier try had not settled."""
    collect_garbage_seldom()
    tally = _ImportTally()
    for source_name, job in started_imports:
        settled_before = [workspace for workspace in imports.workspace_results(job) if workspace.is_settled]
        import_in_parallel = partial(imports.run_import_job, processes=parallel.worker_process_count())
        with progress_bar() as progress:
            running.perform_job(job, progress, handler=import_in_parallel)
        for row in import_totals.import_rows([job]):
            if row.workspace not in settled_before:
                tally.add(row)
                _show_import_row(source_name, row)
        if job_result := imports.IMPORT_JOB.result_of(job):
            _show_remarks(job_result.notes)
    return tally


def _show_import_row(source_name: str, row: import_totals.ImportRow) -> None:
    workspace = row.workspace
    if row.outcome == "failed":
        say_status("failed", f"{source_name} {workspace.name}: {row.message}", colour="red", err=True)
        return
    commit = f", at commit {row.commit}" if row.commit else ""
    say_status(
        row.outcome,
        f"{workspace.name}: submission {workspace.submission}, "
        f"revision {workspace.revision}, by {workspace.participant}{commit}",
    )
    _show_remarks([remark for remark in (row.message, *row.warnings) if remark])


def _show_remarks(remarks: list[str]) -> None:
    for remark in remarks:
        say_status("", remark, colour="yellow")


def _finish(tally: _ImportTally, challenge: Challenge, group: UUID | None) -> None:
    """Print the totals, and exit with 1 if any workspace failed."""
    outcomes = tally.outcomes
    if outcomes["failed"]:
        say(f"To try only the failures again: reproof import {challenge.slug} --retry", err=True)
    if outcomes.total() > 1:
        new_count = outcomes["imported"] + outcomes["revised"]
        if new_count:
            about_new = f"of the {new_count} that are new, {tally.with_warnings} with warnings"
        else:
            about_new = "none is new"
        say(f"{outcomes.total()} in all, and {about_new}: {_totals_url(challenge, group)}")
    say(", ".join(f"{outcomes[outcome]} {outcome}" for outcome in _OUTCOMES))
    if outcomes["failed"]:
        sys.exit(EXIT_FAILED)


def _totals_url(challenge: Challenge, group: UUID | None) -> str:
    """Return the address of the page that lists a challenge's imports, or only one group of them."""
    # `reverse` would load every view, which takes as long as importing ten works.
    url = f"{home.site_url()}/challenges/{quote(challenge.slug)}/imports/"
    return f"{url}?group={group}" if group else url
