"""The commands, in the order of `reproof --help`.

A command's docstring and the texts of its options are its `--help`. Every command loads this whole package,
so nothing slow is imported at the top here: each command imports the module that does its work as it runs.
"""

import typer

from reproof.cli.commands import agents, operating, organizing, standalone
from reproof.cli.commands.options import CommandWithLists

app = typer.Typer(
    help="Review the evidence that coding agents leave when they reproduce a paper.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(operating.serve)
app.command()(operating.login)
app.command()(operating.token)
app.command()(standalone.check)
app.command(cls=CommandWithLists)(standalone.rerun)
app.command()(standalone.submit)
app.command()(agents.mcp)
app.command()(agents.record)
app.command("import")(organizing.import_)
app.command()(organizing.load)
app.command()(organizing.judge)
app.command()(organizing.export)
app.command()(organizing.report)
app.command()(organizing.digest)
app.command()(standalone.verify)
app.command()(standalone.score)
app.command()(operating.runner)
app.command()(operating.runner_token)
app.command()(operating.backup)
app.command()(operating.restore)
app.command()(operating.fsck)
app.command()(operating.reindex)
app.command()(operating.rotate_key)
