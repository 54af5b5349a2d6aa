import json
import os
import re
import subprocess
import sys
from collections import Counter

from django.core.management import call_command
from django.test import Client
from drf_spectacular.management.commands.spectacular import Command

from reviews.api import schema
from reviews.api.urls import ENDPOINTS, RUNNER_ENDPOINTS

# The domain refuses much that a schema cannot describe, such as a file that is not a table.
UNFIT_CHECKS = "positive_data_acceptance"
EXAMPLES = os.environ.get("SCHEMATHESIS_EXAMPLES")


def test_the_schema_is_valid_and_needs_no_token(tmp_path):
    call_command(Command(), validate=True, fail_on_warn=True, file=tmp_path / "schema.yml")
    assert len(Client().get("/api/v1/schema/").json()["paths"]) == len(ENDPOINTS | RUNNER_ENDPOINTS)


def test_the_reference_page_has_every_operation_and_no_dead_link():
    page = Client().get("/api/v1/docs/").text
    paths = schema.openapi_document()["paths"]
    names = {op["operationId"] for methods in paths.values() for op in methods.values()}
    assert names | set(re.findall(r'href="#(\w+)"', page)) <= set(re.findall(r'id="(\w+)"', page))
    assert not re.search(r'(src|href)="(https?:)?//', page)


def test_schemathesis_finds_no_server_error_or_schema_violation(
    populated, api, live_server, tmp_path, monkeypatch
):
    """Most requests name real rows, or all would end at 404. SCHEMATHESIS_EXAMPLES=60 makes a long run."""
    monkeypatch.setenv("REPROOF_MAX_REQUESTS_PER_MINUTE", "1000000")
    ids = dict(populated.ids)
    lead = ids.pop("leads")
    item = api.all(f"revisions/{ids['revisions']}/grades/")[0]
    guarded = (f"cases/{ids['cases']}/", f"members/{ids['members']}/", "challenges/spring/policy/")
    real = {
        "path.slug": ["spring"],
        "path.lead": [str(lead)],
        "path.number": [1],
        "path.sequence": [1, 6],
        "query.path": ["notes.md", "run.jsonl"],
        "query.q": ["key", "error"],
        "body.item": [item["key"]],
        "body.seen": [item["seen"], *(api.get(path)["seen"] for path in guarded)],
        "body.member": [ids["members"]],
    }
    known = real | {noun: [pk if isinstance(pk, int) else str(pk)] for noun, pk in ids.items()}

    def drawn(name):
        return f'{{ dictionary = "{name.replace(".", "_")}", probability = 0.9 }}'

    config = [f"dictionaries.{name.replace('.', '_')}.values = {values}" for name, values in known.items()]
    config += ["[parameters]", *(f'"{name}" = {drawn(name)}' for name in real)]
    for noun in ids:
        config += ["[[operations]]", f'include-path-regex = "^/api/v1/{noun}/"']
        config += [f'parameters = {{ "path.id" = {drawn(noun)} }}']
    (tmp_path / "schemathesis.toml").write_text("\n".join(config))
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{live_server.url}/api/v1/schema/"]
    command += [
        "--header",
        f"Authorization: Bearer {api.secret}",
        "--checks",
        "all",
        "--exclude-checks",
        UNFIT_CHECKS,
    ]
    command += ["--seed", "1", "--generation-database", "none", "--suppress-health-check", "all"]
    command += ["--max-examples", EXAMPLES] if EXAMPLES else ["--max-examples", "6", "--phases", "fuzzing"]
    command += ["--report-har-path", "calls.har"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    print(done.stdout)
    assert done.returncode == 0, done.stderr
    calls = json.loads((tmp_path / "calls.har").read_text())["log"]["entries"]
    statuses = Counter(call["response"]["status"] for call in calls)
    print(statuses)
    assert statuses[200] > len(ENDPOINTS)  # real rows were reached
