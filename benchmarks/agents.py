"""Time each tool of `reproof mcp` beside the API requests behind it. See docs/performance.md.

uv run python -m benchmarks.agents [--repeats 30]
"""

import argparse
import statistics
import sys
import tempfile
import time
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

import anyio
import httpx2
from mcp import Client, StdioServerParameters

from benchmarks.challenge import importing
from benchmarks.challenge.figures import Figure
from benchmarks.challenge.sites import SLUG, Site
from reproof.agents.server.serving import build_server
from reproof.agents.server.site import AgentSite

MAX_RATIO = 2
_SCALE = 0.005  # 34 submissions
_SETTINGS = {"REPROOF_MAX_REQUESTS_PER_MINUTE": "1000000"}

Arguments = dict[str, Any]


def calls_to_time(site: AgentSite, workspace: Path) -> dict[str, Arguments]:
    """Return each tool's arguments. They name the first case whose submission has a trace."""
    cases = site.get_page(f"challenges/{SLUG}/cases/", limit=500).rows
    case = next(case for case in cases if site.get_page(f"revisions/{case['revision']}/traces/").rows)
    overview = site.get(f"cases/{case['id']}/overview/")
    path = overview["targets"][0]["at"].partition("#")[0]
    text = site.get(f"revisions/{case['revision']}/passage/", at=path)["blocks"][0]["text"]
    quotation = {"at": path, "quote": max(text.split("\n"), key=len)[:200].rpartition(" ")[0]}
    on_case = {"case": case["id"]}
    filed = on_case | {"model": "benchmark", "quotations": [quotation]}
    return {
        "list_claims": {"paper": overview["paper"]["public_id"]},
        "get_job": {"job": site.get_page(f"challenges/{SLUG}/jobs/", kind="import").rows[0]["id"]},
        "get_feedback": {"submission": case["submission"]},
        "list_cases": {},
        "get_case": on_case,
        "read_evidence": on_case | {"at": path},
        "search_evidence": on_case | {"query": "error"},
        "read_trace": on_case,
        "file_lead": filed | {"text": "This may be wrong."},
        "file_opinion": filed | {"value": "toy", "reasons": "It is small."},
        "submit": {"path": str(workspace)},  # last, since its imports would slow the others
    }


async def call(client: Client, tool: str, arguments: Arguments) -> None:
    result = await client.call_tool(tool, arguments)
    if result.is_error:
        sys.exit(f"{tool} failed: {result.content}")


async def requests_behind(site: AgentSite, tool: str, arguments: Arguments) -> list[httpx2.Request]:
    """Return the requests that a tool sends once it has been called before, as a server in this process."""
    requests: list[httpx2.Request] = []

    def keep(request: httpx2.Request) -> None:
        request.read()
        requests.append(request)

    async with Client(build_server(site)) as client:
        await call(client, tool, arguments)
        site.client.http.event_hooks = {"request": [keep]}
        await call(client, tool, arguments)
        site.client.http.event_hooks = {}
    return requests


def send_again(site: AgentSite, requests: list[httpx2.Request]) -> None:
    for request in requests:
        request.headers.pop("Idempotency-Key", None)  # or an upload would only be looked up
        site.client.http.send(request).raise_for_status().json()


async def measure(address: str, token: str, workspace: Path, repeats: int) -> AsyncIterator[Figure]:
    """Yield a figure for each tool. A call to the real process and its requests alone take turns."""
    site = AgentSite(address, token)
    process = StdioServerParameters(
        command=sys.executable, args=["-m", "reproof", "mcp", "--url", address], env={"REPROOF_TOKEN": token}
    )
    async with Client(process) as client:
        for tool, arguments in calls_to_time(site, workspace).items():
            requests = await requests_behind(site, tool, arguments)
            by_tool, by_api = [], []
            for _ in range(repeats):
                start = time.perf_counter()
                await call(client, tool, arguments)
                between = time.perf_counter()
                send_again(site, requests)
                by_tool.append(between - start)
                by_api.append(time.perf_counter() - between)
            tool_ms, api_ms = (statistics.median(times) * 1000 for times in (by_tool, by_api))
            measured = (
                f"{tool_ms:.0f} ms; {len(requests)} by the API {api_ms:.0f} ms: {tool_ms / api_ms:.2f}×"
            )
            yield Figure(tool, measured, tool_ms <= MAX_RATIO * api_ms)


async def print_figures(folder: Path, repeats: int) -> bool:
    """Print the table as Markdown, and say whether every target holds."""
    corpus = importing.corpus_in(folder / "corpus", _SCALE, seed=0)
    site = importing.build_challenge(Site(folder / "site", settings=_SETTINGS), corpus, _SCALE).site
    token = site.run("token", "--agent").output.strip()
    workspace = min(path.parent for path in corpus.late.glob("*/*"))
    all_hold = True
    print("| Tool | Measured | Target |\n|---|---|---|", flush=True)
    with site.serving() as address:
        async for figure in measure(address, token, workspace, repeats):
            all_hold = all_hold and bool(figure.holds)
            print(figure, flush=True)
    return all_hold


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--repeats", type=int, default=30)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="reproof-benchmark-") as scratch:
        return 0 if anyio.run(print_figures, Path(scratch), options.repeats) else 1


if __name__ == "__main__":
    sys.exit(main())
