"""A package's name and versions, as the only words of a submission that reach the installer."""

from collections.abc import Iterable

from packaging.markers import UndefinedComparison, UndefinedEnvironmentName
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from workspaces.reruns.bounds import MAX_LINE_LENGTH


def parse_requirement(text: str) -> Requirement | None:
    """Return a name with its extras, versions and marker, or None for an address, a path or an option."""
    if len(text) > MAX_LINE_LENGTH or not text.isascii() or not text.isprintable():
        return None
    try:
        requirement = Requirement(text)
    except (InvalidRequirement, RecursionError):
        return None
    is_file = requirement.name.lower().endswith((".whl", ".zip", ".tar.gz", ".tgz", ".txt"))
    takes_any_text = any(clause.operator == "===" for clause in requirement.specifier)
    if requirement.url or is_file or takes_any_text:
        return None
    requirement.name = canonicalize_name(requirement.name)  # with no dot, it cannot be taken for a file
    return requirement


def name_of(text: str) -> str:
    """Return the package that a requirement names, or "" if it is none."""
    requirement = parse_requirement(text)
    return requirement.name if requirement else ""


def lines_for_installer(requirements: Iterable[str], python_version: str) -> list[str]:
    """Write out afresh the requirements that apply to this machine and that Python, without their markers."""
    machine = {
        "python_full_version": python_version,
        "python_version": ".".join(python_version.split(".")[:2]),
    }
    lines = set()
    for requirement in filter(None, map(parse_requirement, requirements)):
        try:
            applies = requirement.marker is None or requirement.marker.evaluate(machine)
        except (UndefinedComparison, UndefinedEnvironmentName, KeyError, ValueError):
            applies = True
        if applies:
            requirement.marker = None
            lines.add(str(requirement))
    return sorted(lines)
