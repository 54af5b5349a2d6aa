from workspaces.reruns.probes.functions import SeenFunction, choose_functions


def seen(name, *returns, callers=("main",)):
    called_by = frozenset(("run.py", caller) for caller in callers)
    return SeenFunction("run.py#L1", name, 1, frozenset(returns), called_by, (), False)


def names_chosen(functions):
    return [function.name for function in choose_functions(functions)]


def test_bare_numbers_come_before_records_and_plumbing():
    functions = [
        seen("to_json", "float"),
        seen("claim", "float", "record", "flag"),
        seen("fit", "float", "record"),
        seen("count"),
        seen("loss", "float"),
    ]

    assert names_chosen(functions) == ["loss", "fit", "claim", "to_json"]


def test_each_experiment_gets_a_turn_among_the_ten():
    helpers = [seen(f"step_{number}", "float", callers=["first"]) for number in range(12)]
    functions = [seen("first"), *helpers, seen("second"), seen("bound", "float", callers=["second"])]

    chosen = names_chosen(functions)

    assert (len(chosen), chosen[:2]) == (10, ["step_0", "bound"])
