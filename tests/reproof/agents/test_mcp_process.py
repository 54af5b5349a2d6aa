"""`reproof mcp` as a client starts it."""

import sys

import pytest
from mcp import StdioServerParameters

from reviews.accounts import tokens
from tests.reproof.agents.connecting import connected
from tests.support import making
from tests.support.running import Site

TOOLS = (
    "check_workspace list_claims submit get_job get_feedback "
    "list_cases get_case read_evidence search_evidence read_trace file_lead file_opinion"
)


@pytest.mark.parametrize(("mode", "protocol"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
def test_the_server_speaks_both_protocols(live_server, reviewer, case, tmp_path, mode, protocol):
    token = tokens.create_token(reviewer, "an agent", is_agent=True)
    process = StdioServerParameters(
        command=sys.executable,
        args=["-m", "reproof", "mcp", "--url", live_server.url],
        env={"REPROOF_TOKEN": token, "REPROOF_DATA": str(tmp_path / "data")},
    )
    folder = making.write_folder(tmp_path / "waves", making.replication())
    with connected(process, mode=mode) as agent:
        assert agent.client.protocol_version == protocol
        assert [tool.name for tool in agent.ask("list_tools").tools] == TOOLS.split()
        prompt = agent.ask("get_prompt", "review", {"cases": "case {7}"}).messages[0].content.text
        assert prompt.startswith("Review case {7} in Reproof.")
        assert "no argument" in agent.refused("get_case", id=case.pk)
        assert "outside" in agent.call("get_case", case=case.pk)
        assert "1 work read" in agent.call("check_workspace", path=str(folder))
    assert not (tmp_path / "data").exists()


@pytest.mark.e2e
def test_a_mistyped_address_is_refused_at_once_and_no_other_command_loads_the_sdk(tmp_path):
    assert "--url needs a whole address" in Site(tmp_path).run("mcp", "--url", "example.org", code=2).stderr
    timed = Site(tmp_path, [sys.executable, "-X", "importtime", "-m", "reproof"])
    loaded = {line.rpartition("|")[2].strip() for line in timed.run("token").stderr.splitlines()}
    assert ("reproof.cli.commands.agents" in loaded, "mcp" in loaded) == (True, False)
