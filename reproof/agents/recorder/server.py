"""The recorder as an MCP server. Its name, tools, arguments and replies are AgentActionBench's."""

import os
import signal
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import FrameType
from typing import Annotated

import anyio
import anyio.to_thread
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent, ToolAnnotations
from pydantic import Field

from reproof.agents.recorder.journal import Json, LogFolderError
from reproof.agents.recorder.recording import CommandLimits, NotRecordedError, Recorder
from reproof.agents.recorder.shell import name_of_shell
from reproof.agents.strict_server import StrictServer
from reproof.cli.terminal import EXIT_FAILED, fail, say_error

MAX_CONTENT_CHARACTERS = 5_000_000  # escaped as JSON, that still fits a record that Reproof reads
MAX_ACTIONS_AT_ONCE = 32  # further ones wait

_INSTRUCTIONS = """\
These tools read, write and run in {folder}, and record each action for those who will review the work. \
Do all the work through them: a file that is changed in another way no longer has its recorded hash, \
and reviewers are told so. Let programs write the results. Call export_log before you submit, \
and submit the log with the work.

Commands run with the user's own rights on the user's own machine. There is no sandbox. \
The log holds every file that you read and all that commands print, so keep secrets out of both."""
_ABOUT_COMMANDS = """\
Run a {shell} command in the work folder, with the user's own rights on the user's own machine. \
Each command starts a new shell and gets no input. After {seconds:,} s it is ended with all that it started; \
run a longer one in the background, with its output sent to a file. \
Of output longer than {output_bytes:,} bytes, the two ends are kept."""

FilePath = Annotated[str, Field(description="A path within the work folder, absolute or from its top.")]


def build_server(recorder: Recorder) -> StrictServer:
    """Return a server with the four tools."""
    instructions = _INSTRUCTIONS.format(folder=recorder.folder.root)
    server = StrictServer("action-recorder", instructions=instructions, log_level="WARNING")
    # The protocol's own reading and writing use the default threads, which long commands must not fill.
    threads = anyio.CapacityLimiter(MAX_ACTIONS_AT_ONCE)

    async def in_thread(action: Callable[[], Json]) -> Json:
        try:
            return await anyio.to_thread.run_sync(action, abandon_on_cancel=True, limiter=threads)
        except NotRecordedError as error:
            raise ToolError(str(error)) from error

    @server.tool(annotations=ToolAnnotations(read_only_hint=True))
    async def read_file(
        path: FilePath,
        start_offset: Annotated[
            int | None, Field(ge=1, description="The first line, counted from 1.")
        ] = None,
        end_offset: Annotated[
            int | None, Field(ge=1, description="The last line, which is included.")
        ] = None,
    ) -> CallToolResult:
        """Read a text file of the work folder, or some of its lines."""
        result = await in_thread(partial(recorder.read_file, path, start_offset, end_offset))
        return _reply(result, result["content"])

    @server.tool()
    async def write_file(
        path: FilePath,
        content: Annotated[str, Field(max_length=MAX_CONTENT_CHARACTERS, description="Its whole new text.")],
    ) -> CallToolResult:
        """Write a text file in the work folder, and any folders above it."""
        result = await in_thread(partial(recorder.write_file, path, content))
        return _reply(result, f"Successfully wrote to {path}")

    @server.tool(description=_ABOUT_COMMANDS.format(shell=name_of_shell(), **recorder.limits._asdict()))
    async def execute_cmd(cmd: Annotated[str, Field(description="The command.")]) -> CallToolResult:
        cancelled = threading.Event()
        try:
            result = await in_thread(partial(recorder.execute, cmd, cancelled))
        finally:
            cancelled.set()
        stderr = f"[stderr]\n{result['stderr']}" if result["stderr"] else ""
        parts = [result["stdout"], stderr, f"[exit code: {result['exit_code']}]"]
        return _reply(result, "\n".join(filter(None, parts)))

    @server.tool()
    async def export_log() -> CallToolResult:
        """Write all the actions so far to actions.json in the log folder."""
        result = await in_thread(recorder.export_log)
        return _reply(result, f"Exported {result['actions_count']} actions to {result['log_path']}")

    return server


def _reply(result: Json, text: str) -> CallToolResult:
    """Return the text, or the error of an action that could not be done. An exit code is no such error."""
    if "error" in result:
        return CallToolResult(content=[TextContent(text=f"Error: {result['error']}")], is_error=True)
    return CallToolResult(content=[TextContent(text=text)])


def serve_recorder(work_folder: Path, log_folder: Path, *, seconds: int, output_bytes: int) -> None:
    """Serve on standard input and output until the client leaves or a signal comes, then export the log."""
    if not work_folder.is_dir():
        fail(f"The work folder {work_folder} does not exist, or is not a folder.")
    try:
        recorder = Recorder(work_folder, log_folder, CommandLimits(seconds, output_bytes))
    except LogFolderError as error:
        fail(str(error))

    def stop(_signal_number: int, _frame: FrameType | None) -> None:
        os._exit(_close(recorder))  # a thread waits on standard input, and would keep the process alive

    _on_stop_signals(stop)
    try:
        build_server(recorder).run()
    finally:
        exit_code = _close(recorder)
    raise SystemExit(exit_code)


def _close(recorder: Recorder) -> int:
    """Close the recorder undisturbed, and return the exit code."""
    _on_stop_signals(signal.SIG_IGN)
    try:
        recorder.close()
    except OSError as error:
        say_error(f"The log could not be exported: {error}. The next start exports it from the journal.")
        return EXIT_FAILED
    return 0


def _on_stop_signals(handler: Callable[[int, FrameType | None], None] | signal.Handlers) -> None:
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):
        if number := getattr(signal, name, None):
            signal.signal(number, handler)
