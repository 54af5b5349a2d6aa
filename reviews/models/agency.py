"""Whether the work in hand is an agent's, so that the audit log and the jobs that it starts can say so."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_is_agent_acting = ContextVar("is_agent_acting", default=False)


@contextmanager
def acting(*, by_agent: bool) -> Iterator[None]:
    """Mark all that is done inside as an agent's, or as a person's. A request and a job each open one."""
    token = _is_agent_acting.set(by_agent)
    try:
        yield
    finally:
        _is_agent_acting.reset(token)


def is_agent_acting() -> bool:
    return _is_agent_acting.get()
