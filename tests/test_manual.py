"""The README and docs/ agree with each other and with the code."""

import re
from pathlib import Path

import comrak
import pytest
import typer

from reproof.cli.commands import app
from reviews.people import roster
from tests.support import acting

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def rendered(page):
    options = comrak.ExtensionOptions()
    options.table, options.header_id_prefix = True, ""
    return comrak.render_markdown(page.read_text(encoding="utf-8"), options)


def leads_somewhere(page, link):
    path, _, heading = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not heading or f'id="{heading}"' in rendered(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_relative_link_leads_somewhere(page):
    links = re.findall(r'(?:href|src)="(?!https?:)([^"]+)"', rendered(page))
    assert [link for link in links if not leads_somewhere(page, link)] == []


def test_the_readme_lists_every_page():
    readme = rendered(PAGES[0])
    assert [page.name for page in PAGES[1:] if f'"docs/{page.name}"' not in readme] == []


def test_every_command_is_listed():
    listed = re.findall(r"<code>([\w-]+)", rendered(ROOT / "docs/commands.md"))
    assert set(typer.main.get_command(app).commands) <= set(listed)


def test_the_example_files_load_together(owner, challenge):
    manual = (ROOT / "docs/formats.md").read_text(encoding="utf-8")
    claims, anchors, people = re.findall(r"```csv\n(.*?)```", manual, re.DOTALL)
    acting.load(owner, challenge, "claims", claims)
    assert acting.load(owner, challenge, "anchors", anchors).number("new") == 1
    assert len(roster.load_roster(owner, challenge, people.encode()).invitations) == 2


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_path_in_the_source_that_a_page_names_exists(page):
    folders = "reproof|reviews|workspaces|templates|static|benchmarks|tests"
    paths = re.findall(rf"`((?:{folders})/[\w/.-]*)`", page.read_text(encoding="utf-8"))
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_the_readme_quotes_the_findings_that_its_example_really_gets(commands):
    quoted = re.search(r"```text\n(.*?)```", PAGES[0].read_text(encoding="utf-8"), re.DOTALL)[1].splitlines()
    printed = commands.run("check", ROOT / "docs/example").stdout
    warnings = re.findall(r"warning \[.*", printed)
    assert len(warnings) == len(quoted) == 2
    for line, warning in zip(quoted, warnings, strict=True):
        start, end = line.split(" … ")
        assert (warning[: len(start)], warning[-len(end) :]) == (start, end)
