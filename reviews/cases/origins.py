"""Where a revision's files came from, going by its own and its attached traces.

That is worked out with its findings and kept as a blob, so that a page opens no trace to say it.
"""

from functools import lru_cache

import msgspec

from reviews.models import Revision
from workspaces.evidence.locators import path_of
from workspaces.evidence.model import Finding
from workspaces.models import Trace
from workspaces.origins.model import Origins
from workspaces.origins.search import OriginSearch, earliest_first
from workspaces.storage import store


def find_and_store_origins(revision: Revision, traces: list[Trace]) -> tuple[str, list[Finding]]:
    """Follow a revision's traces. Return the hash of the stored `Origins`, if any, and the findings."""
    if not traces:
        return "", []
    workspace = revision.workspace
    headlines = workspace.analyse().chain_index.headlines
    on_chains = [path_of(headline.result.at) for headline in headlines if headline.result.at]
    search = OriginSearch(workspace.checked, [trace.source for trace in traces], also=on_chains)
    if not search.has_work:
        return "", []
    for trace in earliest_first(traces, lambda trace: trace.summary.started if trace.summary else None):
        if index := trace.open_index():
            with index:
                search.follow(trace.snapshot.tree, trace.source, index)
    return store.put_bytes(msgspec.json.encode(search.origins())).sha256, search.findings()


def origins_of_revision(revision: Revision) -> Origins:
    """Return what the last check of a revision found. A lost blob gives none until `reindex` has run."""
    try:
        return _load_origins(revision.origins_sha256) if revision.origins_sha256 else Origins()
    except FileNotFoundError:
        return Origins()


@lru_cache(maxsize=32)
def _load_origins(sha256: str) -> Origins:
    return msgspec.json.decode(store.read_blob(sha256), type=Origins)
