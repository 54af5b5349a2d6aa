"""Apply a paper's anchors to the values that a rerun wrote. They change no observation and no signal."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from reviews.cases import observations
from reviews.models import Binding, Observation, Rerun
from reviews.reruns import rerun_files
from reviews.scoring.anchors import AnchorOutcome, Measurement
from workspaces.evidence.locators import path_of
from workspaces.evidence.metrics import MetricIndex


@dataclass(frozen=True)
class NewValue:
    """One anchor, on the submitted files and on a rerun's."""

    submitted: Observation
    rerun: Measurement  # its locator points into the rerun's files


def apply_anchors(rerun: Rerun, observed: Sequence[Observation]) -> list[NewValue]:
    """Measure each anchor in what a rerun wrote or else printed, and never in a file that it left alone.

    `observed` are the revision's observations. One that finds no value is left out, unless it bears on one of
    the rerun's cases. A command that did not end well has no values.
    """
    if not observed or not rerun.ended_well:
        return []
    measurer = _Measurer(rerun)
    bindings = observations.latest_bindings(rerun.revision)
    wanted_keys = {key for case in rerun.cases.all() for key in case.anchor_keys}
    new_values = []
    for observation in observations.worst_first(observed):
        key = observation.anchor.key
        measurement = measurer.measure(observation, bindings.get(key))
        if measurement.at or key in wanted_keys:
            new_values.append(NewValue(observation, measurement))
    return new_values


class _Measurer:
    """Finds values in one rerun's outputs and in its log."""

    def __init__(self, rerun: Rerun) -> None:
        workspace = rerun.revision.workspace
        produced = rerun_files.produced_by(rerun)
        rewritten = {path for path in produced if produced.sha256(path) != workspace.tree.sha256(path)}
        log = rerun_files.files_of(rerun).only([rerun_files.LOG_FILE])
        self.rerun = rerun
        self.in_outputs = MetricIndex(produced, workspace.evidence, rewritten=rewritten)
        self.in_log = MetricIndex(log, replace(workspace.evidence, logs=tuple(log)), rewritten=list(log))

    def measure(self, observation: Observation, binding: Binding | None) -> Measurement:
        spec = observation.anchor.spec
        if binding and binding.at and path_of(binding.at) not in self.in_outputs.tree:
            why = f"A reviewer chose its value from {path_of(binding.at)}, which the rerun did not write."
            return Measurement(AnchorOutcome.UNOBSERVED, why=why)
        written, places = observations.measure_anchor(spec, binding, self.in_outputs)
        if written.at:
            return replace(written, at=rerun_files.produced_locator(self.rerun, written.at))
        if places:
            return written
        printed, _ = observations.measure_anchor(spec, None, self.in_log)
        if printed.at:
            return replace(printed, at=rerun_files.locator_in(self.rerun, printed.at))
        return printed
