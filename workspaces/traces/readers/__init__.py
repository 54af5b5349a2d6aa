"""One reader for each trace format in `markers`. Of two records of a run, the one listed first leads."""

from workspaces.traces.readers import (
    action_recorder,
    atif,
    claude_code,
    codex_exec,
    codex_rollout,
    gemini,
    inspect_eval,
    messages,
    swe_agent,
    trackio,
)

READERS = {
    reader.format: reader
    for reader in (
        action_recorder.READER,
        claude_code.SESSION_READER,
        claude_code.CURSOR_READER,
        claude_code.STREAM_READER,
        codex_rollout.READER,
        codex_exec.READER,
        gemini.SESSION_READER,
        gemini.STREAM_READER,
        inspect_eval.JSON_READER,
        swe_agent.READER,
        messages.READER,
        atif.READER,
        inspect_eval.READER,
        trackio.READER,
    )
}
