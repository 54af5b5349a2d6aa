"""Run a notebook from top to bottom in its own folder, and save it in place.

Every environment gets a copy, as `reproof_notebook`. It runs in the sandbox, with the nbclient of the work's
day, whose own command may be too old to save anything.
"""

import sys
from pathlib import Path

import nbformat
from nbclient.client import NotebookClient
from nbclient.exceptions import CellExecutionError

# Otherwise it warns of eavesdroppers on a loopback that only the sandbox has.
_QUIET_KERNEL = "--IPKernelApp.log_level=ERROR"


def main() -> None:
    """Run the notebook that the one argument names. If a cell fails, say why and save nothing."""
    path = Path(sys.argv[1]).resolve()
    notebook = nbformat.read(str(path), as_version=4)  # type: ignore[no-untyped-call]
    resources = {"metadata": {"path": str(path.parent)}}
    client = NotebookClient(
        notebook, kernel_name="python3", timeout=None, resources=resources, extra_arguments=[_QUIET_KERNEL]
    )
    try:
        client.execute()
    except CellExecutionError as error:
        raise SystemExit(str(error)) from None
    nbformat.write(notebook, str(path))  # type: ignore[no-untyped-call]


if __name__ == "__main__":
    main()
