"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

BackupFile = Annotated[Path, typer.Argument(metavar="FILE")]
ChallengeName = Annotated[str, typer.Argument(metavar="CHALLENGE", help="The challenge's name or address.")]
UploadPath = Annotated[Path, typer.Argument(metavar="PATH", help="A folder, zip, tar or trace.")]
UseDemo = Annotated[bool, typer.Option("--demo", help="Use the demo's data instead of the site's.")]


class CommandWithLists(TyperCommand):
    """A command whose repeatable options also take several values at once, as in `--output a.csv b.csv`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Repeat such an option before each further value. If no argument is left, the last is that."""
        lists = {name for option in self.params if option.multiple for name in option.opts}
        flags = {name for option in self.params if getattr(option, "is_flag", False) for name in option.opts}
        spread: list[str] = []
        option = ""
        awaits_value = has_argument = False
        last_repeat = None
        for word in args:
            if awaits_value:
                awaits_value = False
            elif word.startswith("-"):
                option, equals, _ = word.partition("=")
                awaits_value = not equals and option not in flags and word != "--"
            elif option in lists:
                last_repeat = len(spread)
                spread.append(option)
            else:
                has_argument = True
            spread.append(word)
        if last_repeat is not None and not has_argument:
            del spread[last_repeat]
        return super().parse_args(ctx, spread)
