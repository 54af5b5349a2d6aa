"""The demo says that its repositories' code is real, so their results must be what it writes."""

import json
import runpy
import sys

import pytest

from reproof.demo.works import repositories
from tests.support import making


@pytest.fixture
def unpack(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield lambda files: making.write_folder(tmp_path, files)
    sys.modules.pop("integral", None)


@pytest.mark.parametrize(
    ("build", "scripts"),
    [
        (repositories.honest_repository, ["run.py"]),
        (repositories.hasty_repository, ["errors.py", "compare.py"]),
    ],
)
def test_the_scripts_write_the_submitted_results(unpack, build, scripts):
    results = {path: data for path, data in build().items() if path.startswith("results/")}
    folder = unpack(build() | dict.fromkeys(results, b""))
    for script in scripts:
        runpy.run_path(script)
    assert {path: (folder / path).read_bytes() for path in results} == results


def test_the_notebooks_cells_print_their_saved_outputs(unpack, capsys):
    files = repositories.notebook_repository()
    unpack(files)
    cells = [cell for cell in json.loads(files["reproduction.ipynb"])["cells"] if cell["cell_type"] == "code"]
    exec("\n".join(cell["source"] for cell in cells), {})
    assert capsys.readouterr().out == "".join(output["text"] for cell in cells for output in cell["outputs"])
