"""Reviewers at work: one at the keyboard, and thirty at once while an import runs."""

import random
import re
import threading
import uuid
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field

import httpx2
from playwright.sync_api import Browser, Page

from benchmarks.challenge.figures import Figure, describe_spread, p95
from benchmarks.challenge.importing import BuiltChallenge
from benchmarks.challenge.sites import SLUG
from benchmarks.challenge.visitors import Visitor, chromium, tab

PAUSE_SECONDS = (2, 8)  # after opening a case, and after opening its files
_NEXT = f"/challenges/{SLUG}/work/next/"
# From the key going down until a frame has been painted with a form for another case's verdict.
_STOPWATCH = """() => {
  const address = () => document.querySelector('form[action$="/verdict/"]')?.getAttribute("action");
  const before = address();
  window.took = new Promise((resolve, reject) => addEventListener("keydown", ({ key, timeStamp }) => {
    const seconds = () => (performance.now() - timeStamp) / 1000;
    const look = () => {
      if ((address() ?? before) !== before) setTimeout(() => resolve(seconds()));
      else if (seconds() > 30) reject(new Error(`A verdict to ${before} led to no other case.`));
      else requestAnimationFrame(look);
    };
    if (key === "Enter") requestAnimationFrame(look);
  }, { capture: true, signal: (window.listening = new AbortController()).signal }));
}"""


def save_and_next(built: BuiltChallenge, address: str, number: int) -> Iterator[Figure]:
    with chromium() as browser, next_desk(browser, address, built.notes["reviewers"][1]) as page:
        times = [time_save(page) for _ in range(number)]
    yield Figure("Save and next", describe_spread(times), p95(times) < 0.15)


@contextmanager
def next_desk(browser: Browser, address: str, session: str) -> Iterator[Page]:
    """Open a tab on a reviewer's next case."""
    with Visitor(address) as visitor, tab(browser, address, session) as page:
        page.goto(visitor.post(session, _NEXT).leads_to)
        yield page


def time_save(page: Page) -> float:
    """Give a verdict, and time from the key that saves it until the next case is on the screen."""
    page.keyboard.press("i")
    page.keyboard.insert_text("The run that is shown does not reach the stated setting.")
    page.wait_for_timeout(400)  # nobody decides before the figures have loaded
    page.evaluate(_STOPWATCH)
    page.keyboard.press("Control+Enter")
    seconds: float = page.evaluate("took.finally(() => listening.abort())")
    return seconds


@dataclass
class Shift:
    """What one reviewer did."""

    times: list[float] = field(default_factory=list)
    saves: list[float] = field(default_factory=list)
    marks: list[str] = field(default_factory=list)  # the reasons of each verdict that the site accepted
    errors: int = 0


def _work_a_shift(address: str, session: str, seed: int, shift_over: threading.Event) -> Shift:
    """Review one case after another, at a person's pace, until the shift is over or none is left."""
    shift = Shift()
    chance = random.Random(seed)
    url = ""
    shift_over.wait(chance.uniform(0, PAUSE_SECONDS[1]))
    with Visitor(address) as visitor:
        while not shift_over.is_set():
            try:
                if not url.startswith("/cases/"):
                    reply = visitor.post(session, _NEXT)
                    shift.times.append(reply.seconds)
                    url = reply.leads_to
                    if not url.startswith("/cases/"):
                        break  # nothing is left
                desk = visitor.get(session, url)
                shift_over.wait(chance.uniform(*PAUSE_SECONDS))
                files_url = re.findall(r'href="([^"]+)" data-pane data-tab="files"', desk.text)[0]
                files = visitor.get(session, files_url)
                shift_over.wait(chance.uniform(*PAUSE_SECONDS))
                seen = dict(re.findall(r'name="(seen_\w+)" value="(\w*)"', desk.text))
                mark = f"Mark {uuid.uuid4()}"
                if shift_over.is_set():
                    break
                saved = visitor.post(session, f"{url}verdict/", value="inconclusive", reasons=mark, **seen)
            except httpx2.HTTPError:
                shift.errors += 1
                url = ""
                shift_over.wait(1)
                continue
            shift.times += [desk.seconds, files.seconds, saved.seconds]
            shift.saves.append(saved.seconds)
            shift.marks.append(mark)
            url = saved.leads_to
    return shift


def during_an_import(built: BuiltChallenge, address: str) -> Iterator[Figure]:
    """Let every reviewer work while the late submissions are imported, and see that no verdict is lost."""
    sessions = built.notes["reviewers"]
    shift_over = threading.Event()
    earlier = Counter(built.site.inside("list_marks"))
    with ThreadPoolExecutor(len(sessions)) as pool:
        working = [
            pool.submit(_work_a_shift, address, session, n, shift_over) for n, session in enumerate(sessions)
        ]
        try:
            imported = built.site.run("import", SLUG, built.corpus.late)
        finally:
            shift_over.set()
    shifts = [future.result() for future in working]
    times = [seconds for shift in shifts for seconds in shift.times]
    saves = [seconds for shift in shifts for seconds in shift.saves]
    marks = [mark for shift in shifts for mark in shift.marks]
    stored = Counter(built.site.inside("list_marks")) - earlier
    errors = sum(shift.errors for shift in shifts)
    work = f"{len(sessions)} reviewers during an import"
    yield Figure(work, f"{imported.output.splitlines()[-1]}, in {imported.seconds:.0f} s")
    kept = f"{errors} errors; {len(marks)} verdicts given, {stored.total()} stored"
    is_safe = not errors and stored == Counter(marks)
    yield Figure(f"{work}, safety", kept, is_safe if marks or errors else None)
    if len(saves) > 1:
        yield Figure(
            f"{work}, requests",
            f"{describe_spread(times)}; saves alone {describe_spread(saves)}",
            p95(times) < 0.3,
        )
