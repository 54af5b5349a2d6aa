"""Setting up the probe that the instructions ask for, before any of the author's code runs."""

from __future__ import annotations

import json
from pathlib import Path

from .breaking import Sabotage
from .journal import Journal
from .literals import TypedVerdicts
from .loading import Loader
from .observing import Observer
from .sides import IdenticalSides

_PROBES = {"observe": Observer, "typed": TypedVerdicts, "sabotage": Sabotage, "sides": IdenticalSides}


def start() -> None:
    """Read the instructions beside this package, and rewrite the author's code from now on."""
    instructions = json.loads(Path(__file__).parent.with_name("instructions.json").read_bytes())
    journal = Journal(instructions["journal"])
    loader = Loader(instructions["workspace"], journal)
    loader.install(_PROBES[instructions["probe"]](instructions, journal, loader.places))
