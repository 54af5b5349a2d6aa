"""The commands that work on a challenge: `import`, `load`, `export` and `report`. They run their own jobs."""

import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from reproof import home
from reproof.cli import rubrics, site
from reproof.cli.terminal import fail, progress_bar, read_file, say

if TYPE_CHECKING:
    from reviews.domain.loading import Plan
    from reviews.models import Challenge

Name = Annotated[str, typer.Argument(metavar="CHALLENGE", help="The challenge's name or address.")]


def import_(
    name: Name,
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Folders, zips, tars or traces.")],
    paper: Annotated[str, typer.Option(metavar="ID", help="The paper, whatever the files say.")] = "",
    participant: Annotated[str, typer.Option(metavar="NAME", help="Who submitted.")] = "",
    demo: site.Demo = False,
) -> None:
    """Import every workspace found, creating the challenge if it is new. Exits with 1 if any failed."""
    with site.opened(demo=demo):
        from reviews.domain import challenges, imports, jobs, people

        owner, totals = people.site_owner(), Counter[str]()
        challenge = challenges.find(name) or _create(name)
        for path in paths:
            with progress_bar() as progress:
                job = imports.start(owner, challenge, path, paper_id=paper, participant=participant)
                jobs.perform(job, imports.run, progress)
            for found in job.result.get("workspaces") or [{"outcome": "failed", "message": job.error}]:
                totals[found["outcome"]] += 1
                if found["outcome"] == "failed":
                    say(
                        f"failed     {path} {found.get('name', '')}: {found['message']}",
                        colour="red",
                        err=True,
                    )
                    continue
                say(
                    f"{found['outcome']:<10} {found['name']}: submission {found['submission']}, "
                    f"revision {found['revision']}, by {found['participant']}"
                )
                if found["message"]:
                    say(f"{'':<10} {found['message']}", colour="yellow")
            for note in job.result.get("notes", ()):
                say(f"{'':<10} {note}", colour="yellow")
        say(
            ", ".join(
                f"{totals[outcome]} {outcome}" for outcome in ("imported", "revised", "duplicate", "failed")
            )
        )
        raise typer.Exit(1 if totals["failed"] else 0)


def load(
    name: Name,
    kind: Annotated[
        Literal["claims", "anchors", "rubric", "judge"],
        typer.Argument(metavar="KIND", help="claims, anchors, rubric or judge."),
    ],
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="CSV or xlsx; for claims, JSON too; else JSON.")
    ],
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show how it is read, and change nothing.")
    ] = False,
    paper: Annotated[str, typer.Option(metavar="ID", help="The paper, if the file does not name it.")] = "",
    reason: Annotated[str, typer.Option(help="Why earlier versions change.")] = "",
    participant: Annotated[str, typer.Option(metavar="NAME", help="Whose work a judge graded.")] = "",
    demo: site.Demo = False,
) -> None:
    """Load official claims, anchors, a rubric or a judge's grades: all of the file, or none of it."""
    with site.opened(demo=demo):
        if kind == "rubric":
            rubrics.load_rubric(name, file, paper_id=paper, reason=reason, dry_run=dry_run)
            return
        if kind == "judge":
            rubrics.load_grades(name, file, paper_id=paper, participant=participant, dry_run=dry_run)
            return
        from reviews.domain import challenges, loading, people
        from reviews.models import Challenge
        from reviews.sheets.files import MAX_BYTES, SheetError

        sheet = loading.Sheet(kind, file.name, read_file(file, MAX_BYTES), paper)
        challenge = challenges.find(name)
        try:
            plan = loading.plan(challenge or Challenge(), sheet)
            if not dry_run:
                owner = people.site_owner()
                challenge = challenge or _create(name)
                plan = loading.load(
                    owner, challenge, sheet, reason=reason or f"Loaded from {file.name}", here=True
                )
        except SheetError as error:
            fail(*(f"{file.name}: {problem}" for problem in error.problems))
        _show_plan(plan, in_full=dry_run)
        for warning in plan.warnings:
            say(warning, colour="yellow", err=True)
        say(f"{plan.summary}." + (" Nothing was loaded." if dry_run else ""))


def _show_plan(plan: "Plan", *, in_full: bool) -> None:
    from reviews.domain.loading import ClaimsChange
    from workspaces.text import count

    for change in plan.changes:
        if isinstance(change, ClaimsChange):
            say(f"{change.status:<10} {change.listed.ids[0]}: {count(len(change.listed.claims), 'claim')}")
            for position, (text, status, earlier) in enumerate(change.lines if in_full else (), 1):
                say(f"{status:>12} {'' if status == 'removed' else position:>3}  {text}")
                if earlier:
                    say(f"{'was':>12}      {earlier}")
        else:
            spec = change.row.spec
            claim = f", claim {spec.claim_position}" if spec.claim_position else ""
            flips = f" (changes {count(change.flips, 'result')})" if change.flips else ""
            read_as = f"{spec.metric or '(a reviewer picks the metric)'}, {spec.rule}"
            say(f"{change.status:<10} {change.row.paper}{claim}, {spec.key}: {read_as}{flips}")


def export(
    name: Name,
    kind: Annotated[Literal["cases", "grades"], typer.Argument(metavar="KIND", help="cases or grades.")],
    file_format: Annotated[Literal["csv", "json"], typer.Option("--format")] = "csv",
    demo: site.Demo = False,
) -> None:
    """Write a challenge's cases or rubric grades to standard output, in UTF-8."""
    with site.opened(demo=demo or home.has_only_demo()):
        from reviews.domain import exports, grade_exports, people

        list_rows, columns = {
            "cases": (exports.case_rows, exports.CASE_COLUMNS),
            "grades": (grade_exports.rows, grade_exports.COLUMNS),
        }[kind]
        rows = list_rows(people.site_owner(), _existing(name))
        sys.stdout.buffer.write(exports.render(rows, columns, file_format).encode())


def report(
    name: Name,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write the PDFs.")],
    key: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Sign with this PKCS#12 file from now on.")
    ] = None,
    passphrase: Annotated[str, typer.Option(envvar="REPROOF_KEY_PASSPHRASE", help="The key file's.")] = "",
    demo: site.Demo = False,
) -> None:
    """Write one signed PDF for each submission. Exits with 1 if any failed."""
    with site.opened(demo=demo or home.has_only_demo()):
        from reviews.domain import access, challenges, jobs, people, reports
        from reviews.models import Report
        from reviews.reports import keys, typesetting
        from workspaces import store

        owner, challenge, failed = people.site_owner(), _existing(name), False
        if problem := typesetting.missing_library():
            fail(problem, code=1)
        if key:
            challenges.set_signing_key(owner, challenge, read_file(key, keys.MAX_FILE_BYTES), passphrase)
        try:
            out.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            fail(f"{out}: {error.strerror}.")
        for submission in access.reviewable_by(owner).filter(challenge=challenge).order_by("pk"):
            with progress_bar() as progress:
                job = jobs.perform(reports.start(owner, submission, here=True), reports.run, progress)
            if job.error:
                failed = True
                say(f"Submission {submission.pk}: {job.error}", colour="red", err=True)
                continue
            issued = Report.objects.get(uuid=job.result["report"])
            (out / issued.filename).write_bytes(store.read(issued.sha256))
            say(str(out / issued.filename))
            for warning in issued.warnings:
                say(warning, colour="yellow", err=True)
        raise typer.Exit(1 if failed else 0)


def _create(name: str) -> "Challenge":
    from reviews.domain import challenges, people

    challenge = challenges.create(people.site_owner(), name)
    say(f"Created the challenge “{challenge}”.")
    return challenge


def _existing(name: str) -> "Challenge":
    from reviews.domain import challenges
    from reviews.models import Challenge

    known = ", ".join(Challenge.objects.values_list("slug", flat=True)) or "none"
    return challenges.find(name) or fail(f"There is no challenge “{name}”. This site has: {known}.")
