"""A small work that really runs, and a runner that runs nothing but speaks to the API as a real one does."""

import json

import msgspec
from django.test import Client

from reviews.challenges import challenges
from reviews.models import Case, Rerun
from reviews.reruns import asking, runners
from tests.support import acting, making
from tests.support.calling import content_of, file
from workspaces.reruns.model import Plan, RerunReport

RESULT = "results/wave.json"
PLAN = Plan("python wave.py", outputs=(RESULT,))
SCRIPT = f"""import json, pathlib
error = 0.024 * 2
print("measured", flush=True)
pathlib.Path("results").mkdir(exist_ok=True)
pathlib.Path("{RESULT}").write_text(json.dumps({{"rel_error": error, "runtime_seconds": 0.5}}))
"""
README = f"""# Reproduction of Wave networks

We reproduce arXiv:{making.PAPER}.

## Claim 1: The wave equation error is below 1% (Table 1)

The wave equation error is 0.008, in `{RESULT}`.

```sh
python wave.py
```

## Claim 2: Heat diffusion shows no drift (Table 2)

Heat diffusion shows no drift in `{RESULT}`, which `python wave.py` writes.
"""


def result(error=0.008, seconds=3.1):
    return json.dumps({"rel_error": error, "runtime_seconds": seconds}).encode()


def work():
    """Its result is within the anchor, and its script writes one that is outside."""
    return {"README.md": README.encode(), "wave.py": SCRIPT.encode(), RESULT: result(), "wave.svg": b"<svg/>"}


def turn_on(organizer, challenge):
    challenges.set_policy(organizer, challenge, allows_reruns=True)


def submit_work(organizer, challenge, uploader=None):
    """Turn reruns on, and return the first case of `work`."""
    acting.load(organizer, challenge, "claims", acting.CLAIMS)
    acting.load(organizer, challenge, "anchors", acting.ANCHORS)
    turn_on(organizer, challenge)
    return acting.case_of(acting.submit(uploader or organizer, challenge, work(), paper_id=making.PAPER))


def queue(user, case, plan=PLAN):
    return asking.queue_rerun(user, Case.objects.get(pk=case.pk), plan)


class StandInRunner:
    def __init__(self, name="stand-in"):
        self.secret = runners.create_runner(name)
        self.client = Client(headers={"Authorization": f"Bearer {self.secret}"})

    def post(self, path, status=200, **body):
        return content_of(self.client.post(f"/api/v1/runner/leases/{path}", body, "application/json"), status)

    def take(self, problem=""):
        return self.post("", problem=problem)["lease"]

    def beat(self, lease, log="", status=200):
        return self.post(f"{lease['id']}/heartbeat/", status, log=log)

    def fetch(self, lease, status=200):
        return content_of(self.client.get(f"/api/v1/runner/leases/{lease['id']}/files/"), status)

    def report(self, lease, produced, status=200, *, form=None, **said):
        """Send files, and a report in which `said` replaces any key. `form` replaces any part."""
        report = msgspec.to_builtins(RerunReport(PLAN, "ran", exit_code=0)) | {"plan": lease["plan"]} | said
        sent = {
            "report": file(msgspec.json.encode(report), "rerun.json"),
            "listing": json.dumps([{"path": path, "size": len(data)} for path, data in produced.items()]),
            "files": file(b"".join(produced.values()), "files"),
        }
        response = self.client.post(f"/api/v1/runner/leases/{lease['id']}/report/", sent | (form or {}))
        return content_of(response, status)

    def finish(self, user, case, produced, plan=PLAN, **said):
        """Queue a rerun, take it and report, and return it as it then is."""
        rerun = queue(user, case, plan)
        self.report(self.take(), produced, **said)
        return Rerun.objects.get(pk=rerun.pk)
