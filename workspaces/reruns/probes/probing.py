"""All probes of one rerun, in the order that makes the most of a short time."""

from collections import Counter
from collections.abc import Iterator, Sequence

from workspaces.reruns.bounds import MAX_SENTENCES_LENGTH
from workspaces.reruns.comparing import compare_outputs
from workspaces.reruns.model import Plan
from workspaces.reruns.preparing import Attempt, PreparedRun
from workspaces.reruns.probes.flags import describes_run, flags_in, summarise
from workspaces.reruns.probes.functions import SeenFunction, choose_functions, functions_seen
from workspaces.reruns.probes.journals import shown
from workspaces.reruns.probes.model import (
    MAX_FLAGS,
    MAX_FUNCTIONS,
    MAX_PLACES,
    Flag,
    ProbedFunction,
    ProbeReport,
    WhyNotBroken,
)
from workspaces.reruns.probes.observations import identical_sides, observation_from
from workspaces.reruns.probes.runs import Instructions, ProbeRun, ProbeRunner
from workspaces.reruns.probes.sabotage import Saboteur
from workspaces.reruns.probes.typed import Flags, TypedSearch
from workspaces.reruns.probes.wording import some_of
from workspaces.reruns.watching import Watcher
from workspaces.text.strings import format_count, one_line


def probe_run(prepared: PreparedRun, first: Attempt, watcher: Watcher, max_seconds: int) -> ProbeReport:
    """Probe a plan whose plain run was `first`, for at most `max_seconds` in all."""
    if first.result != "ran":
        return ProbeReport(reason="Only a command that runs to its end is probed.")
    runner = ProbeRunner(prepared, first, watcher, max_seconds)
    all_flags = flags_in(runner.baseline)
    flags = _outermost(all_flags)
    watched = runner.run(Instructions("observe"), "watching a run with nothing broken")
    if watched is None or watched.attempt.result != "ran":
        reason = _why_not_probed(watched, runner)
        return ProbeReport(reason=reason, runs=runner.runs, seconds=round(runner.seconds_used, 1))
    runner.kept_guards = tuple(entry.at for entry in watched.journal.entries("guard"))
    functions = functions_seen(watched.journal)
    chosen = choose_functions(functions) if flags else []
    saboteur = Saboteur(runner, flags)
    saboteur.note_unbroken(watched)
    typed = TypedSearch(runner, flags)
    if flags:
        typed.alter_literals()
        _break_all(chosen, saboteur, typed, flags)
    sides = runner.run(Instructions("sides"), "looking for identical sides")
    has_sides = sides is not None and sides.attempt.result == "ran"

    notes = list(_notes_on_watching(prepared.plan, first, watched, runner))
    if finished := [shown(function.name) for function in chosen if function.returns_finished_record]:
        notes.append(f"Sabotage does not reach the flags that these decide and return: {some_of(finished)}.")
    if len(all_flags) > len(flags):
        notes.append(f"Only the outermost {len(flags):,} of {len(all_flags):,} flags were followed.")
    if typed.unchecked_count:
        unchecked = format_count(typed.unchecked_count, "flag")
        notes.append(
            f"The search for typed verdicts did not reach {unchecked}, because its run did not finish."
        )
    if not has_sides:
        notes.append("The search for identical sides did not finish.")
    return ProbeReport(
        flags=tuple(_reported_flags(flags, saboteur, typed)),
        flag_count=len(all_flags),
        functions=_reported_functions(functions, chosen, saboteur, has_flags=bool(flags)),
        function_count=len(functions),
        observation=observation_from(watched.journal, watched.attempt.produced),
        identical_sides=identical_sides(sides.journal) if sides and has_sides else (),
        notes=tuple(one_line(note, MAX_SENTENCES_LENGTH) for note in notes),
        runs=runner.runs,
        seconds=round(runner.seconds_used, 1),
    )


def _outermost(flags: Flags) -> Flags:
    """Return as many flags as a report holds, in their order. Those nested deepest give way."""
    kept = set(sorted(flags, key=lambda key: len(key.names))[:MAX_FLAGS])
    return {key: spellings for key, spellings in flags.items() if key in kept}


def _break_all(chosen: Sequence[SeenFunction], saboteur: Saboteur, typed: TypedSearch, flags: Flags) -> None:
    for function in chosen:
        for fault in function.faults:
            saboteur.break_function(function, fault)
    saboteur.mirror_noise(typed.places())
    saboteur.go_past_checks()
    saboteur.control()
    for key, spellings in flags.items():
        typed.clear(key, set(spellings) if key in saboteur.unsteady else saboteur.changed_positions(key))
    typed.narrow_down()


def _why_not_probed(watched: ProbeRun | None, runner: ProbeRunner) -> str:
    if watched is None:
        allowed = format_count(runner.total_seconds, "second")
        return f"The command takes too long to probe in the {allowed} that all probes may take."
    return (
        f"With the probes' launcher and nothing broken, the command did not finish. {watched.attempt.reason}"
    )


def _notes_on_watching(plan: Plan, first: Attempt, watched: ProbeRun, runner: ProbeRunner) -> Iterator[str]:
    comparisons = compare_outputs(plan, first.produced, watched.attempt.produced)
    if differing := [one.path for one in comparisons if one.result == "different"]:
        yield (
            f"With the launcher and nothing broken, {some_of(differing)} came out differently. The command "
            "varies by itself, or the launcher disturbs it. No value that differed is credited to sabotage."
        )
    if runner.baseline.unread:
        unread = some_of(runner.baseline.unread)
        yield f"Flags may have been missed in {unread}, which could not be read whole."
    if watched.journal.is_cut_short:
        yield "The launcher had more to tell than a report holds, so some functions and counts are missing."


def _reported_flags(flags: Flags, saboteur: Saboteur, typed: TypedSearch) -> Iterator[Flag]:
    typed_places = typed.places()
    changed_keys = saboteur.changed_keys()
    changed_in_file = Counter(key.path for key in changed_keys)
    for key, spellings in flags.items():
        typed_positions = typed_places.get(key, {})
        locators = dict.fromkeys(at for places in typed_positions.values() for at in places)
        yield Flag(
            path=key.path,
            key=one_line(".".join(key.names)),
            changed=bool(saboteur.changed_positions(key)),
            value=summarise(spellings.values()),
            count=len(spellings),
            typed_count=len(typed_positions),
            typed_at=tuple(locators)[:MAX_PLACES],
            describes_run=describes_run(
                key, [spellings[position] for position in typed_positions or spellings]
            ),
            unsteady=key in saboteur.unsteady,
            neighbours_changed=changed_in_file[key.path] - (key in changed_keys),
        )


def _reported_functions(
    functions: Sequence[SeenFunction], chosen: Sequence[SeenFunction], saboteur: Saboteur, *, has_flags: bool
) -> tuple[ProbedFunction, ...]:
    others = sorted((one for one in functions if one not in chosen), key=lambda one: not one.can_be_broken)
    reported = []
    for function in [*chosen, *others][:MAX_FUNCTIONS]:
        trials = saboteur.trials_of(function)
        why_not: WhyNotBroken = "no_time" if function in chosen else "too_many"
        if not function.can_be_broken:
            why_not = "no_floats"
        elif not has_flags:
            why_not = "no_flags"
        reported.append(
            ProbedFunction(
                name=shown(function.name),
                at=function.at,
                calls=function.calls,
                sizes=function.sizes,
                sizes_are_sampled=function.sizes_are_sampled,
                trials=trials,
                why_not_broken=None if trials else why_not,
            )
        )
    return tuple(reported)
