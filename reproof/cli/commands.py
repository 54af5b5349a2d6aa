"""The list of commands. Each imports Django and the readers only when it runs, so that all start quickly."""

import typer

from reproof.cli import (
    check,
    digest,
    export,
    import_,
    judge,
    load,
    report,
    score,
    serve,
    submit,
    token,
    upkeep,
    verify,
)

app = typer.Typer(
    help="Review the evidence that coding agents leave when they reproduce a paper.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(serve.serve)
app.command()(serve.login)
app.command()(token.token)
app.command()(check.check)
app.command()(submit.submit)
app.command("import")(import_.import_)
app.command()(load.load)
app.command()(judge.judge)
app.command()(export.export)
app.command()(report.report)
app.command()(digest.digest)
app.command()(verify.verify)
app.command()(score.score)
app.command()(upkeep.backup)
app.command()(upkeep.restore)
app.command()(upkeep.fsck)
app.command()(upkeep.reindex)
app.command()(upkeep.rotate_key)
