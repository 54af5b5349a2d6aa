"""What an operator can set about reruns."""

import os
from dataclasses import dataclass, field, fields
from pathlib import Path

from platformdirs import user_cache_path

from workspaces.files.limits import RefusedError
from workspaces.reruns.model import RerunLimits

_PREFIX = "REPROOF_RERUN_"


def _default_cache_folder() -> Path:
    return user_cache_path("reproof", appauthor=False) / "environments"


@dataclass(frozen=True)
class RerunSettings:
    """The limits of a run, whom it runs as, and where its environments are kept."""

    limits: RerunLimits = field(default_factory=RerunLimits)
    user: str = "nobody"  # a name or number; used only if Reproof was started by root
    cache_folder: Path = field(default_factory=_default_cache_folder)
    cache_bytes: int = 10_000_000_000

    @classmethod
    def from_environment(cls) -> "RerunSettings":
        """Read the variables that start with `REPROOF_RERUN_`, or raise `RefusedError`."""
        limits = {
            limit.name: _whole_number(f"MAX_{limit.name.upper()}", getattr(RerunLimits, limit.name))
            for limit in fields(RerunLimits)
        }
        cache_folder = os.environ.get(f"{_PREFIX}CACHE") or _default_cache_folder()
        return cls(
            limits=RerunLimits(**limits),
            user=os.environ.get(f"{_PREFIX}USER") or cls.user,
            cache_folder=Path(cache_folder).expanduser().resolve(),
            cache_bytes=_whole_number("CACHE_BYTES", cls.cache_bytes),
        )


def _whole_number(name: str, default: int) -> int:
    value = os.environ.get(_PREFIX + name, "").strip()
    if not value:
        return default
    if not value.isdecimal() or len(value) > 15 or not int(value):
        raise RefusedError(f"{_PREFIX}{name} must be a whole number above 0, not {value!r}.")
    return int(value)
