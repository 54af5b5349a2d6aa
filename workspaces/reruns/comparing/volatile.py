"""Which values describe a run's timing or its machine, and so may differ between two honest runs.

A name is read as words. "time" alone is not enough: a mixing time and a time step are results.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from workspaces.text.strings import snake_case

_MAX_NAME_LENGTH = 200
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")

_UNIT = r"(?:s|secs?|seconds?|ms|millis|milliseconds|us|ns|mins?|minutes|hours)"
_WORK = (
    r"(?:wall|wallclock|clock|cpu|gpu|run|running|exec|execution|compute|computation|train|training|fit|eval|"
    r"evaluation|inference|solve|solver|process|processing|build|load|total|start|end|finish)"
)
# Times within what is modelled, whatever their unit, and results that are only named after a time.
_MODELLED = re.compile(
    r"(?:^|_)(?:sim|simulated|simulation|mixing|hitting|stopping|survival|arrival|waiting|wait|escape|reaction|"
    r"response|travel|relaxation|decay|convergence|horizon|period|(?<!per_)steps?|dt|"
    r"accuracy|acc|loss|score|reward|regret|scaling|delay|lifetime|life|"
    r"bound|complexity|exponent|slope|error|predicted|theoretical|paper|claimed|reported)(?:_|$)"
)
_TIMING = re.compile(
    rf"(?:^|_)(?:elapsed|runtimes?|walltime|wallclock|wall_clock|timestamp|timings?|took|{_WORK}_times?|"
    rf"time_taken|(?:times?|duration|latency|wall|cpu)_(?:in_)?{_UNIT}|seconds|secs|per_sec(?:ond)?|"
    rf"{_WORK}_(?:{_UNIT}|duration)|(?:created|generated|started|finished|completed|ended|updated|recorded|"
    rf"executed|run|ran|checked|verified)_(?:at|on|utc)|utc|run_date)(?:_|$)|^(?:duration|sec|wall)$"
)
_LIBRARY = (
    r"(?:python|numpy|scipy|pandas|torch|pytorch|jax|jaxlib|sklearn|scikit_learn|matplotlib|sympy|mpmath|"
    r"networkx|cvxpy|numba|tensorflow|statsmodels|cuda|blas|uv|pip|gcc|os|package|library)"
)
_PLATFORM = re.compile(
    rf"(?:^|_)(?:platform|hostname|uname|processor|executable|interpreter|cwd|pid|affinity|cgroup|"
    rf"{_LIBRARY}_(?:versions?|implementation|build|path)|git_(?:sha|commit|hash|head|rev|revision|branch|dirty)|"
    rf"commit_(?:sha|hash|id)|(?:source|head|code|repo|repository)_commit|cpu_(?:count|model|name|quota|limit)|"
    rf"cpus|(?:logical|physical|cpu|available|visible)_(?:cores|cpu)|(?:num|n)_threads|thread_(?:count|limits?)|"
    rf"(?:max|peak)_?rss|ru_maxrss|rss_[kmg]i?b|memory_limit|working_dir(?:ectory)?)(?:_|$)|"
    rf"^(?:commit|host|machine|os|python|versions)$"
)
_LIBRARY_NAME = re.compile(rf"{_LIBRARY}|version")
_VERSION = re.compile(r"v?\d+\.\d+\.\d+.{0,200}", re.DOTALL)
# Sections that describe the machine. "environment" may also be a learner's, so only some of its keys count.
_MACHINE_SECTION = re.compile(
    r"timings?|runtimes|versions|(?:platform|hardware|host|system|machine)_info|hardware"
)
_MIXED_SECTION = re.compile(
    r"env|environment|runtime|system|compute|provenance|software|packages|platform|host"
)
_MACHINE_DETAIL = re.compile(
    r"system|release|arch|architecture|implementation|node|cpu|cores|threads|device|ram.*"
)
_DATE_NAME = re.compile(r"(?:^|_)(?:date|datetime|time|when|created|generated|started|finished|updated)$")

MOMENT = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:[.,]\d{1,9})?)?(?:Z| UTC|[+-]\d\d:?\d\d)?"
_MOMENT = re.compile(MOMENT)
_MAX_LABEL_WORDS = 3


def is_volatile(names: Sequence[str], submitted: object, produced: object) -> bool:
    """Say whether a value under these nested names, outermost first, is about timing or the machine."""
    if not names:
        return False
    *sections, name = map(_as_words, names)
    is_verdict = isinstance(submitted, bool) or isinstance(produced, bool)
    if is_verdict:  # such as whether the runtime was within its budget
        return name.endswith("git_dirty")
    if names_timing(name) or _PLATFORM.search(name):
        return True
    if any(map(_MACHINE_SECTION.fullmatch, sections)) or (
        sections and _is_timing_summary(sections[-1], name)
    ):
        return True
    is_about_machine = any(map(_MIXED_SECTION.fullmatch, sections))
    if is_about_machine and _MACHINE_DETAIL.fullmatch(name):
        return True
    if not isinstance(submitted, str) or not isinstance(produced, str):
        return False
    if _VERSION.fullmatch(submitted) and _VERSION.fullmatch(produced):
        return is_about_machine or bool(_LIBRARY_NAME.fullmatch(name))
    is_dated_near_the_top = len(names) <= 2 and _DATE_NAME.search(name)
    return bool(is_dated_near_the_top and _MOMENT.fullmatch(submitted) and _MOMENT.fullmatch(produced))


def names_timing(name: str) -> bool:
    """Say whether a name, in snake case, is that of a clock's reading."""
    return bool(_TIMING.search(name)) and not _MODELLED.search(name)


def is_volatile_label(text_before: str) -> bool:
    """Say whether the words just before a value in a line name a timing or a detail of the machine."""
    words = _as_words(text_before[-_MAX_NAME_LENGTH:]).split("_")[-_MAX_LABEL_WORDS:]
    label = "_".join(words)
    return names_timing(label) or bool(_PLATFORM.search(label))


def is_modelled(text: str) -> bool:
    """Say whether a label speaks of a time within the model."""
    return bool(_MODELLED.search(_as_words(text[-_MAX_NAME_LENGTH:])))


def _is_timing_summary(section: str, name: str) -> bool:
    """Say whether a value is one of several under a name that ends in a unit, such as `runtime_seconds`."""
    has_unit = section.endswith(("seconds", "_sec", "_secs", "_s", "_ms"))
    return names_timing(section) and (has_unit or name in ("mean", "median", "min", "max", "std", "total"))


@lru_cache(maxsize=4096)
def _as_words(name: str) -> str:
    return snake_case(_CAMEL_HUMP.sub("_", name[:_MAX_NAME_LENGTH]))
