"""One reader for each trace format in `markers`. Of two records of a run, the one listed first is read."""

from workspaces.traces.readers import (
    action_recorder,
    atif,
    claude_code,
    codex_exec,
    codex_rollout,
    gemini,
    inspect_eval,
    trackio,
)

READERS = {
    reader.format: reader
    for reader in (
        action_recorder.READER,
        claude_code.STREAM_READER,
        claude_code.SESSION_READER,
        codex_rollout.READER,
        codex_exec.READER,
        gemini.STREAM_READER,
        atif.READER,
        inspect_eval.READER,
        trackio.READER,
    )
}
