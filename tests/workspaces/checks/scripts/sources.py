"""Check one cited script, in which a comment marks the line that a finding should point to."""

import json

from tests.workspaces.checks.helpers import findings, logbook

MARK = "# here"


def findings_in(source, code, text="See `fit.py`.", **other_files):
    return findings(logbook(text) | {"fit.py": source} | other_files, code)


def marked_line(source):
    """Return the locator of the line with the mark, or else of the last."""
    return f"fit.py#L{source.partition(MARK)[0].count(chr(10)) + 1}"


def notebook(*sources):
    return json.dumps({"cells": [{"cell_type": "code", "source": source} for source in sources]})
