"""A submitting agent's tools."""

import re

from reproof.agents.server.serving import build_server
from reproof.agents.server.site import AgentSite
from reviews.models import Job, Submission
from tests.reproof.agents.connecting import connected, cursor_in
from tests.support import acting, making, releasing, tracing
from tests.support.running import free_port


def test_a_work_is_checked_with_no_site(tmp_path):
    folder = making.write_folder(tmp_path / "waves", making.replication())
    anchors = making.write(tmp_path / "anchors.csv", acting.ANCHORS.encode())
    with connected(build_server(AgentSite("", ""))) as agent:
        checked = agent.call("check_workspace", path=str(folder), anchors_file=str(anchors))
        assert "Completion gate, checked again: pass" in checked
        assert "- wave: outside." in checked
        assert "own rule rel_error <= 0.05: pass" in checked

        assert "no such file" in agent.refused("check_workspace", path=str(tmp_path / "absent"))
        assert "No such file" in agent.refused("check_workspace", path=str(folder), claims_file="absent.csv")
        anchors.write_text("not,an\nanchors,file\n")
        assert "cannot be used" in agent.refused(
            "check_workspace", path=str(folder), anchors_file=str(anchors)
        )
        assert "reproof mcp --url" in agent.refused("list_claims")


def test_a_long_check_is_paged_and_masks_secrets(tmp_path):
    bodies = [f"**Verdict: verified.** The key {tracing.SECRET} works." for _ in range(130)]
    folder = making.write_folder(tmp_path / "book", making.logbook(*bodies))
    with connected(build_server(AgentSite("", ""))) as agent:
        pages = [agent.call("check_workspace", path=str(folder))]
        while cursor := cursor_in(pages[-1]):
            pages.append(agent.call("check_workspace", path=str(folder), cursor=cursor))
    whole = "\n".join(pages)
    assert len(pages) > 1
    assert len(re.findall(r"^- Claim \d+ \[", whole, re.MULTILINE)) == 130
    assert tracing.SECRET not in whole


def test_a_missing_token_and_a_site_that_is_down_are_named():
    address = f"http://127.0.0.1:{free_port()}"
    with connected(build_server(AgentSite(f"{address}/challenges/spring/", ""))) as agent:
        assert f"{address}/account/tokens/" in agent.refused("list_cases")
    with connected(build_server(AgentSite(address, "reproof_0"))) as agent:
        assert f"{address} did not answer" in agent.refused("list_cases")


def test_a_role_has_only_its_own_tools_and_prompt():
    with connected(build_server(AgentSite("", ""), role="reviewer")) as agent:
        tools = agent.ask("list_tools").tools
        assert [prompt.name for prompt in agent.ask("list_prompts").prompts] == ["review"]
    assert [tool.name for tool in tools if not tool.annotations.read_only_hint] == [
        "file_lead",
        "file_opinion",
    ]
    assert not [tool for tool in tools if tool.name in ("submit", "check_workspace")]


def test_a_work_is_submitted_revised_and_heard_back_on(agent_of, owner, submitter, challenge, tmp_path):
    acting.load(owner, challenge, "claims", acting.CLAIMS)
    acting.load(owner, challenge, "anchors", acting.ANCHORS)
    agent = agent_of(submitter)

    def submit(files, name, **options):
        uploaded = agent.call("submit", path=str(making.write_folder(tmp_path / name, files)), **options)
        return agent.call("get_job", job=int(re.search(r"Job (\d+)", uploaded)[1]))

    claims = agent.call("list_claims", paper=f"https://arxiv.org/abs/{making.PAPER}")
    assert ("2 claims and 1 anchor" in claims, "<= 1% | key rel_error" in claims) == (True, True)
    assert "no paper with that id" in agent.refused("list_claims", paper="2601.99999")
    assert "Nothing has been submitted" in agent.call("get_feedback")

    assert "is imported" in submit(making.replication() | {".git/config": b"private"}, "first")
    submission = Submission.objects.get()
    assert submission.latest.workspace.digest == making.found_in(making.replication())[0].tree.digest
    assert "was there already" in submit(making.replication(), "first")
    assert "revision 2" in submit(making.replication("0.03"), "second", revises=submission.pk)
    assert f"submission {submission.pk} | " in agent.call("get_feedback")

    acting.judge(
        owner, acting.case_of(Submission.objects.get()), "toy", "The grid is coarse.", reduced="Grid."
    )
    unreleased = agent.call("get_feedback", submission=submission.pk)
    assert ("No verdict is released yet" in unreleased, "coarse" in unreleased) == (True, False)
    assert "- wave: outside | 0.03" in unreleased
    releasing.release(owner, challenge)
    assert "The grid is coarse. | Reduced: Grid." in agent.call("get_feedback", submission=submission.pk)
    assert "released for revision" not in agent.call("get_feedback", submission=submission.pk)
    submit(making.replication("0.001"), "third", revises=submission.pk)
    assert "released for revision 2, not for the latest" in agent.call(
        "get_feedback", submission=submission.pk
    )


def test_an_agent_is_told_which_numbers_lack_a_source_and_how_to_name_the_paper(
    agent_of, owner, submitter, challenge, tmp_path
):
    acting.load(owner, challenge, "claims", acting.CLAIMS)
    files = {
        "README.md": b"# Waves\n\n## Claim 1\n\nThe error is 0.0123.\n\nOur speed-up is 7.654.\n",
        "results/wave.json": b'{"error": 0.0123}',
    }
    path = str(making.write_folder(tmp_path / "waves", files))
    agent = agent_of(submitter)
    checked = agent.call("check_workspace", path=path, paper=making.PAPER)
    assert "no source was found:\n- 7.654 [README.md#L7]\n\n" in checked
    assert "No anchors were applied" in checked

    for options, is_advised in (({}, True), ({"paper": making.PAPER}, False)):
        agent.call("submit", path=path, **options)
        outcome = agent.call("get_job", job=Job.objects.filter(kind="import").latest("pk").pk)
        assert ("submit it again with `paper`" in outcome) == is_advised
    assert Submission.objects.get().paper.public_id == making.PAPER


def test_a_picture_is_packed_as_it_is_and_arrives_whole(agent_of, submitter, tmp_path):
    files = making.replication() | {"figures/größe.png": b"\x89PNG" * 500}
    agent_of(submitter).call("submit", path=str(making.write_folder(tmp_path / "waves", files)))
    acting.run_jobs()
    assert Submission.objects.get().latest.workspace.digest == making.found_in(files)[0].tree.digest


def test_what_the_site_would_refuse_is_not_sent(agent_of, submitter, tmp_path, monkeypatch):
    agent = agent_of(submitter)
    (tmp_path / "empty").mkdir()
    assert "cannot be read as a submission" in agent.refused("submit", path=str(tmp_path / "empty"))
    monkeypatch.setenv("REPROOF_MAX_UPLOAD_BYTES", "1000")
    folder = making.write_folder(tmp_path / "waves", making.replication())
    assert "the limit is 1 kB" in agent.refused("submit", path=str(folder))
    assert not Job.objects.exists()


def test_a_fault_of_our_own_is_named_without_its_text(monkeypatch):
    monkeypatch.setattr(AgentSite, "challenge_path", lambda *_, **__: {}["a secret"])
    with connected(build_server(AgentSite("", ""))) as agent:
        refusal = agent.refused("list_claims")
    assert ("a fault in Reproof (KeyError)" in refusal, "secret" in refusal) == (True, False)


def test_a_virtual_environment_is_pointed_out_before_it_is_uploaded(tmp_path):
    folder = making.write_folder(
        tmp_path / "waves", making.replication() | {"env/pyvenv.cfg": b"home = /usr"}
    )
    with connected(build_server(AgentSite("", ""))) as agent:
        assert "env/ is a virtual environment" in agent.call("check_workspace", path=str(folder))
