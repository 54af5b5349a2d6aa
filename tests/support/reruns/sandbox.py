"""The sandbox for tests, and a package index on loopback whose wheels they make themselves."""

import hashlib
import io
import json
import os
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import metadata

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support import needs
from workspaces.files.trees import FileTree
from workspaces.reruns.model import Plan
from workspaces.reruns.running import run_plan
from workspaces.reruns.self_test import self_test
from workspaces.reruns.settings import RerunSettings

LONG_AGO = "2020-01-01"


def tree_of(files):
    """Return a tree of files whose contents are text or bytes."""
    contents = {path: data.encode() if isinstance(data, str) else data for path, data in files.items()}
    return FileTree.from_contents(contents)


def rerun(files, command="python run.py", *, limits=None, **plan):
    """Run a command on some files, with the settings of `sandbox_settings` and perhaps other limits."""
    settings = RerunSettings.from_environment()
    settings = replace(settings, limits=replace(settings.limits, **(limits or {})))
    return run_plan(Plan(command, **plan), tree_of(files), settings=settings)


def results(report):
    return {output.path: output.result for output in report.outputs}


class PackageIndex(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _IndexPages)
        self.url = f"http://127.0.0.1:{self.server_port}/simple"
        self.files = {}  # by name: the project, the contents and the day
        self.requests = []

    def add(self, name, version, files=None, *, day=LONG_AGO, headers=""):
        """Publish a wheel. By default its one module holds its `VERSION`. The `day` may be None."""
        stem = f"{canonicalize_name(name).replace('-', '_')}-{version}"
        description = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{headers}"
        members = {
            **({f"{name}.py": f"VERSION = {version!r}"} if files is None else files),
            f"{stem}.dist-info/METADATA": description,
            f"{stem}.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        }
        record = f"{stem}.dist-info/RECORD"
        members[record] = "".join(f"{path},,\n" for path in (*members, record))
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as wheel:
            for path, contents in members.items():
                wheel.writestr(path, contents)
        self.files[f"{stem}-py3-none-any.whl"] = canonicalize_name(name), packed.getvalue(), day

    def add_installed(self, *names, without=()):
        """Publish packages of the tests' own environment, and those that they need, as wheels."""
        for name in names:
            if any(project == canonicalize_name(name) for project, _, _ in self.files.values()):
                continue
            package = metadata.distribution(name)
            wanted = map(Requirement, package.requires or [])
            needed = [one.name for one in wanted if not one.marker or one.marker.evaluate({"extra": ""})]
            needed = [one for one in needed if one not in without]
            own = [path for path in package.files if path.parts[0] != ".." and path.suffix != ".pyc"]
            files = {str(path): path.read_binary() for path in own if "tests" not in path.parts}
            files = {path: data for path, data in files.items() if ".dist-info/" not in path}
            if entry_points := package.read_text("entry_points.txt"):
                stem = f"{canonicalize_name(name).replace('-', '_')}-{package.version}"
                files[f"{stem}.dist-info/entry_points.txt"] = entry_points
            self.add(
                name, package.version, files, headers="".join(f"Requires-Dist: {one}\n" for one in needed)
            )
            self.add_installed(*needed, without=without)


class _IndexPages(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        name = self.path.strip("/").rpartition("/")[2]
        if name in self.server.files:
            self._answer(200, "application/octet-stream", self.server.files[name][1])
            return
        files = [
            {
                "filename": file,
                "url": f"/files/{file}",
                "hashes": {"sha256": hashlib.sha256(data).hexdigest()},
            }
            | ({"upload-time": f"{day}T12:00:00Z"} if day else {})
            for file, (project, data, day) in self.server.files.items()
            if project == name
        ]
        page = json.dumps({"meta": {"api-version": "1.1"}, "name": name, "files": files})
        self._answer(200 if files else 404, "application/vnd.pypi.simple.v1+json", page.encode())

    do_HEAD = do_GET

    def _answer(self, status, media_type, body):
        self.send_response(status)
        self.send_header("Content-Type", media_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def package_index(monkeypatch):
    """An empty index, and the only one that uv is told of."""
    with PackageIndex() as index:
        threading.Thread(target=index.serve_forever, args=(0.01,), daemon=True).start()
        for name in [name for name in os.environ if name.startswith(("UV_", "PIP_"))]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("UV_DEFAULT_INDEX", index.url)
        monkeypatch.setenv("UV_NO_CONFIG", "1")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield index
        index.shutdown()


@pytest.fixture
def sandbox_settings(tmp_path, monkeypatch, package_index):
    """A working sandbox, with a cache of its own and no index but `package_index`."""
    needs.program("bwrap")
    monkeypatch.setenv("REPROOF_RERUN_CACHE", str(tmp_path / "kept environments"))
    settings = RerunSettings.from_environment()
    outcome = self_test(settings)
    if not outcome.passed:
        needs.missing(outcome.reason)
    return settings
