"""Print `version-1.json`: the runs and locators that the first version of the readers gave `runs.RUNS`.

Run it with that version's `workspaces` (commit 2178fa3) first on the path, and this checkout's `tests`.
"""

import json
from dataclasses import asdict

from tests.workspaces.traces import builders as b
from tests.workspaces.traces.runs import RUNS
from workspaces.files.trees import FileTree
from workspaces.traces.discovery import find_traces
from workspaces.traces.events import INDEX_VERSION

if __name__ == "__main__":
    assert INDEX_VERSION == 1
    lines = []
    for name, files in RUNS.items():
        sources = [asdict(source) for source in find_traces(FileTree.from_contents(files))]
        events = {event.at: [event.kind, event.title] for run in b.read_all(files) for event in run.events}
        if events:
            lines.append(f"{json.dumps(name)}: {json.dumps({'sources': sources, 'events': events})}")
    print("{\n" + ",\n".join(lines) + "\n}")
