"""Time a long trace from import to the screen, and measure the memory that importing a large one takes.

    uv run python benchmarks/traces.py [--events 20000] [--megabytes 500] [--runs 5] [--trace FILE]

Needs Chromium, and Linux or macOS. Everything goes through the `reproof` command, with data of its own.
"""

import argparse
import json
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count, islice
from pathlib import Path

REPROOF = (sys.executable, "-m", "reproof")
MARKER = "FIRSTCONTENTMARKER"
WORDS = ("train", "loss", "metric", "seed", "split", "model", "result", "table", "epoch", "data", "test")


def steps(output_words: int) -> Iterator[str]:
    """A Claude Code session. Each step is two events: a reply, and a command with its output."""
    chance = random.Random(0)

    def words(number: int) -> str:
        return " ".join(chance.choices(WORDS, k=number))

    for n in count():
        reply = {"type": "text", "text": f"{MARKER if n == 0 else ''} step {n} {words(50)}"}
        command = {"command": f"python run.py --seed {n}"}
        call = {"type": "tool_use", "id": f"c{n}", "name": "Bash", "input": command}
        result = {"type": "tool_result", "tool_use_id": f"c{n}", "content": words(output_words)}
        messages = {
            "assistant": {"id": f"m{n}", "content": [reply, call], "usage": {"output_tokens": 80}},
            "user": {"content": [result]},
        }
        yield "".join(
            json.dumps({"type": kind, "sessionId": "s", "parentUuid": None, "message": message}) + "\n"
            for kind, message in messages.items()
        )


def environment(folder: Path) -> dict[str, str]:
    inherited = {k: v for k, v in os.environ.items() if not re.match("DATABASE_URL|DJANGO_|REPROOF_", k)}
    return inherited | {"REPROOF_DATA": str(folder / "data")}


def measure_import(trace: Path, folder: Path) -> dict[str, float]:
    """The whole command, start-up included, on a database that is already migrated."""
    subprocess.run([*REPROOF, "login"], env=environment(folder), check=True, capture_output=True)
    start = time.perf_counter()
    command = [*REPROOF, "import", "benchmark", str(trace)]
    process = subprocess.Popen(command, env=environment(folder), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("The import failed.")
    return {
        "file_mb": round(trace.stat().st_size / 1e6, 1),
        "import_seconds": round(time.perf_counter() - start, 1),
        "peak_memory_mb": round(usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6),
    }


@contextmanager
def serving(folder: Path) -> Iterator[tuple[str, str]]:
    """The site's address, and a link that signs in."""
    log = folder / "serve.log"
    command = [*REPROOF, "serve", "--port", "0"]
    with log.open("w") as out, subprocess.Popen(command, env=environment(folder), stdout=out) as server:
        try:
            while not (link := re.search(r"(http://[^/]+)\S+token=\S+", log.read_text())):
                if server.poll() is not None:
                    sys.exit("The site did not start.")
                time.sleep(0.1)
            yield link[1], link[0]
        finally:
            server.terminate()


def measure_screen(folder: Path, runs: int) -> dict[str, object]:
    """From navigation until the first reply is in the page's rendered text, with an empty cache each time."""
    from playwright.sync_api import sync_playwright

    times = []
    with serving(folder) as (address, link), sync_playwright() as playwright:
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-quic", offline]
        )
        signing_in = browser.new_page()
        signing_in.goto(link)
        session = signing_in.context.storage_state()
        signing_in.close()
        for _ in range(runs):
            # Playwright polls with `eval`, which the site's content security policy forbids.
            page = browser.new_page(
                viewport={"width": 1400, "height": 900}, storage_state=session, bypass_csp=True
            )
            start = time.perf_counter()
            page.goto(f"{address}/revisions/1/trace/", wait_until="commit")
            page.wait_for_function("m => document.body?.innerText.includes(m)", arg=MARKER, polling=50)
            times.append(round(time.perf_counter() - start, 2))
            events = page.locator(".trace-status [role=status]").inner_text()
            page.close()
        browser.close()
    return {"shown": events, "screen_seconds": times, "median": statistics.median(times)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--events", type=int, default=20_000, help="0 skips the time to the screen")
    parser.add_argument("--megabytes", type=int, default=500, help="0 skips the large import")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--trace", type=Path, help=f"show this trace; an early event must say {MARKER}")
    options = parser.parse_args()
    if options.megabytes:
        with tempfile.TemporaryDirectory() as scratch:
            trace = Path(scratch, "large.jsonl")
            with trace.open("w") as file:
                written, lines = 0, steps(output_words=800)
                while written < options.megabytes * 1_000_000:
                    written += file.write(next(lines))
            print(json.dumps(measure_import(trace, Path(scratch))), flush=True)
    if options.events:
        with tempfile.TemporaryDirectory() as scratch:
            trace = options.trace or Path(scratch, "long.jsonl")
            if not options.trace:
                with trace.open("w") as file:
                    file.writelines(islice(steps(output_words=130), options.events // 2))
            imported = measure_import(trace, Path(scratch))
            print(json.dumps(imported | measure_screen(Path(scratch), options.runs)))


if __name__ == "__main__":
    main()
