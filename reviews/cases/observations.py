"""Apply a paper's anchors to a revision. Each anchor gives one observation."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from django.db.models import QuerySet

from reviews.compiled_queries import compiled_query
from reviews.models import Anchor, Binding, Case, Observation, Revision
from reviews.scoring import anchors
from reviews.scoring.anchors import AnchorOutcome, AnchorSpec, Measurement
from workspaces.evidence.locators import path_of
from workspaces.evidence.metric_names import Sighting
from workspaces.evidence.metrics import MetricIndex
from workspaces.text import numbers
from workspaces.text.notebooks import is_notebook

_MAX_PATHS = 100


class AnchorMeasurement(NamedTuple):
    """What an anchor measured, and the files or notebooks' cells that hold its metric or the candidates."""

    measurement: Measurement
    paths: list[str]


def rebuild_observations(revision: Revision) -> None:
    """Replace a revision's observations with one for each current anchor of its paper."""
    paper = revision.submission.paper
    current_anchors = paper.current_anchors if paper else []
    bindings = latest_bindings(revision) if current_anchors else {}
    observations = [
        make_observation(revision, anchor, bindings.get(anchor.key)) for anchor in current_anchors
    ]
    revision.observations.all().delete()
    Observation.objects.bulk_create(observations)


def make_first_observations(revision: Revision) -> list[Observation]:
    """Save and return the observations of a new submission, in which nobody has yet chosen a value."""
    paper = revision.submission.paper
    current_anchors = paper.current_anchors if paper else []
    return Observation.objects.bulk_create(
        make_observation(revision, anchor, None) for anchor in current_anchors
    )


def observations_of_revision(revision: Revision) -> list[Observation]:
    observed = _observations_with_authors(revision.pk)
    for observation in observed:
        observation.revision = revision
    return observed


@compiled_query
def _observations_with_authors(revision_id: int) -> QuerySet[Observation]:
    return Observation.objects.filter(revision=revision_id).select_related(
        "anchor__author", "binding__author"
    )


def worst_first(observed: Iterable[Observation]) -> list[Observation]:
    """Sort observations, the worst outcome first and, within one, the least headroom."""

    def badness(observation: Observation) -> tuple[int, bool, float | None]:
        place_of_outcome = list(AnchorOutcome).index(AnchorOutcome(observation.outcome))
        return place_of_outcome, observation.headroom is None, observation.headroom

    return sorted(observed, key=badness)


def observations_for_case(case: Case) -> list[Observation]:
    """Return the observations that show on a case, the worst first."""
    if not case.anchor_keys:
        return []
    return worst_first_on_case(observations_of_revision(case.revision), case)


def worst_first_on_case(observed: Iterable[Observation], case: Case) -> list[Observation]:
    """Keep those of a revision's observations that show on a case, the worst first."""
    return worst_first(observation for observation in observed if observation.anchor.key in case.anchor_keys)


def latest_bindings(revision: Revision) -> dict[str, Binding]:
    """Return the latest binding of each anchor, made on this revision or an earlier one, by anchor key."""
    bindings = Binding.objects.filter(
        revision__submission=revision.submission_id,
        revision__number__lte=revision.number,
        anchor__paper=revision.submission.paper_id,
    )
    oldest_first = bindings.select_related("anchor").order_by("revision__number", "pk")
    return {binding.anchor.key: binding for binding in oldest_first}


def count_changed_outcomes(anchor: Anchor, spec: AnchorSpec) -> int:
    """Count the submissions that would get another outcome if `anchor` became `spec`."""
    changed = 0
    for revision in Revision.objects.filter(submission__paper=anchor.paper_id, is_latest=True):
        binding = latest_bindings(revision).get(anchor.key)
        metrics = revision.workspace.metrics
        before = measure_anchor(anchor.spec, binding, metrics).measurement
        after = measure_anchor(spec, binding, metrics).measurement
        if before.outcome != after.outcome:
            changed += 1
    return changed


def make_observation(revision: Revision, anchor: Anchor, binding: Binding | None) -> Observation:
    """Return the unsaved observation of one anchor."""
    measurement, paths = measure_anchor(anchor.spec, binding, revision.workspace.metrics)
    binding_gave_value = binding and binding.at and measurement.at
    discrepancy = measurement.discrepancy
    return Observation(
        revision=revision,
        anchor=anchor,
        binding=binding if binding_gave_value else None,
        outcome=measurement.outcome.value,
        value=measurement.value,
        at=measurement.at,
        why=measurement.why,
        summary=measurement.summary,
        discrepancy="" if discrepancy is None else numbers.format_exact(discrepancy),
        headroom=measurement.headroom,
        paths=paths,
    )


def measure_anchor(spec: AnchorSpec, binding: Binding | None, metrics: MetricIndex) -> AnchorMeasurement:
    """Measure the value that a reviewer bound the anchor to or, with none, the metric that it names."""
    automatic, matches = anchors.observe_anchor(spec, metrics)
    if binding is None or not binding.at:
        return AnchorMeasurement(automatic, _places_holding(matches))
    chosen = _measure_bound_value(spec, binding, metrics, automatic)
    return AnchorMeasurement(chosen, [path_of(binding.at), *binding.kept_paths])


def _places_holding(matches: Iterable[Sighting]) -> list[str]:
    """Return the files that hold these metrics. A notebook serves many claims, so its cells are named."""
    places = dict.fromkeys(
        match.at if is_notebook(path_of(match.at)) else path_of(match.at) for match in matches
    )
    if len(places) > _MAX_PATHS:
        places = dict.fromkeys(map(path_of, places))
    return list(places)[:_MAX_PATHS]


def _measure_bound_value(
    spec: AnchorSpec, binding: Binding, metrics: MetricIndex, automatic: Measurement
) -> Measurement:
    """Measure a reviewer's choice, and say so if the anchor's `automatic` measurement has another value."""
    path = path_of(binding.at)
    value = binding.value
    at = binding.at
    if metrics.tree.sha256(path) != binding.file_sha256:
        # A picked metric is read again from the changed file. A typed value no longer has its source.
        found = metrics.find_in_file(path, binding.metric_key)
        if len(found.metrics) != 1 or found.unread:
            why = f"{path} has changed since a reviewer chose a value from it."
            return Measurement(AnchorOutcome.UNOBSERVED, why=why)
        value = found.metrics[0].value
        at = found.metrics[0].at
    if binding.unit == Binding.Unit.PERCENT and numbers.parse_finite(value) is not None:
        value = value.removesuffix("%") + "%"
    chosen = anchors.measure_against_anchor(spec, value, at)
    if automatic.value and numbers.parse_finite(automatic.value) != numbers.parse_finite(value):
        why = f"Chosen in place of {automatic.value}, which the anchor's own metric gives."
        return replace(chosen, why=why)
    return chosen
