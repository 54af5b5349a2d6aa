"""The prompts for one revision's cases and rubric items. None holds a person's verdict, grade or name."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from reviews.assistant.llm import model_tasks, prompts
from reviews.assistant.llm.choosing import SourceChooser
from reviews.assistant.llm.endpoint import ModelEndpoint
from reviews.assistant.llm.prompts import Prompt
from reviews.assistant.llm.visible import visible_in_markup
from reviews.cases import findings, observations, traces
from reviews.models import Case, Finding, Observation, Revision
from reviews.scoring.rubrics import Item, Rubric
from workspaces.evidence.locators import path_of
from workspaces.evidence.model import Run, Target
from workspaces.text.strings import one_line

# By a finding's code. Its own message quotes the very text that is kept from the model.
_REWORDED_MESSAGES = {"hidden-text": "Text that a reader does not see speaks to a judge. It was taken out."}
_STAGES_ABOUT_RUNS = ("Command Execution", "Result Matching")
_MAX_RUNS_NOTED = 12
_MAX_NOTE_LENGTH = 500
_MAX_HEADING_LENGTH = 200
_MAX_COMMAND_LENGTH = 200


class Briefing:
    """A maker of prompts about one revision. What it reads for one is kept for the next."""

    def __init__(self, revision: Revision, endpoint: ModelEndpoint) -> None:
        self.revision = revision
        self.endpoint = endpoint
        self.evidence = revision.workspace.evidence
        revision_traces = traces.traces_of_revision(revision)
        index_openers = [trace.open_index for trace in revision_traces]
        trace_files = {path for trace in revision_traces for path in trace.source.files}
        self.chooser = SourceChooser(revision.workspace.tree, self.evidence, index_openers, trace_files)

    def prompt_for_case(self, case: Case, task: model_tasks.ModelTask = model_tasks.JUDGE_CLAIM) -> Prompt:
        targets = case.targets
        runs = [run for run in self.evidence.runs if _is_run_for_any(run, targets)]
        notes = [] if targets else ["No page or target is linked to this claim. The sources are a guess."]
        notes += [
            _note_on_anchor(observation)
            for observation in self._observations
            if observation.anchor.key in case.anchor_keys
        ]
        notes += _notes_on_own_rules(targets)
        notes += _notes_on_findings_and_runs(
            findings.most_useful_first(self._findings, case.target_ids), runs
        )

        question = f"The claim: {visible_in_markup(case.text)}"
        choice = self.chooser.choose_for_claim(case.text, targets)
        return prompts.judging_prompt(task, self.endpoint, question, _clean_notes(notes), choice)

    def prompt_for_item(self, rubric: Rubric, item: Item) -> Prompt:
        headings = " > ".join(one_line(heading, _MAX_HEADING_LENGTH) for heading in rubric.ancestors(item))
        problems = [
            finding for finding in findings.most_useful_first(self._findings) if finding.severity == "problem"
        ]
        runs = self.evidence.runs if item.trace_stage in _STAGES_ABOUT_RUNS else ()
        notes = [f"The requirement's stage: {item.stage}"]
        if headings:
            notes.append(f"It is part of: {headings}")
        notes += _notes_on_findings_and_runs(problems, runs)

        question = f"The requirement: {item.text}"
        choice = self.chooser.choose_for_item(item.text, item.trace_stage)
        return prompts.judging_prompt(
            model_tasks.GRADE_ITEM, self.endpoint, question, _clean_notes(notes), choice
        )

    @cached_property
    def _observations(self) -> list[Observation]:
        return observations.observations_of_revision(self.revision)

    @cached_property
    def _findings(self) -> list[Finding]:
        """The findings that a submitter may see, so that nothing is sent about anyone else."""
        return findings.visible_findings(self.revision, to_reviewer=False)


def _is_run_for_any(run: Run, targets: Sequence[Target]) -> bool:
    """Say whether a run names one of the targets, or is recorded in the file of one."""
    return any(target.id in run.targets or target.path == path_of(run.at) for target in targets)


def _note_on_anchor(observation: Observation) -> str:
    anchor = observation.anchor
    outcome = f"{observation.outcome} {observation.summary}"
    return f"The organizers' threshold for {anchor.label} ({anchor.spec.rule}): {outcome}"


def _notes_on_own_rules(targets: Sequence[Target]) -> list[str]:
    return [
        f"The agent's own rule for {target.id}, {rule.text}, checked again: {rule.result}"
        for target in targets
        if (rule := target.own_rule)
    ]


def _notes_on_findings_and_runs(relevant_findings: Sequence[Finding], runs: Sequence[Run]) -> list[str]:
    """Return notes on the grave findings, then on the runs, then on the lesser findings."""
    problems = [_note_on_finding(finding) for finding in relevant_findings if finding.severity == "problem"]
    warnings = [_note_on_finding(finding) for finding in relevant_findings if finding.severity == "warning"]
    return [*problems, *_notes_on_runs(runs), *warnings]


def _note_on_finding(finding: Finding) -> str:
    message = _REWORDED_MESSAGES.get(finding.code, finding.message)
    return f"A check found, in {finding.at or 'the upload'}: {message}"


def _notes_on_runs(runs: Sequence[Run]) -> list[str]:
    failed_first = sorted(runs, key=lambda run: not run.exit_code)
    notes = []
    for run in failed_first[:_MAX_RUNS_NOTED]:
        command = one_line(run.command or run.label, _MAX_COMMAND_LENGTH)
        exit_code = "not recorded" if run.exit_code is None else run.exit_code
        notes.append(f"Run {command}: {run.standing}, exit code {exit_code}")
    if len(runs) > _MAX_RUNS_NOTED:
        notes.append(f"And {len(runs) - _MAX_RUNS_NOTED} more runs")
    return notes


def _clean_notes(notes: Iterable[str]) -> list[str]:
    """Return each note once, on one line, and without any secret or hidden text that it quotes."""
    cleaned = (one_line(visible_in_markup(note), _MAX_NOTE_LENGTH) for note in notes)
    return list(dict.fromkeys(cleaned))
